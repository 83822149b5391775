"""Bars for the last days, in percent of the chart's size, so that it fits any width. No I/O."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from deskhand_console.language import _
from deskhand_contracts.budgets import Day
from deskhand_contracts.runs import Status

Parts = dict[str, float]
"""A day's amounts by tone, from the bottom up."""


class Piece(NamedTuple):
    tone: str
    y: float
    height: float


class Bar(NamedTuple):
    day: date
    total: float
    x: float
    width: float
    pieces: list[Piece]


def bars(days: list[Day], parts_of: Callable[[Day], Parts]) -> list[Bar]:
    amounts = {day.day: parts_of(day) for day in reversed(days)}
    scale, slot = 100 / (max(sum(parts.values()) for parts in amounts.values()) or 1), 100 / len(days)
    found = []
    for position, (day, parts) in enumerate(amounts.items()):
        top, pieces = 100.0, []
        for tone, amount in parts.items():
            top -= amount * scale
            pieces += [Piece(tone, round(top, 2), round(amount * scale, 2))] if amount else []
        found.append(Bar(day, sum(parts.values()), round((position + 0.15) * slot, 2), round(0.7 * slot, 2), pieces))
    return found


class Figure(NamedTuple):
    title: str
    bars: list[Bar]
    shown_as: str = "number"


def of_runs(days: list[Day]) -> Figure:
    def parts_of(day: Day) -> Parts:
        good, bad = day.runs.get(Status.SUCCEEDED, 0), day.runs.get(Status.FAILED, 0)
        return {"good": good, "plain": sum(day.runs.values()) - good - bad, "bad": bad}

    return Figure(_("Runs"), bars(days, parts_of))


def of_costs(days: list[Day]) -> Figure:
    # A model whose price is not known still has a cost, in tokens.
    if any(day.usage.tokens for day in days) and not any(day.usage.usd for day in days):
        return Figure(_("Cost, in tokens"), bars(days, lambda day: {"info": day.usage.tokens}))
    return Figure(_("Cost"), bars(days, lambda day: {"info": day.usage.usd}), "money")


def of_one(days: list[Day]) -> list[Figure]:
    return [
        Figure(_("Items done"), bars(days, lambda day: {"good": day.items_done})),
        Figure(_("Failed runs"), bars(days, lambda day: {"bad": day.runs.get(Status.FAILED, 0)})),
        of_costs(days),
    ]
