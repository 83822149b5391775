"""A team's run as the API shows it."""

from sqlmodel import Session

from deskhand_contracts.runs import Run, Status
from deskhand_runner.db.tables import TeamRunRow
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.ledger.report import code, headline, unsigned
from deskhand_runner.runs.view import account_of
from deskhand_runner.teams.queries import deleted_parts_of, parts_of


def view_team_run(session: Session, row: TeamRunRow) -> Run:
    parts = [(part, ledger.writes_of(session, part.id)) for part in parts_of(session, row.id)]
    deleted = deleted_parts_of(session, row.id)
    writes = [write for _, own in parts for write in own] + [write for part in deleted for write in part.writes]
    accounts = [(part.member or "", account_of(part, own)) for part, own in parts]
    accounts += [(part.participant.member.name, part.account) for part in deleted]
    sections = [f"By {code(name)}:\n\n{account}" for name, account in accounts if account]
    expected = row.status == Status.SUCCEEDED and any(part.has_actions for part, _ in parts)
    return Run(
        id=row.id,
        digital_human_id=None,
        team_id=row.team_id,
        conversation_id=row.conversation_id,
        status=Status(row.status),
        reason=row.reason,
        report="\n\n".join(filter(None, [headline(writes, expected=expected), unsigned(row.report), *sections])),
        words=unsigned(row.report),
        mode=None,
        writes=sorted((write for write in writes if not write.is_background), key=lambda write: write.id),
        background=[write for write in writes if write.is_background],
        blocked_origins=list(dict.fromkeys(origin for part, _ in parts for origin in part.blocked_origins)),
        passed_as_reads=list(dict.fromkeys(read for part, _ in parts for read in part.passed_as_reads)),
        trigger=row.trigger,
        usage=row.usage.model_copy(update={"seconds": round(row.usage.seconds, 3)}),
        created_at=row.created_at,
        ended_at=row.ended_at,
        has_steps=all(part.has_steps for part, _ in parts),
    )
