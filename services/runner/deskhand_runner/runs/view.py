"""A run as the API shows it."""

from sqlmodel import Session

from deskhand_contracts.runs import Run, Status
from deskhand_runner.tables import RunRow


def view_run(session: Session, row: RunRow) -> Run:
    return Run(
        id=row.id,
        digital_human_id=row.digital_human_id,
        status=Status(row.status),
        reason=row.reason,
        report=row.report,
        trigger=row.trigger,
        usage=row.usage.model_copy(update={"seconds": round(row.usage.seconds, 3)}),
        created_at=row.created_at,
        ended_at=row.ended_at,
    )
