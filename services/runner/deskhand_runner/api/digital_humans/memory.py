"""The API for memory."""

from sqlmodel import Session

from deskhand_contracts.memory import Memory, MemoryChange
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, MemoryRow
from deskhand_runner.digital_humans.memory.queries import recall, remember
from deskhand_runner.digital_humans.memory.rules import MAX_CHARACTERS
from deskhand_runner.platform.context import Context
from deskhand_service.app import API
from deskhand_service.routes import Routes

route = Routes(f"{API}/digital-humans", "Memory")


@route("GET", "/{id}/memory")
async def get_memory(context: Context, id: str) -> Memory:
    return await context.db.read(lambda session: recall(session, get(session, DigitalHumanRow, id).id))


@route("PATCH", "/{id}/memory", max_body_bytes=4 * MAX_CHARACTERS)
async def change_memory(context: Context, id: str, body: MemoryChange) -> Memory:
    return await context.db.write(lambda s: remember(s, get(s, DigitalHumanRow, id, lock=True), body))


@route("DELETE", "/{id}/memory")
async def clear_memory(context: Context, id: str) -> None:
    def clear(session: Session) -> None:
        if row := session.get(MemoryRow, get(session, DigitalHumanRow, id, lock=True).id):
            session.delete(row)

    await context.db.write(clear)
