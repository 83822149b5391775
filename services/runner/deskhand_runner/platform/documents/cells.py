"""A cell's value as Excel shows it, except that a date is always year, month and day. No I/O."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache
from typing import NamedTuple

# The formats that a file names only by their number.
BUILT_IN = {1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"}
BUILT_IN |= dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0") | dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00")

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|.', re.DOTALL)
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


class _Section(NamedTuple):
    before: list[str]
    """The tokens before the decimal point: each a digit's place, or a text with a mark in front."""
    after: list[str]
    has_groups: bool
    scale: Decimal


def shown(value: object, number_format: str | None = None) -> str:
    match value:
        case str():
            return value
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return _number(value, number_format) if number_format else _general(value)
        case datetime():
            value = (value + timedelta(seconds=0.5)).replace(microsecond=0)
            return f"{value:%Y-%m-%d} {shown(value.time())}".removesuffix(" 00:00")
        case date():
            return value.isoformat()
        case time():
            return shown(timedelta(0, value.second, value.microsecond, 0, value.minute, value.hour))
        case timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            sign, rest = "-" if value < timedelta() else "", f":{seconds:02}" if seconds else ""
            return f"{sign}{minutes // 60:02}:{minutes % 60:02}{rest}"
    return "" if value is None else str(value)


def _general(number: float) -> str:
    return str(int(number)) if abs(number) < 1e15 and number == int(number) else f"{number:.15g}"


def _number(number: float, number_format: str) -> str:
    sections = _sections(number_format)
    place = 1 if number < 0 and len(sections) > 1 else 2 if number == 0 and len(sections) > 2 else 0
    # One that hides its number, or shows a dash for it, would be misread.
    if (section := sections[place]) is None:
        return _general(number)
    decimals = sum(len(it) == 1 for it in section.after)
    exact = _EXACT.quantize(abs(Decimal(f"{number:.15g}")) * section.scale, Decimal(1).scaleb(-decimals))
    whole, _, fraction = f"{exact:f}".partition(".")
    text = _whole_part(whole.lstrip("0"), section) + _fraction_part(fraction, section.after)
    # A format may show a loss only by its colour.
    return ("-" if number < 0 and exact and not (place == 1 and re.search("[-(−]", text)) else "") + text.strip()


def _whole_part(digits: str, section: _Section) -> str:
    places = [token for token in section.before if len(token) == 1]
    digits = digits.rjust(len("".join(places).lstrip("#?")), "0")
    if section.has_groups:
        digits = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", digits)
    parts, left = [], len(places)
    for token in reversed(section.before):
        if len(token) == 1:
            left -= 1
            token, digits = (f"'{digits[-1:]}", digits[:-1]) if left else (f"'{digits}", "")
        parts.append(token[1:])
    return "".join(reversed(parts)) + digits


def _fraction_part(digits: str, tokens: list[str]) -> str:
    needed = len("".join(token for token in tokens if len(token) == 1).rstrip("#?"))
    digits = digits.rstrip("0").ljust(needed, "0")
    return ("." if digits else "") + digits + "".join(token[1:] for token in tokens)


@cache
def _sections(number_format: str) -> list[_Section | None]:
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    has_a_condition = re.search(r"\[[<>=]", number_format)
    return [None] if has_a_condition else [_section(tokens) for tokens in groups[:3] if tokens != ["@"]] or [None]


def _section(tokens: list[str]) -> _Section | None:
    """None for a fraction, a power of ten, and one with no digits: the plain number says the same."""
    code = "".join(token for token in tokens if len(token) == 1)
    if not re.search("[0#]", code) or re.search(r"[Ee][+-]|[?#]/", code) or re.search(r"\\\.|\"\.\"", "".join(tokens)):
        return None
    thousands = re.search(r"[0#?](,+)(?![0#?,])", code)
    scale = Decimal(100) ** code.count("%") / Decimal(1000) ** (len(thousands[1]) if thousands else 0)
    parts: list[list[str]] = [[], []]
    is_after = False
    for token in tokens:
        if token == ".":
            is_after = True
        elif token in ("0", "#", "?"):
            parts[is_after].append(token)
        elif text := _literal(token):
            parts[is_after].append(f"'{text}")
    return _Section(parts[0], parts[1], bool(re.search("[0#?],[0#?]", code)), scale)


def _literal(token: str) -> str:
    if token.startswith("[$"):  # A currency, and then a language.
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*," else token[1:-1] if token[0] == '"' else token[-1]
