"""Queries that several layers make."""

from collections.abc import Sequence
from typing import Any

from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from deskhand_contracts.events import Event
from deskhand_contracts.runs import UNFINISHED, ReportFile
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationRow, DigitalHumanRow, EventRow, ReportFileRow, RunRow, TeamRow

SOLO = "solo"


def count_of(session: Session, rows: SelectOfScalar[Any]) -> int:
    return session.exec(select(func.count()).select_from(rows.subquery())).one()


def digital_humans() -> SelectOfScalar[DigitalHumanRow]:
    """All but those in the archive."""
    return select(DigitalHumanRow).filter_by(archived_at=None)


def name_number(session: Session, row: DigitalHumanRow | TeamRow) -> int:
    """Its place among those of its name that are listed, the oldest first."""
    table, listed = (TeamRow, "is_kept") if isinstance(row, TeamRow) else (DigitalHumanRow, "is_listed")
    older = select(table.id).filter_by(name=row.name, **{listed: True}).where(table.id < row.id)
    return 1 + count_of(session, older) if getattr(row, listed) else 1


def solo_runs(digital_human_id: str | None = None) -> SelectOfScalar[RunRow]:
    runs = select(RunRow).filter_by(kind=SOLO)
    return runs.filter_by(digital_human_id=digital_human_id) if digital_human_id else runs


def events_of(session: Session, run_id: str) -> list[Event]:
    return list(session.exec(select(col(EventRow.event)).filter_by(run_id=run_id).order_by(col(EventRow.id))))


def report_files(session: Session, run_ids: list[str]) -> list[ReportFile]:
    found = select(ReportFileRow.run_id, ReportFileRow.name, ReportFileRow.size)
    rows = session.exec(found.where(col(ReportFileRow.run_id).in_(run_ids)).order_by(col(ReportFileRow.name)))
    return [ReportFile(run_id=run_id, name=name, size=size) for run_id, name, size in rows]


def unfinished_run(session: Session, digital_human_id: str) -> RunRow | None:
    return session.exec(solo_runs(digital_human_id).where(col(RunRow.status).in_(UNFINISHED))).first()


def unfinished_turns(session: Session, conversation_id: str) -> Sequence[RunRow]:
    turns = select(RunRow).filter_by(conversation_id=conversation_id).where(col(RunRow.status).in_(UNFINISHED))
    return session.exec(turns.order_by(col(RunRow.id))).all()


def lock_conversation(session: Session, id: str) -> tuple[ConversationRow, DigitalHumanRow]:
    speaker = get(session, DigitalHumanRow, get(session, ConversationRow, id).speaker_id, lock=True)
    return get(session, ConversationRow, id, lock=True), speaker
