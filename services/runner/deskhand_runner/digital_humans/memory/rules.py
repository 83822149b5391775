"""How memory changes, and how much of it a prompt shows. No I/O."""

import math
from collections.abc import Mapping
from datetime import datetime

from pydantic import JsonValue

from deskhand_contracts.common import compact_json
from deskhand_contracts.memory import Memory, MemoryChange
from deskhand_dhp.spec import MemoryField
from deskhand_service.errors import Invalid

MAX_CHARACTERS = 5_000_000
SHOWN_PER_FIELD = 3_000
SHOWN_IN_ALL = 16_000

Fields = dict[str, JsonValue]

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "date": (str,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def changed(memory: Memory, change: MemoryChange, schema: Mapping[str, MemoryField]) -> Memory:
    """Fields that the schema lacks are allowed, since real prompts write such fields."""
    fields = dict(memory.fields)
    if isinstance(change.remove, list):
        fields = {name: value for name, value in fields.items() if name not in change.remove}
    else:
        for name, items in change.remove.items():
            unwanted = set(map(compact_json, items))
            fields[name] = [item for item in _list(fields, name) if compact_json(item) not in unwanted]
    fields |= change.set
    for name, added in change.append.items():
        fields[name] = _list(fields, name) + (added if isinstance(added, list) else [added])
    for name, amount in change.increment.items():
        total = fields.get(name) or 0
        if not isinstance(total, int | float) or not max(abs(total), abs(amount)) < 1e300:
            raise Invalid(f"'{name}' is not a number that can be added to.")
        fields[name] = total + amount
    for name, length in change.keep_last.items():
        fields[name] = _list(fields, name)[-length:] if length else []
    for name in {*change.set, *change.append, *change.increment} & schema.keys():
        _check_type(name, fields[name], schema[name].type)
    result = Memory(fields=fields, notes=memory.notes if change.notes is None else change.notes)
    if len(result.model_dump_json()) > MAX_CHARACTERS:
        raise Invalid(f"Memory holds at most {MAX_CHARACTERS:,} characters. Trim a list with keep_last.")
    return result


def added_to_lists(before: Memory, after: Memory) -> dict[str, list[JsonValue]]:
    added = {}
    for name, value in after.fields.items():
        if isinstance(value, list):
            old = before.fields.get(name)
            known = set(map(compact_json, old)) if isinstance(old, list) else set()
            added[name] = [item for item in value if compact_json(item) not in known]
    return added


def overview(memory: Memory, schema: Mapping[str, MemoryField]) -> str:
    """Memory for a prompt. Of a long list it shows the length and the newest entries."""
    names = list(dict.fromkeys([*schema, *memory.fields]))
    room = max(min(SHOWN_PER_FIELD, SHOWN_IN_ALL // max(len(names), 1)), 100)
    shown = names[: SHOWN_IN_ALL // room]
    lines = []
    for name in shown:
        about = f" ({schema[name].type}: {schema[name].description or name})" if name in schema else ""
        value = _abridged(memory.fields[name], room) if name in memory.fields else "not set"
        lines.append(f"- {name[:200]}{about}: {value}")
    if len(names) > len(shown):
        lines.append(f"- and {len(names) - len(shown)} more fields")
    if memory.notes:
        lines.append(f"Notes: {_abridged(memory.notes, 2 * SHOWN_PER_FIELD)}")
    return "\n".join(lines) or "Empty."


def _abridged(value: JsonValue, room: int) -> str:
    text = compact_json(value)
    if len(text) <= room:
        return text
    if not isinstance(value, list):
        return f"{text[:room]}… [cut; memory_read gives the rest]"
    count = 0
    while (room := room - len(compact_json(value[-count - 1])) - 1) > 0:
        count += 1
    return (
        f"{len(value)} entries, ending in {compact_json(value[len(value) - count :])}. "
        "To learn whether others are in it, call memory_read with field and contains."
    )


def _list(fields: Fields, name: str) -> list[JsonValue]:
    value = fields.get(name)
    if value is not None and not isinstance(value, list):
        raise Invalid(f"'{name}' is not a list.")
    return value or []


def _check_type(name: str, value: JsonValue, declared: str) -> None:
    if value is None or declared not in _TYPES:
        return
    if type(value) not in _TYPES[declared] or (isinstance(value, float) and not math.isfinite(value)):
        raise Invalid(f"'{name}' holds a value of type {declared}, which {compact_json(value)[:80]} is not.")
    if declared == "date":
        try:
            datetime.fromisoformat(str(value))
        except ValueError:
            raise Invalid(f"'{name}' holds a date, such as 2026-03-01 or 2026-03-01T09:30:00Z.") from None
