"""The command for memory."""

import json
from typing import Annotated

import typer
from pydantic import JsonValue

from deskhand_cli.commands.settings import pairs
from deskhand_cli.connection import Name, connected, find
from deskhand_cli.terminal import AsJson, show
from deskhand_contracts.memory import MemoryChange


async def memory(
    name: Name,
    values: Annotated[list[str] | None, typer.Argument(metavar="[FIELD=JSON]...")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Delete a field.")] = None,
    notes: Annotated[str | None, typer.Option(help="Replace the free notes.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Forget everything.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read, edit or clear what a Digital Human remembers."""
    fields = {field: _value(text) for field, text in pairs(values or []).items()}
    async with connected() as deskhand:
        id = (await find(deskhand, name)).id
        if clear:
            await deskhand.clear_memory(id)
        if fields or remove or notes is not None:
            await deskhand.change_memory(id, MemoryChange(set=fields, remove=remove or [], notes=notes))
        held = await deskhand.memory(id)
    lines = [f"{field}: {json.dumps(value, ensure_ascii=False)}" for field, value in held.fields.items()]
    show(as_json, held, "\n".join([*lines, held.notes]).strip() or "Its memory is empty.")


def _value(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text)
    except ValueError:
        return text
    return value
