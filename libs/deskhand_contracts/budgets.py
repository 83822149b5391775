"""What runs may spend, and what they have spent."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, NonNegativeFloat, NonNegativeInt

from deskhand_contracts.common import Id, Input
from deskhand_contracts.runs import Status, Usage


class Limits(Input):
    """Null is no limit."""

    steps: NonNegativeInt | None = None
    tokens: NonNegativeInt | None = None
    usd: NonNegativeFloat | None = None


class RunLimits(Limits):
    steps: NonNegativeInt | None = 1_000
    tokens: NonNegativeInt | None = 5_000_000


class Budget(Input):
    per_run: RunLimits = RunLimits()
    per_day: Limits = Limits(tokens=20_000_000)


class UsageFilter(BaseModel):
    by: Annotated[
        list[Literal["digital_human", "team", "model", "day"]],
        BeforeValidator(lambda text: [*filter(None, text.split(","))]),
    ] = Field(["digital_human", "model", "day"], description="What to total by, separated by commas.")
    digital_human_id: Id | None = None
    since: date | None = Field(None, description="By default, 30 days ago.")


class UsageTotal(BaseModel):
    digital_human_id: str | None = None
    team_id: str | None = None
    model: str | None = None
    day: date | None = None
    usage: Usage


class DaysFilter(BaseModel):
    days: int = Field(14, ge=1, le=366)
    digital_human_id: Id | None = None


class Day(BaseModel):
    day: date
    runs: dict[Status, int] = Field(description="The runs that began on this day and have ended, by status.")
    items_done: int = Field(0, description="Writes that the site took. They are counted only for one Digital Human.")
    usage: Usage
