"""Tells a change that a run made from one that should set a run off."""

import time
from collections.abc import Iterable
from pathlib import Path

from sqlmodel import Session, col, delete, select

from deskhand_runner.db.tables import OwnWriteRow, TriggerRow
from deskhand_sentences.catalogue import Say

# A file's times come from a clock that ticks only every few milliseconds.
_SLACK_NS = 20_000_000
_KEPT_FOR_NS = 60 * 24 * 3600 * 10**9


def watchers_among(session: Session, targets: Iterable[str]) -> list[str]:
    watchers = select(TriggerRow.target_id).where(col(TriggerRow.target_id).in_(targets), TriggerRow.type == "file")
    return list(session.exec(watchers.distinct()))


def note(session: Session, targets: Iterable[str], spans: list[tuple[Path, int, int]]) -> list[OwnWriteRow]:
    rows = [
        OwnWriteRow(target_id=target, path=str(path), from_ns=start - _SLACK_NS, to_ns=end)
        for target in targets
        for path, start, end in spans
    ]
    session.add_all(rows)
    return rows


def close(session: Session, rows: list[OwnWriteRow], end: int) -> None:
    for row in rows:
        session.merge(row).to_ns = end


def why_own(session: Session, target: str, file: Path, changes_ns: list[int]) -> str | None:
    """None if any of the changes is somebody else's."""

    def places(at: int) -> set[Path]:
        paths = select(OwnWriteRow.path).filter_by(target_id=target)
        paths = paths.where(OwnWriteRow.from_ns <= at, OwnWriteRow.to_ns >= at)
        return {Path(path) for path in session.exec(paths) if file.is_relative_to(path)}

    written = list(map(places, changes_ns))
    if not (written and all(written)):
        return None
    if all(file in paths for paths in written):
        return Say.OWN_CHANGE()
    return "It changed while a command of its own could write there. If that was not the cause, replay it."


def delete_expired(session: Session) -> None:
    session.exec(delete(OwnWriteRow).where(col(OwnWriteRow.to_ns) < time.time_ns() - _KEPT_FOR_NS))
