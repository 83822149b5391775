"""The scheduler's internal API, and the calls that it makes to the runner."""

from datetime import datetime
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, JsonValue, model_validator

from deskhand_contracts.browser import Destinations
from deskhand_contracts.client import Client, segment
from deskhand_contracts.common import Id, Input, Page
from deskhand_contracts.triggers import Delivery, DeliveryDetail, DeliveryFilter, EventType
from deskhand_dhp.filters import Filter
from deskhand_dhp.timing import Cron, Interval
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import Coded


def _is_none(value: object) -> bool:
    return value is None


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(Say.NOT_A_TIME_ZONE()) from None


TimeZone = Annotated[str, AfterValidator(_known_zone)]


class Schedule(Input, frozen=True):
    every: Interval | None = Field(None, description="Such as `30m`.")
    cron: Cron | None = Field(None, description="Five fields, or six with the seconds first.")
    workday_calendar: bool = Field(False, description="Only on the working days of `country`.")
    country: str | None = Field(
        None, pattern=r"^[A-Z]{2}$", exclude_if=_is_none, description="Such as `DE`. By default, mainland China."
    )
    timezone: TimeZone | None = Field(None, exclude_if=_is_none, description="By default, the server's.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.every is None) == (self.cron is None):
            raise ValueError("give either 'every' or 'cron'")
        return self

    def __str__(self) -> str:
        when = f"every {self.every}" if self.every else f"cron {self.cron}"
        days = f"on working days{f' in {self.country}' if self.country else ''}" if self.workday_calendar else None
        return ", ".join(filter(None, [when, days, self.timezone]))


class Source(Input):
    """A trigger, with all that the scheduler needs to take its events in."""

    id: Id
    name: str
    type: EventType
    path: str | None = None
    secret: str | None = Field(None, repr=False)
    pattern: str | None = None
    url: str | None = None
    selector: str | None = None
    watch: JsonValue = None
    every: Interval | None = None
    filters: list[Filter] = []
    destinations: Destinations = Destinations()


class Schedules(Input):
    """All that starts one target. It replaces what the scheduler had, unless that is newer.

    It also says that the target may be free now, so that its waiting deliveries are offered again.
    """

    revision: int
    schedules: list[Schedule]
    sources: list[Source] = []


class ScheduleChanges(Input):
    by_target: dict[Id, Schedules]


class SourceState(Coded):
    id: str
    problem: str | None
    checked_at: datetime | None
    waiting: int
    rivals: list[str] = Field(description="The targets of other hooks on its path.")


class DeliveryOffer(Input):
    delivery: DeliveryDetail
    changed_at_ns: list[int] = Field(description="For a file: the time of each change that this stands for.")


class OfferResult(Coded):
    state: Literal["started", "waiting", "ignored", "gone"]
    reason: str | None = None
    run_id: str | None = None


class PageReading(Coded):
    text: str = ""
    problem: str | None = None


class Replay(Input):
    key: str | None = Field(description="The caller's Idempotency-Key.")


class SourceError(Input):
    id: Id
    text: str


class DueTimes(Coded):
    timezone: str
    next: list[datetime]
    warnings: list[str] = []


class ScheduleTick(Input):
    id: Id
    target: Id
    schedule: Schedule
    due_at: datetime


class SchedulerClient(Client):
    service = "The scheduler"

    async def set_schedules(self, by_target: dict[str, Schedules]) -> None:
        await self._send("PATCH", "/targets", ScheduleChanges(by_target=by_target))

    async def due_times(self, target: str) -> DueTimes:
        return await self._ask(DueTimes, "GET", f"/targets/{target}")

    async def preview(self, schedule: Schedule) -> DueTimes:
        return await self._ask(DueTimes, "POST", "/previews", schedule)

    async def source_states(self, target: str) -> list[SourceState]:
        return await self._all(SourceState, f"/targets/{target}/sources")

    async def deliveries(self, wanted: DeliveryFilter) -> Page[Delivery]:
        return await self._ask(Page[Delivery], "GET", "/deliveries", **wanted.model_dump())

    async def delivery(self, id: str) -> DeliveryDetail:
        return await self._ask(DeliveryDetail, "GET", f"/deliveries/{segment(id)}")

    async def replay(self, id: str, key: str | None) -> Delivery:
        return await self._ask(Delivery, "POST", f"/deliveries/{segment(id)}/replay", Replay(key=key))

    async def discard(self, id: str) -> Delivery:
        return await self._ask(Delivery, "POST", f"/deliveries/{segment(id)}/discard")


class RunnerClient(Client):
    service = "The runner"

    async def fire(self, tick: ScheduleTick) -> None:
        await self._send("POST", "/ticks", tick)

    async def offer_delivery(self, offer: DeliveryOffer) -> OfferResult:
        return await self._ask(OfferResult, "POST", "/handovers", offer)

    async def read_page(self, trigger_id: str) -> PageReading:
        return await self._ask(PageReading, "POST", f"/triggers/{trigger_id}/readings")

    async def tell_of(self, trigger_id: str, error: SourceError) -> None:
        await self._send("POST", f"/triggers/{trigger_id}/troubles", error)
