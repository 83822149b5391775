"""Memory: to read, to correct, and to clear."""

import json

from pydantic import JsonValue
from starlette.responses import Response

from deskhand_console.formats import fingerprint
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.memory import MemoryChange
from deskhand_service.errors import Conflict, Invalid

page = Pages("/digital-humans/{id}/memory")


@page("GET", is_live=True)
async def memory(visit: Visit, id: str) -> Response:
    it = await visit.digital_human(id)
    return await visit.show("digital_human/memory.html", it=it, memory=await visit.api.memory(id))


@page("POST", "/field")
async def save_field(visit: Visit, id: str) -> Response:
    name, fields = visit.text("field"), (await visit.api.memory(id)).fields
    _check_unchanged(visit, fields.get(name))
    if "remove" in visit.form:
        await visit.api.change_memory(id, MemoryChange(remove=[name]))
        return visit.done(_("Deleted."))
    value = visit.text("value") if isinstance(fields.get(name), str) else _parsed(visit.text("value"))
    await visit.api.change_memory(id, MemoryChange(set={name: value}))
    return visit.done(_("Saved."), fields={"seen": fingerprint(value)})


@page("POST", "/notes")
async def save_notes(visit: Visit, id: str) -> Response:
    _check_unchanged(visit, (await visit.api.memory(id)).notes)
    saved = await visit.api.change_memory(id, MemoryChange(notes=visit.text("notes")))
    return visit.done(_("Saved."), fields={"seen": fingerprint(saved.notes)})


@page("POST", "/clear")
async def clear(visit: Visit, id: str) -> Response:
    await visit.api.clear_memory(id)
    return visit.done(_("Its memory is empty now."))


def _check_unchanged(visit: Visit, value: JsonValue) -> None:
    """Saving over what a run has just added would have that item handled again."""
    if fingerprint(value) != visit.text("seen"):
        raise Conflict(_("It was changed elsewhere since you opened it. Copy your text, and reload the page."))


def _parsed(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(_("That is not JSON: {error}", error=error)) from None
    return value
