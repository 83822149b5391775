"""What the page showed after a step, when a browser call failed, or when it wrote.

The id of a write's picture has a dot in it, and that of a mere step ends in `.step`.
"""

from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, select

from deskhand_contracts.runs import Status
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import RunRow, ScreenshotRow

MOST_A_RUN = 10
MOST_OF_WRITES = 100
MOST_OF_STEPS = 12
KEEP_STEPS_FOR = timedelta(days=7)
OF_A_STEP = ".step"
_IS_OF_A_STEP = col(ScreenshotRow.call_id).endswith(OF_A_STEP)


def keep(session: Session, run_id: str, call_id: str, jpeg: bytes, now: datetime) -> None:
    """The latest are kept, since they are nearest to what ended the run."""
    session.merge(ScreenshotRow(run_id=get(session, RunRow, run_id).id, call_id=call_id, jpeg=jpeg, at=now))
    alike = [id for id in in_order(session, run_id) if ("." in id) == ("." in call_id) and not id.endswith(OF_A_STEP)]
    older = alike[: -(MOST_OF_WRITES if "." in call_id else MOST_A_RUN)]
    session.exec(delete(ScreenshotRow).filter_by(run_id=run_id).where(col(ScreenshotRow.call_id).in_(older)))


def of_the_last_failure(session: Session, run_id: str) -> str | None:
    return next((id for id in reversed(in_order(session, run_id)) if "." not in id), None)


def in_order(session: Session, run_id: str) -> list[str]:
    ids = session.exec(select(ScreenshotRow.call_id).where(ScreenshotRow.run_id == run_id))
    return sorted(ids, key=lambda id: (len(id.partition(".")[0]), id))


def drop_those_of_an_idle_run(session: Session, run: RunRow) -> None:
    if run.status == Status.SKIPPED:
        session.exec(delete(ScreenshotRow).filter_by(run_id=run.id).where(_IS_OF_A_STEP))


def delete_old_steps(session: Session, now: datetime) -> None:
    session.exec(delete(ScreenshotRow).where(col(ScreenshotRow.at) <= now - KEEP_STEPS_FOR, _IS_OF_A_STEP))
