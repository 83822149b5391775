"""A member's inbox, and how its mail reads."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlmodel import Session, col, func, or_, select
from sqlmodel.sql.expression import SelectOfScalar

from deskhand_contracts.boards import Message, MessageKind, Who
from deskhand_runner.db.tables import MessageRow

MAX_CHARACTERS = 20_000
# More than this waits for the next turn, so that no mail is cut to fit a model's context.
MOST_BYTES_A_TURN = 24_000
MOST_MESSAGES_A_TURN = 100

_HEADINGS = {
    "start": "From Deskhand",
    "notice": "From Deskhand",
    "owner": "From the owner",
    "host": "From the team's owner on another computer, who is not your owner",
    "check": "A periodic check, set by your teammate {}",
    "message": "From your teammate {}",
    "task": "From your teammate {}",
    "question": "A question from your teammate {}. Answer it with team_send, or pass it on to the owner",
}


class Sender(NamedTuple):
    id: str | None = None
    name: str | None = None
    chain: int = 0
    """That of the mail which began its turn."""
    through: Sequence[str] = ()
    """As its part has it."""


NO_MEMBER = Sender()


def unread(team_run_id: str, member_id: str | None) -> SelectOfScalar[MessageRow]:
    return select(MessageRow).filter_by(run_id=team_run_id, recipient_id=member_id, delivered_at=None)


def take(session: Session, team_run_id: str, member_id: str | None, now: datetime) -> list[MessageRow]:
    """The mail for one turn, the oldest first."""
    taken: list[MessageRow] = []
    room = MOST_BYTES_A_TURN
    for row in session.exec(unread(team_run_id, member_id).order_by(col(MessageRow.id)).limit(MOST_MESSAGES_A_TURN)):
        if (room := room - len(row.text.encode())) < 0 and taken:
            break
        row.delivered_at = now
        taken.append(row)
    return taken


def written(run_id: str, now: datetime, kind: MessageKind, sender: Sender, to: Who | None, text: str) -> MessageRow:
    """With nobody to go to, it is for the owner."""
    row = MessageRow(run_id=run_id, at=now, kind=kind, text=text, chain=sender.chain, through=[*sender.through])
    row.sender_id, row.sender = sender.id, sender.name
    row.recipient_id, row.recipient, row.delivered_at = (to.id, to.name, None) if to else (None, None, now)
    return row


def chain_after(taken: Sequence[MessageRow], lead_id: str) -> int:
    """That of a turn which begins with this mail."""
    has_stepped_in = any(row.kind == "owner" or (row.sender_id == lead_id and not row.check_id) for row in taken)
    return 0 if has_stepped_in else max(row.chain for row in taken)


def as_read(row: MessageRow, now: datetime) -> str:
    """In the time zone of `now`."""
    text = row.text if row.kind == "owner" else quoted(row.text)
    return under_heading(row.at.astimezone(now.tzinfo), _HEADINGS[row.kind].format(row.sender), text)


def under_heading(at: datetime, heading: str, text: str) -> str:
    return f"[{at:%Y-%m-%d %H:%M}] {heading}:\n{text}"


def quoted(text: str) -> str:
    """Some servers join messages into one, in which a heading of the sender's own making would pass for ours."""
    return "\n".join(f"> {line}" for line in text.splitlines())


def owes_the_lead(session: Session, team_run_id: str, member_id: str | None, lead_id: str) -> bool:
    """Whether it has read a brief, and has not written to the lead since."""
    newest = select(func.max(MessageRow.id)).where(MessageRow.run_id == team_run_id)
    read = newest.where(MessageRow.recipient_id == member_id, col(MessageRow.delivered_at).is_not(None))
    brief = session.exec(read.where(or_(MessageRow.sender_id == lead_id, MessageRow.kind == "start"))).one()
    answer = session.exec(newest.where(MessageRow.sender_id == member_id, MessageRow.recipient_id == lead_id)).one()
    return (brief or 0) > (answer or 0)


def view(row: MessageRow) -> Message:
    return Message(
        id=str(row.id),
        at=row.at,
        kind=row.kind,
        sender=Who(id=row.sender_id, name=row.sender or "") if row.sender_id else None,
        recipient=Who(id=row.recipient_id, name=row.recipient or "") if row.recipient_id else None,
        text=row.text,
        delivered_at=row.delivered_at,
    )
