"""A run as the API shows it."""

from sqlmodel import Session

from deskhand_contracts.runs import Run, Status
from deskhand_contracts.writes import Mode, Write
from deskhand_runner.db.queries import report_files
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.ledger.report import account, headline, unsigned
from deskhand_runner.runs import screenshots
from deskhand_sentences.coded import joined


def view_run(session: Session, row: RunRow) -> Run:
    writes, mode = ledger.writes_of(session, row.id), Mode(row.mode) if row.mode else None
    is_idle = row.status == Status.WAITING and row.needs_mail
    may_act = not (writes and session.get_one(DigitalHumanRow, row.digital_human_id).conversation_id)
    count = headline(writes, expected=row.has_actions and row.status == Status.SUCCEEDED)
    return Run(
        id=row.id,
        digital_human_id=row.digital_human_id,
        team_run_id=row.team_run_id,
        conversation_id=row.conversation_id,
        status=Status(row.status),
        reason=row.reason or ("It is idle until mail comes." if is_idle else None),
        report=joined(count, unsigned(row.report), account_of(row, writes, may_act=may_act), by="\n\n"),
        words=unsigned(row.report),
        files=report_files(session, [row.id]),
        mode=mode,
        writes=[write for write in writes if not write.is_background],
        background=[write for write in writes if write.is_background],
        blocked_origins=row.blocked_origins,
        passed_as_reads=row.passed_as_reads,
        trigger=row.trigger,
        usage=row.usage.model_copy(update={"seconds": round(row.usage.seconds, 3)}),
        created_at=row.created_at,
        ended_at=row.ended_at,
        has_steps=row.has_steps,
        picture=screenshots.of_the_last_failure(session, row.id) if row.status == Status.FAILED else None,
    )


def account_of(row: RunRow, writes: list[Write], *, may_act: bool = True) -> str:
    return account(
        row.digital_human_id, row.mode if may_act else None, writes, row.blocked_origins, row.passed_as_reads
    )


def bare(run: Run) -> Run:
    """With nothing that it was told, found or sent."""
    blank: dict[str, object] = {
        "reason": None,
        "report": "",
        "words": "",
        "picture": None,
        "files": [],
        "writes": [],
        "background": [],
        "blocked_origins": [],
        "passed_as_reads": [],
    }
    return run.model_copy(update=blank | {"trigger": run.trigger.without_content()})
