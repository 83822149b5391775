"""A text without what changes by itself, so that two readings of the same thing are equal. No I/O."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from deskhand_contracts.changing_values import is_random

_UNIT = r"(sec(ond)?|min(ute)?|h(ou)?r|day|week|month|year)s?\.?"
_AGE = re.compile(
    rf"\b((about|over|almost|less than) )?((an?|one|a few|\d+) {_UNIT},? |\d+ ?[smhdwy] )+ago\b"
    r"|\b((just )?now|today|yesterday|last (week|month|year))\b|\d+ ?(秒|分钟|小时|天|周|个月|年)前|刚刚|[今昨前]天",
    re.IGNORECASE,
)
_ZONE = r"(\.\d+)?( ?[AaPp][Mm])?( ?(Z|UTC|GMT|[+-]\d\d:?\d\d))?"
# A person sets a time to the minute, and a clock to the second.
_CLOCK = re.compile(rf"((?<=\d)T)?(?<![\d:])\d\d?:\d\d:\d\d{_ZONE}")
_TIME_OF_READING = re.compile(
    r"((updated|refreshed|checked|generated|rendered|loaded|synced|as of|(server|current) time|刷新|更新|当前时间)"
    rf"[^\n]{{0,30}}?)(?<![\d:])\d\d?:\d\d{_ZONE}",
    re.IGNORECASE,
)
_DURATION = re.compile(r"\b\d+(\.\d+)? ?ms\b")
_WORD = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/:]\d\d?([-/]\d{2,4})?(?!\d)|-?\d[\d.,]*\d|-?\d|[^\W\d\u3400-\u9fff]+"
    r"|[\u3400-\u9fff$¢£¥￥%\u20a0-\u20cf\u2600-\u27bf\U0001f300-\U0001faff]"
)
_YEAR = timedelta(days=365)


class Reading(NamedTuple):
    """Each part is sorted, since columns may move."""

    words: list[str]
    layout: list[tuple[str, int]]
    """Each line's label, and how many words it has."""
    lines: list[tuple[str, list[str]]]


def reading_of_item(text: str, id: str) -> Reading:
    """Without its id, which a layout may show or not."""
    own = re.escape(id.casefold())
    its_id = re.compile(rf"#{own}\b|^{own}$" if id.isdecimal() else rf"\b{own}\b" if id else "$")
    lines = []
    for label, _, value in (line.rpartition(":\t") for line in text.splitlines()):
        steady_value = its_id.sub(" ", _CLOCK.sub(" ", _AGE.sub(" ", value)).casefold())
        if words := [found[0] for found in _WORD.finditer(steady_value)]:
            lines.append((label, words))
    return Reading(
        words=sorted(word for _, words in lines for word in words),
        layout=sorted((label, len(words)) for label, words in lines),
        lines=sorted(lines),
    )


def steady(text: str, now: datetime) -> str:
    """Less its clocks, ages and tokens. Dates stay, and so does a time that a person may have set."""

    def unless_a_timestamp(found: re.Match[str]) -> str:
        return "" if abs(int(found[1]) - now.timestamp()) < _YEAR.total_seconds() else found[0]

    text = _TIME_OF_READING.sub(r"\1", _DURATION.sub("", _CLOCK.sub("", _AGE.sub("", text))))
    text = re.sub(r"\b(\d{10})(\d{3}|\.\d+)?\b", unless_a_timestamp, text)
    return " ".join(re.sub(r"[\w+/=-]{16,}", _unless_a_token, text).split())


def _unless_a_token(found: re.Match[str]) -> str:
    return "/".join("" if len(part) >= 16 and is_random(part) else part for part in re.split("[/=]", found[0]))
