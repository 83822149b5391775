"""When the owner is told, and in what words."""

from datetime import datetime

from sqlmodel import Session

from deskhand_contracts.events import Notified
from deskhand_contracts.notifications import Audience
from deskhand_contracts.runs import STOPPED_BY_THE_OWNER, Run, Status
from deskhand_contracts.writes import Mode
from deskhand_runner.db.tables import DigitalHumanRow, QuestionRow, RunRow, TeamRow
from deskhand_runner.platform.notifications.outbox import Note, audience_of, everyone_of, notify

_ASKS = {
    "decider": "has a question",
    "login": "needs you to sign in",
    "approval": "needs your approval",
    "doubt": "needs you to check a write",
}


def run_ended(session: Session, now: datetime, who: DigitalHumanRow | TeamRow, run: Run) -> None:
    if run.status == Status.SKIPPED or run.reason == STOPPED_BY_THE_OWNER:
        return
    title = f"{who.name} {'finished' if run.status == Status.SUCCEEDED else run.status}"
    title += " (rehearsal)" * (run.mode == Mode.REHEARSE)
    text = run.report if not run.reason or run.reason in run.report else f"{run.reason}\n\n{run.report}".strip()
    audience = audience_of(who) if isinstance(who, DigitalHumanRow) else Audience()
    notify(session, now, Note("result", who.id, title, text, f"/runs/{run.id}"), audience)


def asked(session: Session, who: DigitalHumanRow, question: QuestionRow) -> None:
    """The link leads to a page, where answering takes a sign-in and a click. A chat app's preview answers nothing."""
    title, asked = f"{question.member or who.name} {_ASKS[question.asked.kind]}", question.asked
    text = "\n".join([asked.text, *(f"- {choice}" for choice in asked.choices)])
    note = Note("question", question.team_id or who.id, title, text, f"/questions/{question.id}")
    notify(session, question.asked_at, note, everyone_of(who))


def sent_by_a_run(session: Session, now: datetime, who: DigitalHumanRow, run: RunRow, sent: Notified) -> None:
    title = ": ".join(filter(None, [who.name + " (rehearsal)" * (run.mode == Mode.REHEARSE), sent.title]))
    audience = Audience(system=False, channels=[sent.channel]) if sent.channel else Audience()
    notify(session, now, Note("message", who.id, title, sent.text, f"/runs/{run.id}"), audience)


def alert(session: Session, now: datetime, who: DigitalHumanRow | TeamRow, what: str, text: str, tab: str = "") -> str:
    is_team = isinstance(who, TeamRow)
    note = Note(
        "alert", who.id, f"{who.name} {what}", text, f"/{'teams' if is_team else 'digital-humans'}/{who.id}{tab}"
    )
    return notify(session, now, note, Audience() if isinstance(who, TeamRow) else everyone_of(who)) or ""
