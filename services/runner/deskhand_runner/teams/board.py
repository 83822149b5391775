"""What each member of a run is doing, and the run's tasks and checks."""

from collections.abc import Iterator
from typing import Any

from sqlmodel import Session, col, func, select

from deskhand_contracts.boards import Board, Seat, Who
from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Decided, Received, Returned
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.rows import get
from deskhand_runner.tables import EventRow, MessageRow, RunRow, TeamRunRow
from deskhand_runner.teams import checks
from deskhand_runner.teams.roster import who
from deskhand_runner.teams.store import deleted_parts_of, parts_of, roster_of, tasks_of

_LOOKS_BACK = 20


def view_board(session: Session, run_id: str) -> Board:
    run = get(session, TeamRunRow, run_id)
    return Board(
        seats=list(seats_of(session, run)),
        tasks=tasks_of(session, run_id),
        checks=[row.check for row in checks.active(session, run_id)],
        messages_sent=run.messages_sent,
        deadline_at=run.deadline_at,
    )


def seats_of(session: Session, run: TeamRunRow) -> Iterator[Seat]:
    """Those who took part, the lead first. While the run goes on, also those who have had no mail yet."""
    roster, parts = roster_of(session, run.team_id), parts_of(session, run.id)
    waiting = select(MessageRow.recipient_id, func.count()).group_by(col(MessageRow.recipient_id))
    unread = dict(
        session.exec(waiting.where(MessageRow.run_id == run.id, col(MessageRow.delivered_at).is_(None))).all()
    )
    for part in parts:
        member = Who(id=part.member_id or "", name=part.member or "")
        yield Seat(
            member=member,
            digital_human_id=part.digital_human_id,
            is_lead=member.id == run.lead_id,
            run_id=part.id,
            state="left" if run.ending is None and part.ended_at else _state(part),
            doing=(not part.ended_at and part.reason) or doing(session, part),
            unread=unread.get(member.id, 0),
            usage=part.usage,
        )
    yield from (deleted.seat for deleted in deleted_parts_of(session, run.id))
    for absent in roster.members if run.ending is None else []:
        is_replaced = run.conversation_id and absent is roster.lead
        if not is_replaced and all(part.member_id != absent.id for part in parts):
            yield Seat(
                member=who(absent),
                digital_human_id=absent.digital_human_id,
                is_lead=False,
                run_id=None,
                state="idle",
                doing="",
                unread=0,
                usage=Usage(),
            )


def _state(part: RunRow) -> Any:
    if part.status == Status.WAITING and not part.needs_mail:
        return "waiting"
    return {Status.QUEUED: "queued", Status.RUNNING: "working"}.get(Status(part.status), "idle")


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
                return f"{call.tool} {compact_json(call.args)}"[:300]
            case Received():
                break
    return ""
