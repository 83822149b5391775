"""Bars for the last days, in percent of the chart's size, so that it fits any width. No I/O."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from deskhand_contracts.budgets import Day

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
