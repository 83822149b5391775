"""The kinds of value that a spec's fields share."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, model_validator

from deskhand_dhp.yaml12 import WrittenFloat, WrittenInt
from deskhand_sentences.catalogue import Say

_DRIVE = re.compile(r"[A-Za-z]:")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def as_written(value: Any) -> Any:
    """A number or boolean as the text that the author typed."""
    if isinstance(value, WrittenInt | WrittenFloat):
        return value.spelling
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def plain_number(value: Any) -> Any:
    """In a union, pydantic would take a written number for whichever other type can be made of it."""
    if isinstance(value, WrittenInt):
        return int(value)
    return float(value) if isinstance(value, WrittenFloat) else value


def inner_path(name: str) -> str:
    """A path in one spelling, refused if it could lead out of the folder that it starts in."""
    path = name.replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or _DRIVE.match(path):
        raise ValueError("an absolute path is not allowed")
    if ".." in parts:
        raise ValueError("'..' is not allowed in a path")
    if not parts or _CONTROL.search(path) or len(path) > 1000 or any(len(p.encode()) > 200 for p in parts):
        raise ValueError("is not a usable file name")
    return "/".join(parts)


def web_address(text: str) -> str:
    address = urlsplit(text.strip())
    if address.scheme not in ("http", "https") or not address.hostname:
        raise ValueError(Say.NOT_A_WEB_ADDRESS())
    try:
        _ = address.port, address.hostname.encode("idna")
    except ValueError:
        raise ValueError("must be an address with a real host name, and a port that is a number") from None
    return text.strip()


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError(Say.EMPTY())
    return text


def _one_line(text: str) -> str:
    if _CONTROL.search(text.strip()) or len(text) > 200:
        raise ValueError("must be one line of at most 200 characters")
    return text.strip()


Text = Annotated[str, BeforeValidator(as_written)]
FilledText = Annotated[Text, AfterValidator(_filled)]
Name = Annotated[FilledText, AfterValidator(_one_line)]
InnerPath = Annotated[Text, AfterValidator(inner_path)]
WebAddress = Annotated[str, AfterValidator(web_address)]
Scalar = Annotated[bool | int | float | str, BeforeValidator(plain_number)]


class Section(BaseModel, extra="allow"):
    """A mapping in a spec. It keeps the keys that it does not know."""

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item for key, item in value.items() if item is not None}
        return value
