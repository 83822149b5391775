"""The triggers that the runner has told us of, and how each is doing."""

from datetime import datetime

from sqlmodel import Session, col, func, select

from deskhand_contracts.scheduler import Source, SourceError, SourceState
from deskhand_scheduler.tables import DeliveryRow, SourceRow, TargetRow
from deskhand_service.encryption import Vault
from deskhand_service.ids import new_id

FAILURES_BEFORE_ALERT = 3

_WHAT_IS_READ = {"url", "selector", "path", "pattern"}


def put(session: Session, vault: Vault, target: str, wanted: list[Source], now: datetime) -> bool:
    """Returns whether anything has changed. The deliveries of a trigger that is removed still run."""
    known, has_changed = {row.id: row for row in of(session, target)}, False
    for given in wanted:
        source = given.model_copy(update={"secret": None})
        before = known.pop(source.id, None)
        row = before or SourceRow(id=source.id, target=target, type=source.type, source=source)
        row.sealed_secret = vault.seal(given.secret) if given.secret else None
        if before is None or before.source != source:
            if row.source.model_dump(include=_WHAT_IS_READ) != source.model_dump(include=_WHAT_IS_READ):
                row.seen, row.checked_at = None, None
            row.source, row.problem, row.failures, has_changed = source, None, 0, True
            row.hook_path = source.path if source.type == "webhook" else None
            row.due_at = now if source.every else None
        session.add(row)
    for row in known.values():
        session.delete(row)
    return has_changed or bool(known)


def of(session: Session, target: str) -> list[SourceRow]:
    return list(session.exec(select(SourceRow).where(SourceRow.target == target)))


def locked(session: Session, seen: SourceRow) -> SourceRow | None:
    """Whoever changes a target's sources or queue locks the target first. None if the source has changed since."""
    session.get(TargetRow, seen.target, with_for_update=True)
    row = session.get(SourceRow, seen.id, populate_existing=True)
    return row if row and row.source == seen.source else None


def note_success(row: SourceRow, now: datetime) -> None:
    row.checked_at, row.problem, row.failures = now, None, 0


def note_failure(row: SourceRow, problem: str, *, is_urgent: bool = False) -> None:
    """The owner is told once, until it has worked again."""
    before = row.failures
    row.problem, row.failures = problem, max(before + 1, FAILURES_BEFORE_ALERT * is_urgent)
    if before < FAILURES_BEFORE_ALERT <= row.failures:
        row.unreported_error = SourceError(id=new_id("tro"), text=problem)


def note_failure_of(session: Session, seen: SourceRow, problem: str) -> None:
    if row := locked(session, seen):
        note_failure(row, problem)


def states(session: Session, target: str) -> list[SourceState]:
    counts = select(DeliveryRow.trigger_id, func.count()).filter_by(target_id=target, state="waiting")
    waiting = dict(session.exec(counts.group_by(DeliveryRow.trigger_id)).all())

    def rivals(row: SourceRow) -> list[str]:
        same = select(SourceRow.target).where(SourceRow.hook_path == row.hook_path, col(SourceRow.id) != row.id)
        return list(session.exec(same)) if row.hook_path else []

    return [
        SourceState(
            id=row.id,
            problem=row.problem,
            checked_at=row.checked_at,
            waiting=waiting.get(row.id, 0),
            rivals=rivals(row),
        )
        for row in of(session, target)
    ]
