"""A run as the API shows it."""

from sqlmodel import Session

from deskhand_contracts.runs import Run, Status
from deskhand_contracts.writes import Mode
from deskhand_runner.ledger import store as ledger
from deskhand_runner.ledger.account import unsigned, with_account
from deskhand_runner.tables import RunRow


def view_run(session: Session, row: RunRow) -> Run:
    writes, mode = ledger.writes_of(session, row.id), Mode(row.mode) if row.mode else None
    expected = row.has_actions and row.status == Status.SUCCEEDED
    return Run(
        id=row.id,
        digital_human_id=row.digital_human_id,
        status=Status(row.status),
        reason=row.reason,
        report=with_account(row.report, row.digital_human_id, mode, writes, row.blocked_origins, expected=expected),
        words=unsigned(row.report),
        mode=mode,
        writes=[write for write in writes if not write.is_background],
        background=[write for write in writes if write.is_background],
        blocked_origins=row.blocked_origins,
        trigger=row.trigger,
        usage=row.usage.model_copy(update={"seconds": round(row.usage.seconds, 3)}),
        created_at=row.created_at,
        ended_at=row.ended_at,
    )
