"""What the scheduler asks of the runner: to start what is due or delivered, to read a page, and to tell the owner."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlmodel import Session

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.commands import CheckLogin, RunScript
from deskhand_contracts.runs import Trigger, is_team
from deskhand_contracts.scheduler import DeliveryOffer, OfferResult, PageReading, ScheduleTick, Source, SourceError
from deskhand_dhp.policy import origin_of
from deskhand_runner.api.digital_humans.script_test import look
from deskhand_runner.db import idempotency
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, TeamRow, TriggerRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.triggers import own_writes
from deskhand_runner.digital_humans.triggers.sources import resolved_trigger
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.notifications import messages
from deskhand_runner.runs import starting as runs
from deskhand_runner.teams import starting as teams
from deskhand_runner.teams.queries import roster_of
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.app import INTERNAL
from deskhand_service.errors import Conflict, NotFound
from deskhand_service.routes import Routes

_PAGE_TEXT = Path(__file__).with_name("page_text.js").read_text()

route = Routes(INTERNAL)


@route("POST", "/ticks")
async def receive_tick(context: Context, body: ScheduleTick) -> None:
    kind, now = body.target.partition("_")[0], context.local_time()
    with suppress(NotFound):  # It was deleted after the tick left.
        if kind == "chk":
            await context.db.write(teams.post_check, now, body)
        else:
            await context.db.write((teams if kind == "team" else runs).start_on_schedule, context.vault, now, body)


class _OwnWrite(Exception):
    pass


def target_of(session: Session, id: str) -> DigitalHumanRow | TeamRow:
    """Locked."""
    return get(session, TeamRow, id, lock=True) if is_team(id) else get(session, DigitalHumanRow, id, lock=True)


@route("POST", "/handovers")
async def take_delivery(context: Context, body: DeliveryOffer) -> OfferResult:
    """Starts one run for a delivery, however often it is handed over."""
    delivery, now, id = body.delivery, context.local_time(), body.delivery.target_id
    trigger = Trigger(**delivery.model_dump(include={"type", "name", "event", "payload"}), delivery_id=delivery.id)

    def start(session: Session) -> str:
        file = delivery.payload.get("filePath") if isinstance(delivery.payload, dict) else None
        # Comes second, and undoes the first: only a target that is free has noted all that its last run wrote.
        run_id: str = (teams if is_team(id) else runs).start_on_event(session, context.vault, now, id, trigger)
        if why := own_writes.why_own(session, id, Path(str(file)), body.changed_at_ns):
            raise _OwnWrite(why)
        return run_id

    def start_once(session: Session) -> str:
        target_of(session, id)
        return idempotency.once(session, "delivery", delivery.id, "", now, lambda: start(session))

    try:
        return OfferResult(state="started", run_id=await context.db.write(start_once))
    except _OwnWrite as why:
        return OfferResult(state="ignored", reason=str(why))
    except Conflict as obstacle:
        return OfferResult(state="waiting", reason=Say.DELIVERY_WAITS(why=obstacle))
    except NotFound:
        return OfferResult(state="gone")


@route("POST", "/triggers/{id}/readings")
async def read_page(context: Context, browser: BrowserClient, id: str) -> PageReading:
    """Signed in as its Digital Human is or, for a team, as its lead is."""

    def load(session: Session) -> tuple[Source, DigitalHumanRow]:
        trigger = get(session, TriggerRow, id)
        reader = roster_of(session, trigger.target_id).here[0][1] if is_team(trigger.target_id) else trigger.target_id
        return resolved_trigger(session, context, trigger).source, get(session, DigitalHumanRow, reader)

    source, row = await context.db.read(load)
    if "browser" in row.tools_off:
        return PageReading(problem=f"The browser has been taken away from {row.name}.")
    where = effective.reach(row, context.vault).destinations()
    where.named += source.destinations.named
    where.named_by_owner += source.destinations.named_by_owner
    where.only = where.only if where.only is None else where.only + source.destinations.named_by_owner
    if check := effective.policy(row).signed_in:
        reply = await look(context, browser, row, check.url, CheckLogin(selector=check.selector), where)
        if reply.ok and reply.value is False:
            return PageReading(problem=Say.LOGIN_EXPIRED(origin=origin_of(check.url)))
    script = RunScript(source=_PAGE_TEXT, params={"selector": source.selector}, timeout=30_000)
    reply = await look(context, browser, row, source.url or "", script, where)
    return PageReading.model_validate(reply.value) if reply.ok else PageReading(problem=str(reply.value)[:500])


@route("POST", "/triggers/{id}/troubles")
async def tell_the_owner(context: Context, id: str, body: SourceError) -> None:
    def tell(session: Session) -> None:
        row, now = get(session, TriggerRow, id), context.clock.now()
        target, text = target_of(session, row.target_id), joined(row.name, body.text, by=": ")
        alert = partial(messages.alert, session, now, target, Say.TITLE_BROKEN_TRIGGER, text, "/triggers")
        idempotency.once(session, "error", body.id, "", now, alert)

    with suppress(NotFound):
        await context.db.write(tell)
