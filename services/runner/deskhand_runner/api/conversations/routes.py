"""The API for conversations."""

from functools import partial

from sqlmodel import Session, select

from deskhand_contracts.common import Page, Paging
from deskhand_contracts.conversations import (
    Conversation,
    ConversationChange,
    ConversationFilter,
    ConversationMessage,
    NewConversation,
    NewConversationMessage,
)
from deskhand_contracts.runs import Run, Wait
from deskhand_runner.api.paging import page_of
from deskhand_runner.api.runs.routes import get_run
from deskhand_runner.conversations import inbox, lifetime
from deskhand_runner.conversations.view import view_conversation, view_message
from deskhand_runner.db import idempotency
from deskhand_runner.db.queries import lock_conversation
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationMessageRow, ConversationRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.runs.service import Runs
from deskhand_service.app import API
from deskhand_service.errors import Invalid
from deskhand_service.routes import Routes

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
