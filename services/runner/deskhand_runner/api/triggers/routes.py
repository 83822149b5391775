"""The API for triggers and their deliveries."""

from collections.abc import Sequence
from contextlib import suppress

from sqlmodel import Session, col, select

from deskhand_contracts.client import Unreachable
from deskhand_contracts.common import Page
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.scheduler import Schedule, SchedulerClient, SourceState
from deskhand_contracts.triggers import (
    HOOKS,
    Delivery,
    DeliveryDetail,
    DeliveryFilter,
    EventTrigger,
    NewTrigger,
    Target,
    TriggerChange,
)
from deskhand_runner.api.triggers.deliveries import target_of
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, RunRow, TeamRow, TeamRunRow, TriggerRow
from deskhand_runner.digital_humans import schedules
from deskhand_runner.digital_humans.changes import apply_change
from deskhand_runner.digital_humans.triggers import queries as store
from deskhand_runner.digital_humans.triggers.sources import ResolvedTrigger, resolved_trigger, resolved_triggers
from deskhand_runner.platform.access.subjects import subject_of
from deskhand_runner.platform.context import Context
from deskhand_runner.teams import schedules as team_schedules
from deskhand_runner.teams.queries import roster_of
from deskhand_sentences.catalogue import Say
from deskhand_service.app import API
from deskhand_service.errors import Conflict, Invalid, NotFound
from deskhand_service.reach import own_url
from deskhand_service.routes import Routes

MAX_OWN_TRIGGERS = 20

_KEYS = {"webhook": {"path", "secret"}, "file": {"path", "pattern"}, "rss": {"url", "every"}}
_KEYS["webpage"] = {"url", "every", "selector"}

route = Routes(API, "Triggers")


@route("GET", "/triggers", scope="manage")
async def list_triggers(context: Context, scheduler: SchedulerClient, query: Target) -> Page[EventTrigger]:
    """Those of a Digital Human or a team, other than its schedules. With each hook's address and secret."""
    return Page(items=await _views(context, scheduler, query.target_id))


@route("POST", "/triggers", 201)
async def create_trigger(context: Context, scheduler: SchedulerClient, body: NewTrigger) -> EventTrigger:
    def add(session: Session) -> TriggerRow:
        target = target_of(session, body.target_id)
        if isinstance(target, DigitalHumanRow) and target.team_id:
            raise Invalid(f"'{target.name}' was built for a team, and never runs alone. Give the team a trigger.")
        if isinstance(target, TeamRow):
            roster_of(session, target.id).check_is_hosted()
        others = store.triggers_of(session, target.id)
        if sum(not other.is_packaged for other in others) >= MAX_OWN_TRIGGERS:
            raise Conflict(f"You can add at most {MAX_OWN_TRIGGERS} triggers to it.")
        name = body.name or store.free_name(body.type, {other.name for other in others})
        row = store.add(session, context.vault, target.id, body.type, name, is_packaged=False)
        _change(session, context, target, row, body)
        return row

    return await _view_of(context, scheduler, await context.db.write(add))


@route("PATCH", "/triggers/{id}")
async def change_trigger(context: Context, scheduler: SchedulerClient, id: str, body: TriggerChange) -> EventTrigger:
    def change(session: Session) -> TriggerRow:
        target = target_of(session, get(session, TriggerRow, id).target_id)
        _change(session, context, target, row := get(session, TriggerRow, id, lock=True), body)
        return row

    return await _view_of(context, scheduler, await context.db.write(change))


@route("DELETE", "/triggers/{id}")
async def delete_trigger(context: Context, id: str) -> None:
    """Its deliveries that wait still run."""

    def delete(session: Session) -> None:
        target = target_of(session, (row := get(session, TriggerRow, id)).target_id)
        if row.is_packaged:
            raise Conflict("This trigger is the package's. Turn it off instead.")
        session.delete(row)
        _sync_schedules(session, target)

    await context.db.write(delete)


@route("GET", "/deliveries", scope="manage")
async def list_deliveries(context: Context, scheduler: SchedulerClient, query: DeliveryFilter) -> Page[Delivery]:
    page = await scheduler.deliveries(query)
    await context.db.read(_add_run_statuses, page.items)
    return page


@route("GET", "/deliveries/{id}", scope="manage")
async def get_delivery(context: Context, scheduler: SchedulerClient, id: str) -> DeliveryDetail:
    await context.db.read(_add_run_statuses, [delivery := await scheduler.delivery(id)])
    return delivery


