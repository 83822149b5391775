"""The values that differ each time that the same thing is asked for: tokens, clocks and request ids. No I/O."""

import re
from datetime import datetime
from typing import Any

from deskhand_contracts.links import ANTI_FORGERY

_ALWAYS = re.compile(
    rf"{ANTI_FORGERY.pattern}|.*(viewstate|eventvalidation).*"
    r"|_*(access[_-]?)?token|form_build_id|trace[_-]?id|idempotency[_-]?key|_*(sign|signature)|_+t?"
    r"|_*(.*gen|page|client|req(uest)?|form|load)?[_-]?timestamp|_*(page|form)?[_-]?(load|render|gen|generat)(ed)?[_-]?(at|time|ts)",
    re.IGNORECASE,
)
# A system may call its items requests, so these count only with a value that no person would be shown.
_IF_RANDOM = re.compile(
    r"_*(x[_-]?)?((request|req|correlation|client(mutation|request)?|span|call)[_-]?(id|key)|rid|rand(om)?|rnd|r|t|ts"
    r"|cache[_-]?bust(er)?)",
    re.IGNORECASE,
)
_RANDOM = re.compile(r".*(0\.\d{8}|[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]{16}|1\d{9}).*|(?=.*\d)(?=.*[a-z])[a-z\d_-]{10,}")
_LONG_TOKEN = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w+/=-]{20,}")
_NOW_SECONDS = 10


def is_changing(name: str, value: Any, now: float | None) -> bool:
    """`now` is when the request was made. A value that tells that time is a clock, whatever its name."""
    if _ALWAYS.fullmatch(name):
        return True
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return False
    text = str(value)[:100]
    if _IF_RANDOM.fullmatch(name) and (_RANDOM.fullmatch(text) or _LONG_TOKEN.fullmatch(text)):
        return True
    return now is not None and (moment := _moment_in(text)) is not None and abs(moment - now) < _NOW_SECONDS


def is_random(text: str) -> bool:
    return bool(_RANDOM.fullmatch(text[:200]) or _LONG_TOKEN.fullmatch(text[:200])) and not text.isdigit()


def is_request_id(name: str, value: str) -> bool:
    return name.lower().replace("_", "") in ("requestid", "reqid") and bool(_RANDOM.fullmatch(value[:100]))


def without_changing(value: Any, now: float | None) -> Any:
    if isinstance(value, list):
        return [without_changing(item, now) for item in value]
    if not isinstance(value, dict):
        return value
    # The form of jQuery's serializeArray, and of many lists of headers.
    if isinstance(name := value.get("name", value.get("key")), str) and is_changing(name, value.get("value"), now):
        return {key: item for key, item in value.items() if key != "value"}
    return {name: without_changing(item, now) for name, item in steady_fields([*value.items()], now)}


def steady_fields(fields: list[tuple[str, Any]], now: float | None) -> list[tuple[str, Any]]:
    is_rpc = any(name == "jsonrpc" for name, _ in fields)
    return [
        (name, value)
        for name, value in fields
        # A form writes a nested field as meta[timestamp].
        if not (is_changing(name.rstrip("]").rpartition("[")[2], value, now) or (is_rpc and name == "id"))
    ]


def _moment_in(text: str) -> float | None:
    if re.fullmatch(r"1\d{9}(\.\d+)?|1\d{12}", text):
        return float(text) / (1000 if len(text) == 13 and "." not in text else 1)
    if re.fullmatch(r"20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+(Z|[+-]\d\d:\d\d)", text):
        try:
            return datetime.fromisoformat(text).timestamp()
        except ValueError:
            return None
    return None
