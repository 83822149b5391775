"""Times, amounts and values, as the visitor reads them."""

import hashlib
import json
from collections.abc import Iterable
from datetime import date, datetime
from operator import attrgetter

from babel import dates, numbers, units
from pydantic import JsonValue

from deskhand_console.language import _, current_language
from deskhand_contracts.common import compact_json, cut
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanName
from deskhand_contracts.teams import Team
from deskhand_dhp.fields import as_written


def locale() -> str:
    return current_language.get().replace("-", "_")


def moment(at: datetime, now: datetime) -> str:
    """In the owner's time zone, which is that of `now`."""
    at = at.astimezone(now.tzinfo)
    near = {-1: _("Yesterday"), 0: _("Today"), 1: _("Tomorrow")}.get((at.date() - now.date()).days)
    day = near or dates.format_skeleton("MMMEd" if at.year == now.year else "yMMMd", at.date(), locale=locale())
    return f"{day} {at:%H:%M}"


def day(when: date) -> str:
    return dates.format_skeleton("MMMd", when, locale=locale())


def number(amount: float) -> str:
    return numbers.format_decimal(amount, locale=locale())


def money(usd: float) -> str:
    return f"${usd:,.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def duration(seconds: float) -> str:
    amount, unit = (seconds, "second") if seconds < 120 else (seconds / 60, "minute")
    return units.format_unit(round(amount, 1 if amount < 10 else None), unit, "short", locale=locale())


def size(count: int) -> str:
    amount, unit = (count / 1e6, "MB") if count >= 1e6 else (count / 1e3, "kB") if count >= 1e3 else (count, "B")
    return f"{number(round(amount, 1))} {unit}"


def pretty(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def params(values: dict[str, JsonValue]) -> str:
    return ", ".join(f"{name}: {it if isinstance(it, str) else compact_json(it)}" for name, it in values.items())


def pairs(items: Iterable[object], value: str, label: str) -> list[tuple[str, str]]:
    """The options of a dropdown."""
    return [(as_written(getattr(item, value)), getattr(item, label)) for item in items]


def headline(text: str) -> str:
    """The first line of some Markdown, without its marks."""
    return cut(text.strip().partition("\n")[0].lstrip("#>-* ").replace("**", "").replace("`", ""), 160)


def name_of(it: DigitalHuman | DigitalHumanName | Team) -> str:
    """The package's name in the visitor's language, unless the owner has given another. Namesakes are numbered."""
    name = (it.package.display_name if isinstance(it, DigitalHuman) and it.name == it.package.name else None) or it.name
    return f"{name} ({it.name_number})" if it.name_number > 1 else name


def named(everyone: Iterable[DigitalHumanName]) -> list[tuple[str, str]]:
    """The options of a dropdown."""
    return [(it.id, name_of(it)) for it in everyone]


def fingerprint(value: JsonValue) -> str:
    """A form sends back that of what it showed, so that it overwrites nothing newer."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def alike(items: Iterable[object], *attributes: str) -> list[tuple[object, list[object]]]:
    """Groups in the order of their first items, which Jinja's `groupby` does not keep."""
    groups: dict[object, list[object]] = {}
    for item in items:
        groups.setdefault(attrgetter(*attributes)(item), []).append(item)
    return list(groups.items())
