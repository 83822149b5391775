"""Names the item that an action's call is about, so that no other spelling passes for another item. No I/O."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from posixpath import normpath
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from pydantic import JsonValue

from deskhand_contracts.writes import JournalEntry
from deskhand_dhp.policy import Action, origin_of

PAGE = "$page"
MAX_KEY_CHARACTERS = 2_000

_IS_ADDRESS = re.compile(r"\s*https?://", re.IGNORECASE)
_DECIMAL = re.compile(r"[+-]?(\d{1,60}\.?\d{0,60}|\.\d{1,60})(e[+-]?\d{1,2})?")
_PREFIXED = re.compile(r"0x[0-9a-f]{1,30}|0o[0-7]{1,30}|0b[01]{1,60}")


class NoKey(Exception):
    pass


def key_values(action: Action, params: Mapping[str, JsonValue], page: str | None) -> list[str]:
    values = []
    for name in action.key:
        value = page if name == PAGE else params.get(name)
        if isinstance(value, bool) or not isinstance(value, str | int | float) or not canonical(value):
            wanted = "an open page" if name == PAGE else f"the param '{name}', as one text or number,"
            raise NoKey(f"this action needs {wanted} to name its item")
        if len(str(value)) > MAX_KEY_CHARACTERS:
            raise NoKey(f"'{name}' is longer than {MAX_KEY_CHARACTERS:,} characters")
        values.append(as_key(value))
    return values


def as_key(value: str | float) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def item_of(values: list[str]) -> str | None:
    """7 and "7" are one item. 007, or an id in another case, may be another."""
    return " | ".join(_address(value) if _IS_ADDRESS.match(value) else value for value in values) or None


def items_of(entry: JournalEntry) -> list[str]:
    """Of a request that matched an action. If it names none, its item is all that it says."""
    return entry.items or [f"request {entry.fingerprint}"]


def canonical_item(item: str) -> str:
    return " | ".join(map(canonical, item.split(" | ")))


def is_named_in(item: str, request: JournalEntry) -> bool:
    """As a whole value, so that the item 1 is not found in /v1/."""
    address = urlsplit(request.url)
    text = canonical(f" {address.path} {address.query} {request.body}")
    return all(re.search(rf"(?<![\w.]){re.escape(part)}(?![\w.])", text) for part in canonical_item(item).split(" | "))


def canonical(value: object) -> str:
    """Equal for keys that are alike: 7, " 007 ", "7.0" and a full-width 7, or "T-1" and "t-1"."""
    text = str(value)
    if _IS_ADDRESS.match(text):
        text = _address(text.strip())
    text = unicodedata.normalize("NFKC", unquote(text)).casefold()
    text = " ".join("".join(c for c in text if c.isspace() or unicodedata.category(c)[0] != "C").split())
    if _PREFIXED.fullmatch(text):
        return str(int(text, 0))
    if _DECIMAL.fullmatch(text):
        digits = f"{Decimal(text):f}"
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
        return "0" if digits == "-0" else digits
    return text


def _address(url: str) -> str:
    try:
        parts, origin = urlsplit(url), origin_of(url)
    except ValueError:
        return url
    query = urlencode(sorted(pair for pair in parse_qsl(parts.query) if not pair[0].startswith("utm_")))
    # A fragment is a place on the page, unless it is the route of a single-page app.
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    path = normpath("/" + unquote(parts.path).lstrip("/")).rstrip("/")
    return f"{origin}{path}?{query}{route}" if query else f"{origin}{path}{route}"
