"""Deletes Digital Humans, members and teams. What they did stays readable in the archive, until it is erased."""

from contextlib import ExitStack

from sqlmodel import Session, col, delete, or_, select, update

from deskhand_contracts.runs import UNFINISHED, is_team
from deskhand_runner.db.queries import SOLO, unfinished_run
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import (
    DigitalHumanRow,
    InviteRow,
    MemberRow,
    PeerRow,
    RunRow,
    TeamRow,
    TeamRunRow,
    WriteRow,
)
from deskhand_runner.digital_humans import install
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams import members
from deskhand_runner.teams.create import lock_with_workspace
from deskhand_runner.teams.queries import roster_of, unfinished_team_run
from deskhand_runner.teams.remote.outboxes import host_of
from deskhand_runner.teams.run_view import keep_deleted_parts
from deskhand_runner.teams.schedules import sync_schedules
from deskhand_runner.teams.stopping import pause, reconcile_ended_parts
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict, NotFound


async def remove_member(context: Context, runs: Runs, id: str, member_id: str) -> None:
    """One that was built for the team is deleted."""
    member = members.member_of(await context.db.read(roster_of, id), member_id)
    if member.digital_human_id and (await context.digital_human(member.digital_human_id)).team_id:
        await delete_digital_human(context, runs, member.digital_human_id)
    else:
        await _remove_member(context, runs, member)


async def delete_digital_human(context: Context, runs: Runs, id: str) -> None:
    """It leaves its teams first."""

    def memberships(session: Session) -> list[MemberRow]:
        found = list(session.exec(select(MemberRow).where(MemberRow.digital_human_id == id)))
        for member in found:
            members.check_may_leave(roster_of(session, member.team_id), member)
        return found

    def unsettled(session: Session) -> list[RunRow]:
        is_unsettled = or_(col(RunRow.status).in_(UNFINISHED), col(RunRow.is_reconciled).is_(False))
        own = select(RunRow).filter_by(digital_human_id=id).where(is_unsettled)
        return list(session.exec(own.order_by(col(RunRow.id).desc())))

    def remove(session: Session, on_disk: ExitStack) -> None:
        install.lock_with_workspace(session, id)
        if any(run.kind != SOLO for run in unsettled(session)):
            raise Conflict(Say.RUN_IS_ENDING())
        if going := unfinished_run(session, id):  # A trigger may have started the next one already.
            runs.end(session, going.id)
        install.remove(context, session, on_disk, id, to_the_archive=_has_a_record(session, id))

    if (await context.digital_human(id)).conversation_id:
        raise Conflict("It belongs to a conversation. Delete that.")
    # A transaction for each, since one that locked two teams could deadlock with their turns.
    for member in await context.db.read(memberships):
        await _remove_member(context, runs, member)
    await install.forget_logins(context, runs.browser, [id])
    for run in await context.db.read(unsettled):
        await runs.stop(run.id)
    await install.change(context, remove)


async def dissolve(context: Context, runs: Runs, id: str) -> None:
    def remove(session: Session, on_disk: ExitStack) -> None:
        team = lock_with_workspace(session, id).team
        if unfinished_team_run(session, id):
            raise Conflict(Say.RUN_IS_ENDING())
        for digital_human_id in built_for(session, id, archived_at=None):
            install.remove(
                context, session, on_disk, digital_human_id, to_the_archive=_has_a_record(session, digital_human_id)
            )
        is_worth_keeping, team.scheduled = _is_worth_keeping(session, team), False
        install.delete_belongings(session, id)
        sync_schedules(session, team)
        if team.is_joined:
            host = host_of(session, id)
            team.id_at_the_host, host.team_id, host.ended_at = host.team_id_there, None, context.clock.now()
        team.archived_at, team.is_kept = context.clock.now(), False
        session.exec(update(TeamRunRow).filter_by(team_id=id).values(conversation_id=None))
        session.flush()
        for table in (MemberRow, PeerRow, InviteRow):
            session.exec(delete(table).filter_by(team_id=id))
        if not is_worth_keeping:
            erase(session, id)

    await pause(context, runs, id)
    await install.forget_logins(context, runs.browser, await context.db.read(built_for, id, archived_at=None))
    await install.change(context, remove)


def archived(session: Session, id: str, *, lock: bool = False) -> DigitalHumanRow | TeamRow:
    row: DigitalHumanRow | TeamRow
    if is_team(id):
        row = get(session, TeamRow, id, lock=lock, even_if_archived=True)
    else:
        row = get(session, DigitalHumanRow, id, lock=lock, even_if_archived=True)
    if row.archived_at is None:
        raise NotFound(f"'{row.name}' is not in the archive.")
    return row


def erase(session: Session, id: str) -> None:
    """With its runs and its ledger. A team takes along the Digital Humans that were built for it."""
    row = archived(session, id, lock=True)
    if isinstance(row, TeamRow):
        session.exec(delete(DigitalHumanRow).filter_by(team_id=id))
    else:
        keep_deleted_parts(session, id)
    session.delete(row)


def built_for(session: Session, /, team_id: str, **only: None) -> list[str]:
    return list(
        session.exec(select(DigitalHumanRow.id).filter_by(team_id=team_id, **only).order_by(DigitalHumanRow.id))
    )


def _has_a_record(session: Session, id: str) -> bool:
    """Its writes outlast the runs of a conversation that was deleted."""
    runs, writes = select(RunRow.id), select(WriteRow.id).filter_by(is_background=False)
    return any(session.exec(it.filter_by(digital_human_id=id).limit(1)).first() for it in (runs, writes))


def _is_worth_keeping(session: Session, team: TeamRow) -> bool:
    """A temporary collaboration leaves a record only if it wrote."""
    writes = select(WriteRow.id).filter_by(is_background=False).join(DigitalHumanRow).filter_by(team_id=team.id)
    records = [writes, select(TeamRunRow.id).filter_by(team_id=team.id)] if team.is_kept else [writes]
    return any(session.exec(it.limit(1)).first() for it in records)


async def _remove_member(context: Context, runs: Runs, member: MemberRow) -> None:
    def remove(session: Session) -> None:
        roster = roster_of(session, member.team_id, lock=True)
        leaving = members.member_of(roster, member.id)
        # Its computer goes with its last member, and must not be able to come back by the same link.
        if leaving.peer_id and sum(other.peer_id == leaving.peer_id for other in roster.members) == 1:
            session.exec(delete(InviteRow).filter_by(id=session.get_one(PeerRow, leaving.peer_id).invite_id))
        members.remove(session, roster, leaving, context.clock.now())

    await context.db.write(remove)
    if going := await context.db.read(unfinished_team_run, member.team_id):
        await reconcile_ended_parts(context, runs, going.id)
