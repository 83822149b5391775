"""The order of versions: 1.9 < 1.10-beta.2 < 1.10, and 1.10 is 1.10.0."""

import re

Order = tuple[tuple[int, ...], bool, tuple[tuple[bool, int, str], ...]]

_WORDS = r"[0-9A-Za-z-]{1,20}(?:\.[0-9A-Za-z-]{1,20}){0,3}"
_VERSION = re.compile(rf"[vV]?([0-9]{{1,14}}(?:\.[0-9]{{1,14}}){{0,3}})(?:-({_WORDS}))?(?:\+{_WORDS})?")


def order_of(version: str) -> Order | None:
    """None for text that is not a version."""
    if not (match := _VERSION.fullmatch(version)):
        return None
    numbers = (*map(int, match[1].split(".")), 0, 0, 0)[:4]
    stages = match[2].split(".") if match[2] else []
    return numbers, not stages, tuple((False, int(s), "") if s.isdigit() else (True, 0, s) for s in stages)


def is_later(version: str, than: str) -> bool:
    """False if either cannot be ordered."""
    one, other = order_of(version), order_of(than)
    return one is not None and other is not None and one > other


def supersedes(offered: str, installed: str) -> bool:
    """Another store may have versions that cannot be ordered. Then any change counts."""
    return is_later(offered, installed) if order_of(offered) and order_of(installed) else offered != installed


def next_after(version: str) -> str:
    """Its last number, raised by one."""
    match = _VERSION.fullmatch(version)
    if match is None:
        return f"{version}.1"
    first, dot, last = match[1].rpartition(".")
    return f"{first}{dot}{int(last) + 1}"
