"""What the page showed when a browser call failed."""

from datetime import datetime

from sqlmodel import Session, col, delete, select

from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import RunRow, ScreenshotRow

MOST_A_RUN = 10


def keep(session: Session, run_id: str, call_id: str, jpeg: bytes, now: datetime) -> None:
    """The latest are kept, since they are nearest to what ended the run."""
    session.merge(ScreenshotRow(run_id=get(session, RunRow, run_id).id, call_id=call_id, jpeg=jpeg, at=now))
    older = sorted(calls_with_one(session, run_id), key=lambda id: (len(id), id))[:-MOST_A_RUN]
    session.exec(delete(ScreenshotRow).filter_by(run_id=run_id).where(col(ScreenshotRow.call_id).in_(older)))


def calls_with_one(session: Session, run_id: str) -> set[str]:
    return set(session.exec(select(ScreenshotRow.call_id).where(ScreenshotRow.run_id == run_id)))
