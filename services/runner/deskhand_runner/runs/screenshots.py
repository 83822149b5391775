"""What the page showed after a step, when a browser call failed, or when it wrote.

The id of a write's picture has a dot in it, and that of a mere step ends in `.step`.
"""

from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, select

from deskhand_contracts.call_sentences import sentence_for_a_call
from deskhand_contracts.events import Decided
from deskhand_contracts.runs import Picture, Status
from deskhand_runner.db.queries import events_of
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import RunRow, ScreenshotRow
from deskhand_runner.ledger.queries import writes_of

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
    return sorted(ids, key=_place)


def drop_those_of_an_idle_run(session: Session, run: RunRow) -> None:
    if run.status == Status.SKIPPED:
        session.exec(delete(ScreenshotRow).filter_by(run_id=run.id).where(_IS_OF_A_STEP))


def delete_old_steps(session: Session, now: datetime) -> None:
    session.exec(delete(ScreenshotRow).where(col(ScreenshotRow.at) <= now - KEEP_STEPS_FOR, _IS_OF_A_STEP))


def strip(session: Session, run_id: str) -> list[Picture]:
    if not (ids := in_order(session, get(session, RunRow, run_id).id)):
        return []
    calls = [call for event in events_of(session, run_id) if isinstance(event, Decided) for call in event.calls]
    steps = {call.id: sentence_for_a_call(call.tool, call.args) for call in calls}
    pictures = [Picture(call_id=id, step=steps.get(_call_of(id), ""), is_of_a_failure="." not in id) for id in ids]
    # A script writes from a page of its own, so its write goes with the last picture before it.
    for write in (it for it in writes_of(session, run_id) if not it.is_background):
        for picture in [it for it in pictures if _place(it.call_id)[:2] <= _place(write.call_id)[:2]][-1:]:
            picture.write_ids.append(write.id)
    return pictures


def _call_of(id: str) -> str:
    return id.partition(".")[0]


def _place(id: str) -> tuple[int, str, str]:
    return len(_call_of(id)), _call_of(id), id
