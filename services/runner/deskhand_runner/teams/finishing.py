"""What the end of a team's run means, once all its members have settled."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session

from deskhand_contracts.events import Ended
from deskhand_contracts.runs import Status
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, RunRow, TeamRow, TeamRunRow
from deskhand_runner.digital_humans.triggers.queries import triggers_of
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.platform.notifications import messages
from deskhand_runner.platform.spending.queries import tally
from deskhand_runner.runs.ending import apply_staged, as_the_writes_allow
from deskhand_runner.runs.record import set_status
from deskhand_runner.teams.queries import deleted_parts_of
from deskhand_runner.teams.remote import participants
from deskhand_runner.teams.run_view import view_team_run
from deskhand_runner.teams.schedules import sync_schedules


def finish(
    session: Session, now: datetime, team: TeamRow, run: TeamRunRow, parts: Sequence[RunRow], ended: Ended
) -> None:
    by_member = [ledger.writes_of(session, part.id) for part in parts]
    by_member += [deleted.writes for deleted in deleted_parts_of(session, run.id)]
    taking_part = participants.all_in(session, run.id)
    # One member may have noted as done what another's rehearsal held, so all the writes count for each.
    run.has_held_work |= any(map(outcomes.holds_work, by_member)) or any(it.has_held_work for it in taking_part)
    for part in [] if run.has_held_work else parts:
        apply_staged(session, get(session, DigitalHumanRow, part.digital_human_id), part)
    for own in by_member:
        ended = as_the_writes_allow(own, ended)
    failed = [it.member for it in taking_part if it.has_unresolved_writes]
    if ended.status == Status.SUCCEEDED and failed:
        reason = f"A write of {failed[0]}, on another computer, failed or could not be confirmed."
        ended = Ended(status=Status.FAILED, reason=reason)
    set_status(session, run, ended.status, ended.reason)
    run.ended_at = now
    tally(session, team.id, run)
    if not run.conversation_id and (parts or not team.is_joined):
        messages.run_ended(session, now, team, view_team_run(session, run))
    if triggers_of(session, team.id):  # It is free for the next delivery.
        sync_schedules(session, team)
