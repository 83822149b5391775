"""The ways in which a server could read a request otherwise than Deskhand does. No I/O."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from deskhand_contracts.request_fields import Field
from deskhand_contracts.requests import WebRequest

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "MERGE")
MAX_ITEM_CHARACTERS = 2_000

_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_CHARSET = re.compile(r"charset\s*=\s*(?![\s\"]*(utf-?8|us-ascii|iso-8859-|windows-125|gb|big5|shift_jis|euc-))")
_PART_HEADERS = re.compile(
    rb'\r\nContent-Disposition: form-data; name="[^"\r\n\\]*"(; filename="[^"\r\n]*")?(\r\nContent-Type: [\w/+.;= -]+)?'
)
_NO_PART_OF_AN_ID = re.compile(r"[,;|\[\]{}()<>\"'`*&\\\x00-\x1f\x7f\ufffd]|%[0-9a-fA-F]{2}|\.\.|^\s|\s$|\d\S*\s.*\d")


class Ambiguous(Exception):
    """Its message completes "Deskhand cannot tell what it does, because…"."""


def overrides_in(request: WebRequest, fields: Iterable[Field]) -> set[str]:
    """The methods that it asks to be taken for."""
    headers = [value for name, value in request.headers.items() if name.lower().replace("_", "-") in _OVERRIDES]
    named = [it.value for it in fields if loosely(it.name) == "_method" and it.value.strip().upper() in METHODS]
    return {method.strip().upper() for method in (*headers, *named)} - {request.method}


def loosely(name: str) -> str:
    """Equal for names that some server takes for one: ASP.NET ignores case, and PHP makes _ of a dot or a space."""
    return re.sub(r"[ .\[]", "_", name.partition("\0")[0].strip().casefold())


def check_spelling(request: WebRequest, names: Iterable[str]) -> None:
    """`names` are the fields that matter."""
    path, kind = urlsplit(request.url).path, request.content_type.lower()
    if re.search(r"(^|[/\\])\.\.($|[/\\;])|\0", unquote(unquote(path))):
        raise Ambiguous("its path holds '..'")
    if _CHARSET.search(kind) or any(name.lower() == "content-encoding" for name in request.headers):
        raise Ambiguous("its body is compressed, or in an unusual encoding")
    if kind.startswith("multipart/"):
        _check_parts(request)
    text, is_json = request.body.decode(errors="replace"), request.body.lstrip()[:1] in (b"{", b"[")
    if "json" in kind and request.fields and not is_json:
        raise Ambiguous("it says that it is JSON, and is a form")
    # Some servers also split at a semicolon, and one that expects a form reads JSON as one.
    as_a_form = f"{request.url} {text if 'urlencoded' in kind else ''}"
    for name in names:
        if re.search(rf";{re.escape(name)}\b[^&=]*=", as_a_form, re.IGNORECASE) or (
            is_json and "urlencoded" in kind and re.search(rf"&{re.escape(name)}\b", unquote(text), re.IGNORECASE)
        ):
            raise Ambiguous(f"another '{name}' is hidden in a value")


def check_item(item: str) -> str:
    if (
        not item
        or item in ("null", "true", "false")
        or len(item) > MAX_ITEM_CHARACTERS
        or _NO_PART_OF_AN_ID.search(item)
    ):
        raise Ambiguous(f"'{item[:60]}' is not one item's id")
    return item


def _check_parts(request: WebRequest) -> None:
    """Parsers of multipart differ in many ways, but all agree on what a browser writes."""
    if boundary := re.fullmatch(r"multipart/form-data; boundary=([\w-]+)", request.content_type):
        first, *parts = request.body.split(f"--{boundary[1]}".encode())
        last = parts.pop() if parts else b""
        is_plain = all(_PART_HEADERS.fullmatch(it.partition(b"\r\n\r\n")[0]) and it.endswith(b"\r\n") for it in parts)
        if is_plain and not first and last.strip() == b"--":
            return
    raise Ambiguous("its parts are not written as a browser writes them")
