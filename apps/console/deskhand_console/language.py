"""English and Simplified Chinese. The catalogue is read as it is written, so there is nothing to compile."""

import re
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from babel.messages.pofile import read_po
from starlette.requests import Request

from deskhand_console import cookies
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import JOINED, Code, code_of

LANGUAGES = {"en": "English", "zh-CN": "简体中文"}

current_language: ContextVar[str] = ContextVar("current_language", default="en")


def choose_language(request: Request) -> str:
    """Sets the console's language, and returns the visitor's own: the one chosen, or else the browser's first."""
    accepted = re.findall(r"(?:^|,)\s*([A-Za-z]{2,3}(?:-\w{2,8}){0,3})", request.headers.get("Accept-Language", ""))
    wanted = [*filter(None, [cookies.read(request, cookies.LANGUAGE)]), *accepted, "en"]
    ours = (code for tag in wanted for code in LANGUAGES if tag.lower().split("-")[0] == code.split("-")[0])
    current_language.set(next(ours))
    return str(wanted[0])


def _(message: str, /, **values: object) -> str:
    return catalogue(current_language.get()).get(message, message).format(**values)


def ngettext(one: str, many: str, count: int, **values: object) -> str:
    """Chinese has one form, which the catalogue keeps under the singular."""
    return catalogue(current_language.get()).get(one, one if count == 1 else many).format(count=f"{count:,}", **values)


def translated(text: object) -> str:
    """One of the API's texts, by its code. Any other text, and one with a code that is not known here, is left."""
    code = code_of(text := str(text or ""))
    with suppress(KeyError, TypeError):
        return _by_code(code) if code and current_language.get() != "en" else text
    return text


def _by_code(code: Any) -> Any:
    if not isinstance(code, Code):
        return code
    params: dict[str, Any] = code.params
    if code.code == JOINED:
        return str(params["by"]).join(map(_by_code, params["parts"]))
    return _(Say[code.code.upper()].value, **{name: _by_code(value) for name, value in params.items()})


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
