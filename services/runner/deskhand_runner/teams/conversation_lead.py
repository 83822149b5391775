"""In a temporary collaboration a conversation takes the lead's place, so mail for the lead begins one of its turns."""

from datetime import datetime

from sqlmodel import Session

from deskhand_contracts.events import Actor
from deskhand_contracts.runs import Trigger
from deskhand_runner.db.queries import lock_conversation, unfinished_turns
from deskhand_runner.db.tables import ConversationMessageRow, DigitalHumanRow, RunRow
from deskhand_runner.runs.starting import queue_run


def post(session: Session, now: datetime, conversation_id: str, member: str | None, text: str) -> None:
    """All that comes while a turn is going is read in one later turn."""
    _, speaker = lock_conversation(session, conversation_id)
    turn = next((turn for turn in unfinished_turns(session, conversation_id) if turn.needs_mail), None)
    turn = turn or queue_turn(session, now, speaker, conversation_id, "runtime", Trigger(type="mail"))
    row = ConversationMessageRow(conversation_id=conversation_id, at=now, author="member" if member else "deskhand")
    row.name, row.text, row.run_id = member, text, turn.id
    session.add(row)


def queue_turn(
    session: Session, now: datetime, speaker: DigitalHumanRow, conversation_id: str, actor: Actor, trigger: Trigger
) -> RunRow:
    kind = "assistant" if speaker.conversation_id else "conversation"
    turn = queue_run(session, now, speaker, actor, trigger, kind).run
    turn.conversation_id, turn.needs_mail = conversation_id, True
    return turn
