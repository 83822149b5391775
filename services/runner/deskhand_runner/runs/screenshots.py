"""What the page showed when a browser call failed, or wrote. The id of a write's call has a dot in it."""

from datetime import datetime

from sqlmodel import Session, col, delete, select

from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import RunRow, ScreenshotRow

MOST_A_RUN = 10
MOST_OF_WRITES = 100


def keep(session: Session, run_id: str, call_id: str, jpeg: bytes, now: datetime) -> None:
    """The latest are kept, since they are nearest to what ended the run."""
    session.merge(ScreenshotRow(run_id=get(session, RunRow, run_id).id, call_id=call_id, jpeg=jpeg, at=now))
    alike = [id for id in calls_with_one(session, run_id) if ("." in id) == ("." in call_id)]
    alike.sort(key=lambda id: (len(id.partition(".")[0]), id))
    older = alike[: -(MOST_OF_WRITES if "." in call_id else MOST_A_RUN)]
    session.exec(delete(ScreenshotRow).filter_by(run_id=run_id).where(col(ScreenshotRow.call_id).in_(older)))


def of_the_last_failure(session: Session, run_id: str) -> str | None:
    return max(
        (id for id in calls_with_one(session, run_id) if "." not in id), key=lambda id: (len(id), id), default=None
    )


def calls_with_one(session: Session, run_id: str) -> set[str]:
    return set(session.exec(select(ScreenshotRow.call_id).where(ScreenshotRow.run_id == run_id)))
