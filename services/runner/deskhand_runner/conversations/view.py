"""A conversation and its messages as the API shows them."""

from typing import Any

from sqlmodel import Session

from deskhand_contracts.conversations import Collaboration, Conversation, ConversationMessage
from deskhand_contracts.runs import Status
from deskhand_runner.db.queries import unfinished_turns
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationMessageRow, ConversationRow, DigitalHumanRow, RunRow, TeamRow
from deskhand_runner.runs.view import view_run
from deskhand_runner.teams.queries import is_idle, latest_collaboration
from deskhand_runner.teams.run_view import doing


def view_conversation(session: Session, id: str) -> Conversation:
    row, turns = get(session, ConversationRow, id), unfinished_turns(session, id)
    speaker = get(session, DigitalHumanRow, row.speaker_id)
    return Conversation(
        id=id,
        title=row.name,
        workspace_id=speaker.workspace_id,
        operate=row.operate,
        digital_human_id=None if speaker.conversation_id else speaker.id,
        about_run_id=row.about_run_id,
        speaker_id=speaker.id,
        speaker=speaker.name,
        state="idle" if not turns else "waiting" if turns[0].status == Status.WAITING else "running",
        collaboration=_collaboration(session, id),
        created_at=row.created_at,
    )


def view_message(session: Session, row: ConversationMessageRow) -> ConversationMessage:
    shown = ConversationMessage(
        id=str(row.id), **{name: getattr(row, name) for name in ("at", "author", "name", "text", "run_id", "recording")}
    )
    if row.author == "assistant":
        turn = get(session, RunRow, row.run_id or "")
        shown.run = view_run(session, turn)
        shown.text = "\n\n".join(filter(None, [shown.run.words, turn.draft]))
        shown.doing = doing(session, turn) if turn.status == Status.RUNNING and not turn.draft else ""
    elif row.run_id and (turn := get(session, RunRow, row.run_id)).needs_mail:
        shown.state = "dropped" if turn.ended_at else "queued"
    return shown


def _collaboration(session: Session, conversation_id: str) -> Collaboration | None:
    if (run := latest_collaboration(session, conversation_id)) is None:
        return None
    team = get(session, TeamRow, run.team_id)
    state: Any = "waiting" if run.status == Status.WAITING else "idle" if is_idle(session, run.id) else "working"
    return Collaboration(
        team_id=team.id, run_id=run.id, name=team.name, state="ended" if run.ending else state, is_kept=team.is_kept
    )
