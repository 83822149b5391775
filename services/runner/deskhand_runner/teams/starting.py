"""Starts a team's runs, one at a time, and takes in the scheduler's ticks."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Ended
from deskhand_contracts.runs import Status, Trigger, Usage
from deskhand_contracts.scheduler import ScheduleTick
from deskhand_contracts.teams import NO_MEMBERS
from deskhand_runner.db import idempotency
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import CheckRow, DigitalHumanRow, TeamRunRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.platform.models.truncation import cut
from deskhand_runner.platform.spending.queries import exceeded, spent_on
from deskhand_runner.runs.starting import add_to_skipped, still_going
from deskhand_runner.runs.trigger_text import cause_of
from deskhand_runner.teams import checks
from deskhand_runner.teams.limits import team_limits
from deskhand_runner.teams.mail import Sender
from deskhand_runner.teams.queries import parts_of, roster_of, unfinished_team_run
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.remote import outboxes
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.run_view import view_team_run
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.encryption import Vault
from deskhand_service.errors import Conflict
from deskhand_service.ids import new_id

_WITHHELD = "Its report is left out, since it drew on other computers."


def start_now(session: Session, vault: Vault, now: datetime, id: str, trigger: Trigger, key: str | None) -> str:
    roster = roster_of(session, id, lock=True)

    def start() -> str:
        if obstacle := next(_obstacles(session, vault, roster, now, trigger), None):
            raise Conflict(Say.CANNOT_START(name=roster.team.name, why=obstacle))
        return _begin(session, vault, roster, now, trigger)

    return idempotency.once(session, f"run {id}", key, compact_json(trigger.input), now, start)


def start_on_schedule(session: Session, vault: Vault, now: datetime, tick: ScheduleTick) -> None:
    roster = roster_of(session, tick.target, lock=True)
    # The tick may have left before the scheduler heard of a change.
    if not roster.team.scheduled or tick.schedule != roster.team.schedule:
        return
    trigger = Trigger(type="schedule", schedule=str(tick.schedule), due_at=tick.due_at)

    def start() -> str:
        if not (obstacle := next(_obstacles(session, vault, roster, now, trigger), None)):
            return _begin(session, vault, roster, now, trigger)
        last = session.exec(_newest_runs(roster.team.id).limit(1)).first()
        if last and add_to_skipped(last, obstacle, now):
            return last.id
        run = add_run(session, vault, roster, now, trigger)
        run.status, run.reason, run.skipped_ticks, run.ended_at = Status.SKIPPED, Say.SKIPPED_ONCE(why=obstacle), 1, now
        run.ending = Ended(status=Status.SKIPPED, reason=run.reason)
        return run.id

    idempotency.once(session, f"firing {roster.team.id}", tick.due_at.isoformat(), "", now, start)


def start_on_event(session: Session, vault: Vault, now: datetime, id: str, trigger: Trigger) -> str:
    roster = roster_of(session, id, lock=True)
    if obstacle := next(_obstacles(session, vault, roster, now, trigger), None):
        raise Conflict(obstacle)
    return _begin(session, vault, roster, now, trigger)


def post_check(session: Session, now: datetime, tick: ScheduleTick) -> None:
    """Ticks that come while the member is busy make one message."""
    recorder = TeamRecorder.of(session, get(session, CheckRow, tick.target).run_id, now)
    row = get(session, CheckRow, tick.target, lock=True)
    check, member = row.check, recorder.roster.get(row.check.member.id)
    if not (row.is_active and member) or (row.last_due_at and tick.due_at <= row.last_due_at):
        return
    row.last_due_at = tick.due_at
    if check.once_at:
        checks.stop(session, row)
    if not checks.has_unread_tick(session, row):
        text = f"{check.instruction}\ncheckId: {check.id}"
        sender = Sender(check.setter.id, check.setter.name, row.chain, row.through)
        recorder.post(member, "check", text, sender).check_id = row.id
    recorder.review()


def _obstacles(session: Session, vault: Vault, roster: Roster, now: datetime, trigger: Trigger) -> Iterator[str]:
    team = roster.team
    if team.is_joined:
        yield "it is kept on another computer, and its owner there starts it."
    if not team.is_kept:
        yield "it is a temporary collaboration. Keep it first."
    TeamRecorder.make_way(session, roster, now)
    if going := unfinished_team_run(session, team.id):
        yield Say.COLLABORATION_GOES_ON() if going.conversation_id else still_going(going)
    if len(roster.members) < 2:
        yield Say.ONLY_A_LEAD(advice=NO_MEMBERS)
    for member, digital_human_id in roster.here:
        row = get(session, DigitalHumanRow, digital_human_id)
        if missing := effective.missing(row, vault):
            yield Say.MEMBER_CANNOT_START(
                name=member.name, why=Say.SETTINGS_MISSING(names=effective.in_words(row, missing))
            )
        if row.paused and trigger.type != "manual":
            yield f"its member '{member.name}' is paused."
    if over := exceeded(team.budget.per_day, spent_on(session, now.date(), team_id=team.id) + Usage(steps=1)):
        yield Say.BUDGET_USED_UP(limit=over)


def _begin(session: Session, vault: Vault, roster: Roster, now: datetime, trigger: Trigger) -> str:
    goal = joined(Say.TEAM_RUN_BEGINS(), cut(roster.team.goal, 2_000), by="\n")
    start = [goal, cause_of(trigger), *_past(session, roster.team.id)]
    outboxes.delete_host_events(session, roster.team.id)  # They are about a run that is over.
    recorder = TeamRecorder(session, roster, add_run(session, vault, roster, now, trigger), now)
    recorder.post(roster.lead, "start", joined(*start, by="\n\n"))
    return recorder.run.id


def _past(session: Session, team_id: str) -> Iterator[str]:
    """The last run and, if that has no summary, the last that has one."""
    real = _newest_runs(team_id).where(TeamRunRow.skipped_ticks == 0).limit(1)
    last, summed_up = (session.exec(rows).first() for rows in (real, real.where(TeamRunRow.report != "")))
    for title, row in ((Say.LAST_RUN, last), (Say.EARLIER_RUN, summed_up if summed_up is not last else None)):
        if row:
            # Its words would reach this run's lead without the limit that they were written under.
            is_limited = any(part.through for part in parts_of(session, row.id) if part.member_id == row.lead_id)
            report = _WITHHELD if is_limited else cut(view_team_run(session, row).report, 20_000)
            yield joined(joined(title(day=row.day, status=row.status), row.reason), report, by="\n")


def add_run(session: Session, vault: Vault, roster: Roster, now: datetime, trigger: Trigger) -> TeamRunRow:
    run = TeamRunRow(
        id=new_id("trun"),
        team_id=roster.team.id,
        lead_id=roster.lead.id,
        status=Status.RUNNING,
        trigger=trigger,
        limits=team_limits(session, vault),
        created_at=now,
        day=now.date(),
        deadline_at=now + timedelta(hours=roster.team.deadline_hours),
    )
    session.add(run)
    session.flush()
    return run


def _newest_runs(team_id: str) -> SelectOfScalar[TeamRunRow]:
    return select(TeamRunRow).where(TeamRunRow.team_id == team_id).order_by(col(TeamRunRow.id).desc())
