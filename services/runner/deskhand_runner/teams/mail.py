"""A member's inbox, and how its mail reads."""

from datetime import datetime

from sqlmodel import Session, col, func, or_, select
from sqlmodel.sql.expression import SelectOfScalar

from deskhand_contracts.boards import Message, Who
from deskhand_runner.tables import MessageRow

MAX_CHARACTERS = 20_000
# More than this waits for the next turn, so that no mail is cut to fit a model's context.
MOST_BYTES_A_TURN = 24_000
MOST_MESSAGES_A_TURN = 100

_HEADINGS = {
    "start": "From Deskhand",
    "notice": "From Deskhand",
    "owner": "From the owner",
    "check": "A periodic check, set by your teammate {}",
    "message": "From your teammate {}",
    "task": "From your teammate {}",
    "question": "A question from your teammate {}. Answer it with team_send, or pass it on to the owner",
}


def unread(team_run_id: str, member_id: str | None) -> SelectOfScalar[MessageRow]:
    return select(MessageRow).where(
        MessageRow.run_id == team_run_id, MessageRow.recipient_id == member_id, col(MessageRow.delivered_at).is_(None)
    )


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


def reply_to_the_owner(team_run_id: str, sender: Who, text: str, now: datetime) -> MessageRow:
    return MessageRow(
        run_id=team_run_id, at=now, kind="reply", sender_id=sender.id, sender=sender.name, text=text, delivered_at=now
    )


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