@route("POST", "/deliveries/{id}/replay", 201)
async def replay_delivery(scheduler: SchedulerClient, id: str, idempotency_key: str | None) -> Delivery:
    """Queues its payload again, whatever the filters say."""
    return await scheduler.replay(id, idempotency_key)


@route("POST", "/deliveries/{id}/discard")
async def discard_delivery(scheduler: SchedulerClient, id: str) -> Delivery:
    """Takes one that waits out of the queue."""
    return await scheduler.discard(id)


def _add_run_statuses(session: Session, deliveries: Sequence[Delivery]) -> None:
    ids = [it.run_id for it in deliveries]
    statuses: dict[str, str] = {}
    for table in (RunRow, TeamRunRow):
        statuses |= dict(session.exec(select(table.id, table.status).where(col(table.id).in_(ids))).all())
    for delivery in deliveries:
        delivery.run_status = statuses.get(delivery.run_id or "")


def _change(
    session: Session, context: Context, target: DigitalHumanRow | TeamRow, row: TriggerRow, change: TriggerChange
) -> None:
    given = {name: value for name, value in change if name in change.model_fields_set & set(TriggerChange.model_fields)}
    if foreign := [name for name in given.keys() - {"enabled", "filters", *_KEYS[row.type]} if given[name]]:
        raise Invalid(f"A trigger of the type '{row.type}' has no '{foreign[0]}'.")
    before = resolved_trigger(session, context, row)
    if "secret" in given:
        secret = given.pop("secret")
        row.sealed_secret = context.vault.seal(secret) if secret else store.new_secret(context.vault)
        row.is_secret_chosen = True
    if change.every and before.subscription and before.subscription.frequency:
        schedules.check_within([before.subscription.frequency], Schedule(every=change.every))
    # Where a setting holds the path or the address, that stays the one place for it.
    place = next((name for name in ("path", "url") if name in given.keys() & _KEYS[row.type]), None)
    if before.setting and place:
        config = DigitalHumanChange(config={before.setting: given.pop(place)})
        apply_change(session, context.vault, context.settings, target.id, config)
    row.own = row.own.model_copy(update=given)
    problem = resolved_trigger(session, context, row).problem
    if problem and (not row.is_packaged or change.path or change.url) and change.enabled is not False:
        raise Invalid(problem)
    _sync_schedules(session, target)


def _sync_schedules(session: Session, target: DigitalHumanRow | TeamRow) -> None:
    if isinstance(target, TeamRow):
        team_schedules.sync_schedules(session, target)
    else:
        schedules.sync_schedules(session, target)


async def _view_of(context: Context, scheduler: SchedulerClient, row: TriggerRow) -> EventTrigger:
    return next(it for it in await _views(context, scheduler, row.target_id) if it.id == row.id)


async def _views(context: Context, scheduler: SchedulerClient, target_id: str) -> list[EventTrigger]:
    states: dict[str, SourceState] | None = None
    with suppress(Unreachable):
        states = {state.id: state for state in await scheduler.source_states(target_id)}

    def views(session: Session) -> list[EventTrigger]:
        if subject_of(session, target_id) is None:
            raise NotFound(f"There is no Digital Human or team '{target_id}'.")
        return [_view(session, context, it, states) for it in resolved_triggers(session, context, target_id)]

    return await context.db.read(views)


def _view(
    session: Session, context: Context, it: ResolvedTrigger, states: dict[str, SourceState] | None
) -> EventTrigger:
    state, hooks = (states or {}).get(it.row.id), (context.settings.hooks_url or own_url(context.settings)) + HOOKS
    problems = [it.problem, "The scheduler does not answer." if states is None else state and state.problem]
    if it.subscription and it.source.secret and it.source.secret == it.subscription.source.config.secret:
        problems.append("Its secret is the package's, so whoever has the package can set it off. Replace it.")
    for rival in filter(None, (subject_of(session, id) for id in (state.rivals if state else []))):
        problems.append(Say.SAME_HOOK_PATH(name=rival.name))
    return EventTrigger(
        **it.source.model_dump(exclude={"watch", "destinations"}),
        target_id=it.row.target_id,
        is_own=not it.row.is_packaged,
        enabled=it.is_enabled,
        address=f"{hooks}/{it.source.path}" if it.row.type == "webhook" else None,
        problems=[problem for problem in problems if problem],
        checked_at=state.checked_at if state else None,
        waiting=state.waiting if state else 0,
    )
