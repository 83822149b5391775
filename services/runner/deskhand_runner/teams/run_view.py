"""A team's run as the API shows it, and its board: what each member is doing, and the tasks and checks."""

from collections.abc import Iterator, Sequence

from sqlmodel import Session, col, func, select

from deskhand_contracts.boards import Board, Seat, SeatState, Who
from deskhand_contracts.call_sentences import sentence_for_a_call
from deskhand_contracts.events import Decided, Received, Returned
from deskhand_contracts.runs import Run, Status, Usage
from deskhand_runner.db.queries import report_files
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DeletedPartRow, EventRow, MessageRow, RunRow, TeamRunRow
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.ledger.report import code, headline, unsigned
from deskhand_runner.runs.view import account_of
from deskhand_runner.teams import checks
from deskhand_runner.teams.queries import parts_of, roster_of, tasks_of
from deskhand_runner.teams.remote import participants
from deskhand_runner.teams.roster import who
from deskhand_sentences.coded import joined

_LOOKS_BACK = 20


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
        report=joined(headline(writes, expected=expected), unsigned(row.report), *sections, by="\n\n"),
        words=unsigned(row.report),
        files=report_files(session, [part.id for part, _ in parts]),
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


def view_board(session: Session, run_id: str) -> Board:
    run = get(session, TeamRunRow, run_id)
    return Board(
        seats=sorted(participants_of(session, run), key=lambda participant: not participant.is_lead),
        tasks=[row.task for row in tasks_of(session, run_id)],
        checks=[row.check for row in checks.active(session, run_id)],
        messages_sent=run.messages_sent,
        deadline_at=run.deadline_at,
    )


def participants_of(session: Session, run: TeamRunRow) -> Iterator[Seat]:
    """Those who took part. While the run goes on, also those who have had no mail yet."""
    parts = parts_of(session, run.id)
    waiting = select(MessageRow.recipient_id, func.count()).filter_by(run_id=run.id, delivered_at=None)
    unread = dict(session.exec(waiting.group_by(col(MessageRow.recipient_id))).all())
    for part in parts:
        member = Who(id=part.member_id or "", name=part.member or "")
        state: SeatState = "left" if run.ending is None and part.ended_at else state_of(part)
        seat = _seat(run, member, part.digital_human_id, state, unread.get(member.id, 0))
        seat.run_id, seat.usage = part.id, part.usage
        seat.doing = (not part.ended_at and part.reason) or doing(session, part)
        yield seat
    yield from (deleted.participant for deleted in deleted_parts_of(session, run.id))
    present = {part.member_id for part in parts} | ({run.lead_id} if run.conversation_id else set())
    for participant in participants.all_in(session, run.id):
        present.add(participant.member_id)
        member = Who(id=participant.member_id, name=participant.member)
        state = participant.state if run.ending is None else "idle"
        yield _seat(run, member, None, state, unread.get(member.id, 0))
    for absent in roster_of(session, run.team_id).members if run.ending is None else []:
        if absent.id not in present:
            yield _seat(run, who(absent), absent.digital_human_id, "idle", 0)


def deleted_parts_of(session: Session, team_run_id: str) -> Sequence[DeletedPartRow]:
    rows = select(DeletedPartRow).where(DeletedPartRow.run_id == team_run_id)
    return session.exec(rows.order_by(col(DeletedPartRow.id))).all()


def keep_deleted_parts(session: Session, digital_human_id: str) -> None:
    """Erasing a Digital Human erases its runs, but must not change what its teams' runs say was done."""
    parts = select(RunRow, TeamRunRow).join(TeamRunRow).where(col(RunRow.digital_human_id) == digital_human_id)
    for part, run in session.exec(parts).all():
        seat = _seat(run, Who(id=part.member_id or "", name=part.member or ""), digital_human_id, "left", 0)
        seat.usage = part.usage
        writes = ledger.writes_of(session, part.id)
        account = account_of(part, writes)
        session.add(DeletedPartRow(id=part.id, run_id=run.id, participant=seat, writes=writes, account=account))


def _seat(run: TeamRunRow, member: Who, digital_human_id: str | None, state: SeatState, unread: int) -> Seat:
    return Seat(
        member=member,
        digital_human_id=digital_human_id,
        is_lead=member.id == run.lead_id,
        run_id=None,
        state=state,
        doing="",
        unread=unread,
        usage=Usage(),
    )


def state_of(part: RunRow) -> SeatState:
    if part.status == Status.WAITING and not part.needs_mail:
        return "waiting"
    return "queued" if part.status == Status.QUEUED else "working" if part.status == Status.RUNNING else "idle"


def doing(session: Session, part: RunRow) -> str:
    """Its latest call or words in this turn."""
    latest = select(col(EventRow.event)).where(EventRow.run_id == part.id).order_by(col(EventRow.id).desc())
    done = 0
    for event in session.exec(latest.limit(_LOOKS_BACK)):
        match event:
            case Returned():
                done += 1
            case Decided(calls=[]):
                return event.text[:300]
            case Decided(calls=calls):
                call = calls[min(done, len(calls) - 1)]
                return sentence_for_a_call(call.tool, call.args)
            case Received():
                break
    return ""
