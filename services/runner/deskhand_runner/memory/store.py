"""Reads and changes stored memory."""

from sqlmodel import Session

from deskhand_contracts.memory import Memory, MemoryChange
from deskhand_runner.memory.rules import changed
from deskhand_runner.tables import DigitalHumanRow, MemoryRow


def recall(session: Session, digital_human_id: str) -> Memory:
    row = session.get(MemoryRow, digital_human_id)
    return row.memory if row else Memory()


def remember(session: Session, locked: DigitalHumanRow, change: MemoryChange) -> Memory:
    row = session.get(MemoryRow, locked.id) or MemoryRow(digital_human_id=locked.id, memory=Memory())
    row.memory = changed(row.memory, change, locked.spec.memory_schema)
    session.add(row)
    return row.memory
