"""English and Simplified Chinese. The catalogue is read as it is written, so there is nothing to compile."""

import re
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from babel.messages.pofile import read_po
from starlette.requests import Request

from deskhand_console import cookies

LANGUAGES = {"en": "English", "zh-CN": "简体中文"}

current_language: ContextVar[str] = ContextVar("current_language", default="en")


def choose_language(request: Request) -> str:
    """Sets the console's language, and returns the visitor's own: the one chosen, or else the browser's first."""
    accepted = re.findall(r"(?:^|,)\s*([A-Za-z]{2,3}(?:-\w{2,8}){0,3})", request.headers.get("Accept-Language", ""))
    wanted = [*filter(None, [cookies.read(request, cookies.LANGUAGE)]), *accepted, "en"]
    ours = (code for tag in wanted for code in LANGUAGES if tag.lower().split("-")[0] == code.split("-")[0])
    current_language.set(next(ours))
    return str(wanted[0])


def language_of_reports() -> str | None:
    """For a new Digital Human. In English, a package is left to speak its own."""
    return None if (language := current_language.get()) == "en" else language


def _(message: str, /, **values: object) -> str:
    return catalogue(current_language.get()).get(message, message).format(**values)


def ngettext(one: str, many: str, count: int, **values: object) -> str:
    """Chinese has one form, which the catalogue keeps under the singular."""
    return catalogue(current_language.get()).get(one, one if count == 1 else many).format(count=f"{count:,}", **values)


def N_(message: str) -> str:
    """Marks a message that is translated later, when the language is known."""
    return message


@cache
def catalogue(language: str) -> dict[str, str]:
    if language == "en":
        return {}
    with (Path(__file__).with_name("locale") / f"{language}.po").open("rb") as file:
        return {_first(message.id): _first(message.string) for message in read_po(file) if message.id}


def _first(forms: object) -> str:
    return str(forms[0] if isinstance(forms, tuple | list) else forms)
