"""Starts, stops and deletes conversations.

One that is not with a Digital Human gets one of its own, in no list, to hold its login, budget and ledger.
"""

from contextlib import ExitStack
from functools import partial

from sqlmodel import Session, col, select

from deskhand_contracts.conversations import UNTITLED, NewConversation
from deskhand_contracts.events import Ended
from deskhand_contracts.runs import STOPPED_BY_THE_OWNER, UNFINISHED, Status
from deskhand_dhp.package import Package, read_package
from deskhand_dhp.writing import written_package
from deskhand_runner.conversations import inbox
from deskhand_runner.conversations.history import last_report
from deskhand_runner.db import idempotency
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationRow, DigitalHumanRow, RunRow, TeamRow
from deskhand_runner.digital_humans import install
from deskhand_runner.platform.context import Runner
from deskhand_runner.platform.workspaces.queries import find_workspace
from deskhand_runner.runs.reconcile import settle
from deskhand_runner.runs.recorders import recorder_of
from deskhand_runner.teams import create
from deskhand_runner.teams.queries import latest_collaboration
from deskhand_runner.teams.stopping import stop_team_run
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.ids import new_id

_ASSISTANT = written_package("Deskhand", "Deskhand", "Speaks for a conversation.", "Help the owner.")


async def start(runner: Runner, wanted: NewConversation, idempotency_key: str | None) -> str:
    package = read_package(_ASSISTANT)
    await runner.packages.put(package)

    def add_once(session: Session, on_disk: ExitStack) -> str:
        workspace, now = find_workspace(session, wanted.workspace, lock=True), runner.clock.now()

        def add() -> str:
            id, about = new_id("conv"), None
            if speaker_id := wanted.digital_human_id:
                about = _run_to_talk_about(session, speaker_id, wanted.run_id)
            else:
                speaker_id = add_helper(runner, session, on_disk, package, workspace.id, id).id
            row = ConversationRow(id=id, name=UNTITLED, created_at=now, speaker_id=speaker_id, about_run_id=about)
            row.operate = wanted.operate
            session.add(row)
            return id

        return idempotency.once(session, "conversation", idempotency_key, wanted.model_dump_json(), now, add)

    return await install.change(runner, add_once)


def add_helper(
    runner: Runner, session: Session, on_disk: ExitStack, package: Package, workspace_id: str, conversation_id: str
) -> DigitalHumanRow:
    row = install.add(runner, session, on_disk, package, workspace_id, None)
    row.conversation_id, row.is_listed = conversation_id, False
    session.flush()
    return row


async def remove_helpers(runner: Runner, conversation_id: str, *, but: str | None = None) -> None:
    helpers = select(DigitalHumanRow.id).filter_by(conversation_id=conversation_id).where(DigitalHumanRow.id != but)
    for id in await runner.database.read(lambda session: session.exec(helpers).all()):
        await install.forget_logins(runner, [id])
        await install.change(runner, partial(install.remove, runner, id=id))


async def stop(runner: Runner, id: str) -> None:
    """The team first, since its mail would begin another turn. Then the last turn first, so that none gets to start."""

    def end(session: Session, run_id: str) -> None:
        recorder = recorder_of(session, run_id, runner.clock.now())
        if recorder.run.status in UNFINISHED:
            recorder.record("owner", Ended(status=Status.STOPPED, reason=STOPPED_BY_THE_OWNER))

    if collaboration := await runner.database.read(latest_collaboration, id):
        await stop_team_run(runner, collaboration.id)
    for turn in reversed(await runner.database.read(inbox.unfinished_turns, id)):
        await runner.commit(end, turn.id)
        await settle(runner, turn.id)


async def delete(runner: Runner, id: str) -> None:
    def remove(session: Session) -> None:
        if (row := session.get(ConversationRow, id)) is None:  # It went with its own Digital Human.
            return
        inbox.lock(session, id)
        unreconciled = select(RunRow.id).filter_by(conversation_id=id).where(col(RunRow.is_reconciled).is_(False))
        if session.exec(unreconciled).first() or inbox.unfinished_turns(session, id):
            raise Conflict("Its last writes are not in the ledger yet. Try again in a moment.")
        session.delete(row)

    await runner.database.read(get, ConversationRow, id)
    await stop(runner, id)
    await dissolve_unless_kept(runner, id)
    await remove_helpers(runner, id)
    await runner.commit(remove)


async def dissolve_unless_kept(runner: Runner, id: str) -> None:
    collaboration = await runner.database.read(latest_collaboration, id)
    if collaboration and not (await runner.database.read(get, TeamRow, collaboration.team_id)).is_kept:
        await create.dissolve(runner, collaboration.team_id)


def _run_to_talk_about(session: Session, digital_human_id: str, run_id: str | None) -> str | None:
    row = get(session, DigitalHumanRow, digital_human_id)
    if row.team_id or row.conversation_id:
        raise Invalid(f"'{row.name}' works only in its {'team' if row.team_id else 'conversation'}.")
    run = get(session, RunRow, run_id) if run_id else last_report(session, row.id)
    if run and run.digital_human_id != row.id:
        raise Invalid(f"The run {run.id} is not one of '{row.name}'.")
    return run.id if run else None
