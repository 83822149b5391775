"""The API for giving a conversation what it needs to adapt a package: the folder, and the system's requests."""

import asyncio
from functools import partial
from itertools import chain, count

from sqlmodel import Session

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.conversations import FolderName, NewConversationMessage
from deskhand_contracts.runs import Run, Wait
from deskhand_dhp.files import MAX_PACKED_BYTES, Files, read_zip
from deskhand_runner.api.digital_humans.logins import after_signing_in
from deskhand_runner.api.runs.routes import get_run
from deskhand_runner.conversations import inbox
from deskhand_runner.db import idempotency
from deskhand_runner.db.queries import lock_conversation
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationRow, DigitalHumanRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_runner.platform.workspaces.queries import folder_of
from deskhand_runner.runs.service import Runs
from deskhand_sentences.catalogue import Say
from deskhand_service.app import API
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.routes import Routes, Upload

route = Routes(f"{API}/conversations", "Conversations")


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
