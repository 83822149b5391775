"""Starts runs: one at a time for each Digital Human, whatever it does in teams and conversations."""

from datetime import datetime

from sqlmodel import Session, col

from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Actor, Ended, Triggered
from deskhand_contracts.runs import RunRequest, Status, Trigger, Usage
from deskhand_contracts.scheduler import ScheduleTick
from deskhand_runner.db import idempotency
from deskhand_runner.db.queries import SOLO, solo_runs, unfinished_run
from deskhand_runner.db.rows import get
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import DigitalHumanRow, RunRow, TeamRunRow, TokenRow
from deskhand_runner.digital_humans import effective, undecided
from deskhand_runner.digital_humans.permissions import not_allowed, permissions_of
from deskhand_runner.platform.spending import daily_budget
from deskhand_runner.runs.record import Recorder
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import code_of
from deskhand_service.database import emit
from deskhand_service.encryption import Vault
from deskhand_service.errors import Conflict
from deskhand_service.ids import new_id


def by_hand(request: RunRequest, caller: TokenRow) -> Trigger:
    return Trigger(type="manual", input=request.input, started_by=None if "manage" in caller.scopes else caller.name)


def start_now(session: Session, vault: Vault, now: datetime, id: str, trigger: Trigger, key: str | None) -> str:
    """The owner may run a paused Digital Human: a pause holds back only what starts by itself."""
    row = get(session, DigitalHumanRow, id, lock=True)

    def start() -> str:
        if obstacle := _obstacle(session, vault, row, now):
            raise Conflict(Say.CANNOT_START(name=row.name, why=obstacle))
        return queue_run(session, now, row, "owner", trigger).run.id

    return idempotency.once(session, f"run {id}", key, compact_json(trigger.input), now, start)


def start_on_decisions(session: Session, vault: Vault, now: datetime, id: str) -> None:
    """They wait while it cannot start, and the maintenance then tries again."""
    row = get(session, DigitalHumanRow, id, lock=True)
    waiting = session.exec(undecided.chosen().filter_by(digital_human_id=id)).all()
    if waiting and not _obstacle(session, vault, row, now):
        # Not a brief of the owner's: an earlier run wrote the ids and the choices, perhaps from a hostile page.
        given = {"decided": {it.id: it.choice for it in waiting}, "seen": {it.id: it.item.title for it in waiting}}
        queue_run(session, now, row, "owner", Trigger(type="decision", input=given))
        for it in waiting:
            session.delete(it)


def start_on_schedule(session: Session, vault: Vault, now: datetime, tick: ScheduleTick) -> None:
    row = session.get(DigitalHumanRow, tick.target, with_for_update=True)
    # The tick may have left before the scheduler heard of a pause or a new time.
    if row is None or row.paused or tick.schedule not in effective.schedules(row):
        return
    trigger = Trigger(type="schedule", schedule=str(tick.schedule), due_at=tick.due_at)

    def start() -> str:
        if obstacle := _obstacle(session, vault, row, now):
            return _skip(session, now, row, trigger, obstacle)
        return queue_run(session, now, row, "scheduler", trigger).run.id

    idempotency.once(session, f"firing {row.id}", tick.due_at.isoformat(), "", now, start)


def start_on_event(session: Session, vault: Vault, now: datetime, id: str, trigger: Trigger) -> str:
    row = get(session, DigitalHumanRow, id, lock=True)
    if obstacle := Say.IS_PAUSED() if row.paused else _obstacle(session, vault, row, now):
        raise Conflict(obstacle)
    return queue_run(session, now, row, "scheduler", trigger).run.id


def _obstacle(session: Session, vault: Vault, row: DigitalHumanRow, now: datetime) -> str | None:
    if row.team_id:
        return "it was built for a team, and works only when that team runs."
    if row.conversation_id:
        return "it belongs to a conversation."
    if going := unfinished_run(session, row.id):
        return still_going(going)
    if missing := effective.missing(row, vault):
        return Say.SETTINGS_MISSING(names=effective.in_words(row, missing))
    granted = permissions_of(row, vault).servers
    if lacking := [id for id in row.spec.requires.servers if id not in granted]:
        return not_allowed(lacking)
    if over := daily_budget.reached(session, now, row):
        daily_budget.note_reached(session, now, row, over)
        return Say.BUDGET_USED_UP(limit=over)
    return None


def queue_run(
    session: Session, now: datetime, row: DigitalHumanRow, actor: Actor, trigger: Trigger, kind: str = SOLO
) -> Recorder:
    run = RunRow(
        id=new_id("run"),
        digital_human_id=row.id,
        kind=kind,
        status=Status.QUEUED,
        trigger=trigger,
        usage=Usage(),
        created_at=now,
        day=now.date(),
    )
    session.add(run)
    session.flush()
    emit(session, Signal.RUN_QUEUED, run.id)
    recorder = Recorder(session, row, run, now)
    recorder.record(actor, Triggered(trigger=trigger))
    return recorder


def add_to_skipped(last: RunRow | TeamRunRow, obstacle: str, now: datetime) -> bool:
    """Ticks skipped for one cause share one entry, so that a long wait does not bury the real runs."""
    skipped = code_of(last.reason)
    if not (last.skipped_ticks and skipped and skipped.params["why"] == (code_of(obstacle) or obstacle)):
        return False
    last.skipped_ticks += 1
    last.reason, last.ended_at = Say.SKIPPED_OFTEN(count=last.skipped_ticks, why=obstacle), now
    return True


def still_going(run: RunRow | TeamRunRow) -> str:
    return (Say.RUN_IS_WAITING if run.status == Status.WAITING else Say.RUN_IS_GOING)(id=run.id)


def _skip(session: Session, now: datetime, row: DigitalHumanRow, trigger: Trigger, obstacle: str) -> str:
    last = session.exec(solo_runs(row.id).order_by(col(RunRow.id).desc()).limit(1)).first()
    if last and add_to_skipped(last, obstacle, now):
        return last.id
    recorder = queue_run(session, now, row, "scheduler", trigger)
    recorder.run.skipped_ticks = 1
    recorder.record("runtime", Ended(status=Status.SKIPPED, reason=Say.SKIPPED_ONCE(why=obstacle)))
    return recorder.run.id
