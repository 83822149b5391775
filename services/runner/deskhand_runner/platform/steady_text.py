"""A text without what changes by itself, so that two readings of the same thing are equal. No I/O."""

import re

from deskhand_contracts.changing_values import is_random

_UNIT = r"(sec(ond)?|min(ute)?|h(ou)?r|day|week|month|year)s?\.?"
_AGE = re.compile(
    rf"\b((about|over|almost|less than) )?((an?|one|a few|\d+) {_UNIT},? |\d+ ?[smhdwy] )+ago\b"
    r"|\b((just )?now|today|yesterday|last (week|month|year))\b|\d+ ?(秒|分钟|小时|天|周|个月|年)前|刚刚|[今昨前]天",
    re.IGNORECASE,
)
_DATE = r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[./]\d\d?[./]\d{2,4})"
_ZONE = r"(\.\d+)?( ?[AaPp][Mm])?( ?(Z|UTC|GMT|[+-]\d\d:?\d\d))?"
# A person sets a time to the minute, and a clock to the second.
_CLOCK = re.compile(rf"({_DATE}(T|,? (at )?))?(?<!\d)\d\d?:\d\d:\d\d{_ZONE}")
_ANY_TIME = re.compile(
    rf"({_DATE}(T|,? (at )?))?(?<!\d)\d\d?:\d\d(:\d\d)?{_ZONE}|\b\d+(\.\d+)? ?ms\b|\b1\d{{9}}(\d{{3}})?\b"
)


def words_of_item(text: str, id: str) -> list[str]:
    """In no order, and without its labels and its id, all of which a new layout may change."""
    values = _CLOCK.sub(" ", _AGE.sub(" ", re.sub(r"(?m)^.*:\t", "", text))).casefold()
    own = re.escape(id.casefold())
    values = re.sub(rf"(?m)#{own}\b|^{own}$" if id.isdecimal() else rf"\b{own}\b", " ", values) if id else values
    return sorted(re.findall(r"[\u3400-\u9fff☑☐]|-?\d[\d.,]*\d|-?\d|[^\W\d\u3400-\u9fff]+", values))


def steady(text: str) -> str:
    """Less its times and tokens."""
    timeless = _ANY_TIME.sub("", _AGE.sub("", text))
    return " ".join(re.sub(r"[\w+/=-]{16,}", _unless_a_token, timeless).split())


def _unless_a_token(found: re.Match[str]) -> str:
    return "/".join("" if len(part) >= 16 and is_random(part) else part for part in re.split("[/=]", found[0]))
