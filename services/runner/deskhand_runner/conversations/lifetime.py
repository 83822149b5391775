"""Starts, stops and deletes conversations.

One that is not with a Digital Human gets one of its own, in no list, to hold its login, budget and ledger.
"""

from contextlib import ExitStack
from functools import partial

from sqlmodel import Session, col, select

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.conversations import UNTITLED, NewConversation
from deskhand_dhp.package import Package, read_package
from deskhand_dhp.writing import written_package
from deskhand_runner.conversations.history import last_report
from deskhand_runner.db import idempotency
from deskhand_runner.db.queries import lock_conversation, unfinished_turns
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationRow, DigitalHumanRow, RunRow, TeamRow
from deskhand_runner.digital_humans import install
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.workspaces.queries import find_workspace
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams import deleting
from deskhand_runner.teams.queries import latest_collaboration
from deskhand_runner.teams.stopping import stop_team_run
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.ids import new_id

_ASSISTANT = written_package("Deskhand", "Deskhand", "Speaks for a conversation.", "Help the owner.")


async def start(context: Context, packages: Packages, wanted: NewConversation, idempotency_key: str | None) -> str:
    package = read_package(_ASSISTANT)
    await packages.put(package)

    def add_once(session: Session, on_disk: ExitStack) -> str:
        workspace, now = find_workspace(session, wanted.workspace, lock=True), context.clock.now()

        def add() -> str:
            id, about = new_id("conv"), None
            if speaker_id := wanted.digital_human_id:
                about = _run_to_talk_about(session, speaker_id, wanted.run_id)
            else:
                speaker_id = add_helper(context, session, on_disk, package, workspace.id, id).id
            row = ConversationRow(id=id, name=UNTITLED, created_at=now, speaker_id=speaker_id, about_run_id=about)
            row.operate = wanted.operate
            session.add(row)
            return id

        return idempotency.once(session, "conversation", idempotency_key, wanted.model_dump_json(), now, add)

    return await install.change(context, add_once)


def add_helper(
    context: Context, session: Session, on_disk: ExitStack, package: Package, workspace_id: str, conversation_id: str
) -> DigitalHumanRow:
    row = install.add(context, session, on_disk, package, workspace_id, None)
    row.conversation_id, row.is_listed = conversation_id, False
    session.flush()
    return row


async def remove_helpers(
    context: Context, browser: BrowserClient, conversation_id: str, *, but: str | None = None
) -> None:
    helpers = select(DigitalHumanRow.id).filter_by(conversation_id=conversation_id).where(DigitalHumanRow.id != but)
    for id in await context.db.read(lambda session: session.exec(helpers).all()):
        await install.forget_logins(context, browser, [id])
        await install.change(context, partial(install.remove, context, id=id))


async def stop(context: Context, runs: Runs, id: str) -> None:
    """The team first, since its mail would begin another turn. Then the last turn first, so that none gets to start."""

    if collaboration := await context.db.read(latest_collaboration, id):
        await stop_team_run(context, runs, collaboration.id)
    for turn in reversed(await context.db.read(unfinished_turns, id)):
        await runs.stop(turn.id)


async def delete(context: Context, runs: Runs, id: str) -> None:
    def remove(session: Session) -> None:
        if (row := session.get(ConversationRow, id)) is None:  # It went with its own Digital Human.
            return
        lock_conversation(session, id)
        unreconciled = select(RunRow.id).filter_by(conversation_id=id).where(col(RunRow.is_reconciled).is_(False))
        if session.exec(unreconciled).first() or unfinished_turns(session, id):
            raise Conflict("Its last writes are not in the ledger yet. Try again in a moment.")
        session.delete(row)

    await context.db.read(get, ConversationRow, id)
    await stop(context, runs, id)
    await dissolve_unless_kept(context, runs, id)
    await remove_helpers(context, runs.browser, id)
    await context.db.write(remove)


async def dissolve_unless_kept(context: Context, runs: Runs, id: str) -> None:
    collaboration = await context.db.read(latest_collaboration, id)
    if collaboration and not (await context.db.read(get, TeamRow, collaboration.team_id)).is_kept:
        await deleting.dissolve(context, runs, collaboration.team_id)


def _run_to_talk_about(session: Session, digital_human_id: str, run_id: str | None) -> str | None:
    row = get(session, DigitalHumanRow, digital_human_id)
    if row.team_id or row.conversation_id:
        raise Invalid(f"'{row.name}' works only in its {'team' if row.team_id else 'conversation'}.")
    run = get(session, RunRow, run_id) if run_id else last_report(session, row.id)
    if run and run.digital_human_id != row.id:
        raise Invalid(f"The run {run.id} is not one of '{row.name}'.")
    return run.id if run else None
