"""Reads and changes stored memory."""

from sqlmodel import Session

from deskhand_contracts.memory import Memory, MemoryChange
from deskhand_runner.db.tables import DigitalHumanRow, MemoryRow
from deskhand_runner.digital_humans.memory.rules import added_to_lists, changed


def recall(session: Session, digital_human_id: str) -> Memory:
    row = session.get(MemoryRow, digital_human_id)
    return row.memory if row else Memory()


def remember(session: Session, locked: DigitalHumanRow, change: MemoryChange, *, provisional: bool = False) -> Memory:
    row = session.get(MemoryRow, locked.id) or MemoryRow(digital_human_id=locked.id, memory=Memory())
    before, row.memory = row.memory, changed(row.memory, change, locked.spec.memory_schema)
    if provisional:
        row.provisional = added_to_lists(_without_provisional(before, row), row.memory)
    session.add(row)
    return row.memory


def forget_provisional(session: Session, locked: DigitalHumanRow) -> None:
    if (row := session.get(MemoryRow, locked.id)) and row.provisional:
        row.memory, row.provisional = _without_provisional(row.memory, row), {}


def _without_provisional(memory: Memory, row: MemoryRow) -> Memory:
    lists = {name: items for name, items in row.provisional.items() if isinstance(memory.fields.get(name), list)}
    return changed(memory, MemoryChange(remove=lists), {})
