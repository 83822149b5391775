"""Stops a team's run from outside: by the owner, or at its deadline."""

from datetime import datetime, timedelta

from sqlmodel import Session, col, or_, select

from deskhand_contracts.peer_protocol import Stands
from deskhand_contracts.runs import STOPPED_BY_THE_OWNER, UNFINISHED, Status
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import TeamRow, TeamRunRow
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams.queries import parts_of, unfinished_team_run
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.remote.outboxes import tell_the_host
from deskhand_sentences.catalogue import Say


async def pause(context: Context, runs: Runs, team_id: str) -> str | None:
    """The id of the run that it stopped."""
    going = await context.db.read(lambda session: unfinished_team_run(session, get(session, TeamRow, team_id).id))
    if going:
        await stop_team_run(context, runs, going.id)
    return going.id if going else None


async def stop_team_run(context: Context, runs: Runs, id: str) -> None:
    def stop(session: Session) -> None:
        end_here(TeamRecorder.of(session, id, context.clock.now()), STOPPED_BY_THE_OWNER)

    await context.db.write(stop)
    await reconcile_ended_parts(context, runs, id)


def end_here(recorder: TeamRecorder, reason: str) -> None:
    """A joined team's run goes on at its host, without this computer's members."""
    if recorder.roster.team.is_joined and not recorder.is_over:
        for member, _ in recorder.roster.here:
            tell_the_host(recorder.session, member.team_id, recorder.run.id, member.id, Stands(state="left"))
    recorder.end("owner", Status.STOPPED, reason)


async def reconcile_ended_parts(context: Context, runs: Runs, team_run_id: str) -> None:
    """Their workers do this too, but a reply should not come before their scripts have stopped."""
    for part in await context.db.read(parts_of, team_run_id):
        if part.status not in UNFINISHED and not part.is_reconciled:
            await runs.reconcile(part.id)


def overdue(session: Session, now: datetime) -> list[str]:
    """With those that are ending, since a member that one waited for may have been deleted."""
    is_due = or_(col(TeamRunRow.deadline_at) <= now, col(TeamRunRow.ending).is_not(None))
    return list(session.exec(select(TeamRunRow.id).where(col(TeamRunRow.status).in_(UNFINISHED), is_due)))


def end_overdue(session: Session, id: str, now: datetime) -> None:
    recorder = TeamRecorder.of(session, id, now)
    recorder.end_if_idle()
    hours = (recorder.run.deadline_at - recorder.run.created_at) / timedelta(hours=1)
    recorder.end("runtime", Status.FAILED, Say.TEAM_DEADLINE(hours=f"{hours:g}"))
