"""The memory tools."""

from pydantic import BaseModel, Field, JsonValue

from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Call, Event, Remembered
from deskhand_contracts.memory import MemoryChange
from deskhand_runner.digital_humans.memory.rules import changed
from deskhand_runner.platform.tools import Tool, ToolError, returned
from deskhand_runner.runs.context import RunContext


class MemoryRead(BaseModel):
    """Read all of memory, or one field. With contains, learn which of those items a list field holds."""

    field: str | None = None
    contains: list[str] | list[JsonValue] | None = None
    offset: int = Field(0, ge=0)
    limit: int | None = Field(None, ge=1)


def memory_tools(run: RunContext) -> list[Tool]:
    async def read(call: Call, args: MemoryRead) -> list[Event]:
        memory = await run.memory()
        if args.field is None and args.contains is not None:
            raise ToolError("Give the 'field' that 'contains' should look in.")
        if args.field is None:
            return returned(call, memory.model_dump())
        value = memory.fields.get(args.field, memory.notes if args.field == "notes" else None)
        if args.contains is not None:
            held = _keys(value)
            present: list[JsonValue] = [item for item in args.contains if _key(item) in held]
            absent: list[JsonValue] = [item for item in args.contains if _key(item) not in held]
            return returned(call, {"present": present, "absent": absent})
        return returned(call, value[args.offset :][: args.limit] if isinstance(value, list | str) else value)

    async def update(call: Call, change: MemoryChange) -> list[Event]:
        # A dry run, to tell the decider of a fault. The change itself is made as its event is recorded.
        changed(await run.memory(), change, run.digital_human.spec.memory_schema)
        return [Remembered(change=change), *returned(call, "Memory is updated.")]

    return [Tool("memory_read", MemoryRead, read), Tool("memory_update", MemoryChange, update)]


def _key(item: JsonValue) -> str:
    """The id 7 and the id "7" are one item."""
    return item if isinstance(item, str) else compact_json(item)


def _keys(value: JsonValue) -> set[str]:
    """What a list or an object holds. An entry such as {id, at} is found by any of its values."""
    entries: list[JsonValue] = list(value) if isinstance(value, list | dict) else []
    inner = [part for entry in entries if isinstance(entry, dict) for part in entry.values()]
    return set(map(_key, entries + inner))
