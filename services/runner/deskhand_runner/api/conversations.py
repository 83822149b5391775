"""The API for conversations, and for the folder and the recording that one needs to adapt a package."""

import asyncio
from functools import partial
from itertools import chain, count

from sqlmodel import Session, select

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.common import Page, Paging
from deskhand_contracts.conversations import (
    Conversation,
    ConversationChange,
    ConversationFilter,
    ConversationMessage,
    FolderName,
    NewConversation,
    NewConversationMessage,
)
from deskhand_contracts.runs import Run, Wait
from deskhand_dhp.files import MAX_PACKED_BYTES, Files, read_zip
from deskhand_runner.api.digital_humans.logins import after_signing_in
from deskhand_runner.api.paging import page_of
from deskhand_runner.api.runs.routes import get_run
from deskhand_runner.conversations import inbox, lifetime
from deskhand_runner.conversations.view import view_conversation, view_message
from deskhand_runner.db import idempotency
from deskhand_runner.db.queries import lock_conversation
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationMessageRow, ConversationRow, DigitalHumanRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_runner.platform.workspaces.queries import folder_of
from deskhand_runner.runs.service import Runs
from deskhand_sentences.catalogue import Say
from deskhand_service.app import API
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.routes import Routes, Upload

route = Routes(f"{API}/conversations", "Conversations")


@route("POST", "", 201)
async def start_conversation(
    context: Context, packages: Packages, body: NewConversation, idempotency_key: str | None
) -> Conversation:
    """Starts one in a workspace, or with a Digital Human."""
    return await get_conversation(context, await lifetime.start(context, packages, body, idempotency_key))


@route("GET", "")
async def list_conversations(context: Context, query: ConversationFilter) -> Page[Conversation]:
    rows = select(ConversationRow)
    rows = rows.filter_by(speaker_id=query.digital_human_id) if query.digital_human_id else rows
    return await page_of(context, rows, ConversationRow.id, query, lambda s, row: view_conversation(s, row.id))


@route("GET", "/{id}")
async def get_conversation(context: Context, id: str) -> Conversation:
    return await context.db.read(view_conversation, id)


@route("PATCH", "/{id}")
async def change_conversation(context: Context, id: str, body: ConversationChange) -> Conversation:
    """Turning `operate` off holds from the next call, and turning it on from the next turn."""

    def change(session: Session) -> None:
        row, speaker = lock_conversation(session, id)
        if body.operate and not speaker.conversation_id:
            raise Invalid("A Digital Human cannot operate Deskhand.")
        row.name, row.operate = body.title or row.name, row.operate if body.operate is None else body.operate

    await context.db.write(change)
    return await get_conversation(context, id)


@route("DELETE", "/{id}")
async def delete_conversation(context: Context, runs: Runs, id: str) -> None:
    """Stops it, and deletes its messages, its own login and a collaboration that is not kept. Files stay."""
    await lifetime.delete(context, runs, id)


@route("POST", "/{id}/stop", scope="run")
async def stop_conversation(context: Context, runs: Runs, id: str) -> None:
    """Stops its turn, those that are queued, and its collaboration. The next message goes on from there."""
    await context.db.read(get, ConversationRow, id)
    await lifetime.stop(context, runs, id)


@route("POST", "/{id}/messages", 201)
async def say(
    context: Context, runs: Runs, id: str, body: NewConversationMessage, query: Wait, idempotency_key: str | None
) -> Run:
    """The run's `report` is the reply. It is queued behind a turn that is going. 409 while one waits for an answer."""

    def post(session: Session) -> str:
        now, (row, _) = context.local_time(), lock_conversation(session, id)
        send = partial(inbox.from_the_owner, session, now, id, body)
        return idempotency.once(session, row.id, idempotency_key, body.model_dump_json(), now, send)

    return await get_run(context, runs, await context.db.write(post), query)


@route("GET", "/{id}/messages")
async def list_conversation_messages(context: Context, id: str, query: Paging) -> Page[ConversationMessage]:
    """The owner's, the replies, and members' reports. `GET /revision` waits until a reply has grown."""
    await context.db.read(get, ConversationRow, id)
    rows = select(ConversationMessageRow).filter_by(conversation_id=id)
    return await page_of(context, rows, ConversationMessageRow.id, query, view_message)


@route("POST", "/{id}/folders", 201, MAX_PACKED_BYTES)
async def add_folder(context: Context, id: str, query: FolderName, upload: Upload) -> FolderName:
    """Unpacks a package's zip into a new folder of the workspace. Nothing is installed."""
    workspace = WorkspaceFiles(folder_of(context.settings, (await _own_speaker(context, id)).workspace_id), {})
    try:
        name = await asyncio.to_thread(lambda: _unpack(workspace, query.name, read_zip(upload.data)))
    except (ToolError, OSError) as error:
        raise Invalid(str(getattr(error, "strerror", error))) from None
    await context.db.write(inbox.note, context.clock.now(), id, Say.FOLDER_ADDED(name=name))
    return FolderName.model_construct(name=name)


@route("POST", "/{id}/recordings/{view_id}")
async def start_recording(context: Context, browser: BrowserClient, id: str, view_id: str) -> None:
    """Records from now on, in a live view that was opened for the conversation's `speaker_id`."""
    await browser.record_view((await _own_speaker(context, id)).login_profile, view_id)


@route("POST", "/{id}/recordings/{view_id}/finish", 201)
async def finish_recording(
    context: Context, runs: Runs, id: str, view_id: str, body: NewConversationMessage, query: Wait
) -> Run:
    """Saves the login, closes the view, and sends the message with the requests. The run is the turn that reads it."""
    speaker = await _own_speaker(context, id)
    finished = await runs.browser.finish_view(speaker.login_profile, view_id)
    await after_signing_in(context, runs, speaker, finished.needs)
    if (recording := finished.recording) is None:
        raise Conflict("The login is saved, but no recording had been started.")

    def offer_delivery(session: Session) -> str:
        lock_conversation(session, id)
        now = context.local_time()
        send = partial(inbox.from_the_owner, session, now, id, body, recording)
        return idempotency.once(session, id, view_id, "", now, send)

    return await get_run(context, runs, await context.db.write(offer_delivery), query)


async def _own_speaker(context: Context, id: str) -> DigitalHumanRow:
    speaker = await context.digital_human((await context.db.read(get, ConversationRow, id)).speaker_id)
    if not speaker.conversation_id:
        raise Invalid(f"This conversation is with '{speaker.name}'. To adapt a package, start one in a workspace.")
    return speaker


def _unpack(workspace: WorkspaceFiles, wanted: str, files: Files) -> str:
    names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    folder = next(name for name in names if not (workspace.root / name).exists())
    for name, data in files.items():
        workspace.write(f"{folder}/{name}", data)
    return folder
