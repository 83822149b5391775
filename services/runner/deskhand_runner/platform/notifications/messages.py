"""When the owner is told, and in what words."""

from datetime import datetime

from sqlmodel import Session

from deskhand_contracts.events import Notified
from deskhand_contracts.notifications import Audience
from deskhand_contracts.runs import STOPPED_BY_THE_OWNER, Run, Status
from deskhand_contracts.writes import Mode
from deskhand_runner.db.tables import DigitalHumanRow, QuestionRow, RunRow, TeamRow
from deskhand_runner.platform.notifications.outbox import Note, audience_of, everyone_of, notify
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import code_of, joined

_ENDS = {Status.FAILED: Say.TITLE_FAILED, Status.STOPPED: Say.TITLE_STOPPED}
_ASKS = {
    "decider": Say.TITLE_QUESTION,
    "login": Say.TITLE_SIGN_IN,
    "code": Say.TITLE_CODE,
    "approval": Say.TITLE_APPROVAL,
    "doubt": Say.TITLE_CHECK_A_WRITE,
}


def run_ended(session: Session, now: datetime, who: DigitalHumanRow | TeamRow, run: Run) -> None:
    has_written = any(it.is_done or it.state == "unknown" for it in run.writes)
    if (run.status == Status.SKIPPED and not has_written) or code_of(run.reason) == code_of(STOPPED_BY_THE_OWNER):
        return
    title = _marked(_ENDS.get(run.status, Say.TITLE_FINISHED)(name=who.name), run.mode)
    text = run.report if not run.reason or run.reason in run.report else joined(run.reason, run.report, by="\n\n")
    audience = audience_of(who) if isinstance(who, DigitalHumanRow) else Audience()
    if has_written or run.status == Status.FAILED or not audience.only_if_notable:
        notify(session, now, Note("result", who.id, title, text, f"/runs/{run.id}", run.files), audience)


def asked(session: Session, who: DigitalHumanRow, question: QuestionRow) -> None:
    """The link leads to a page, where answering takes a sign-in and a click. A chat app's preview answers nothing."""
    title, asked = _ASKS[question.asked.kind](name=question.member or who.name), question.asked
    text = joined(asked.text, *(f"- {choice}" for choice in asked.choices), by="\n")
    note = Note("question", question.team_id or who.id, title, text, f"/questions/{question.id}")
    notify(session, question.asked_at, note, everyone_of(who))


def sent_by_a_run(session: Session, now: datetime, who: DigitalHumanRow, run: RunRow, sent: Notified) -> None:
    title = joined(_marked(who.name, run.mode), sent.title, by=": ")
    audience = Audience(system=False, channels=[sent.channel]) if sent.channel else Audience()
    notify(session, now, Note("message", who.id, title, sent.text, f"/runs/{run.id}", sent.files), audience)


def alert(session: Session, now: datetime, who: DigitalHumanRow | TeamRow, title: Say, text: str, tab: str = "") -> str:
    folder, audience = ("teams", Audience()) if isinstance(who, TeamRow) else ("digital-humans", everyone_of(who))
    note = Note("alert", who.id, title(name=who.name), text, f"/{folder}/{who.id}{tab}")
    return notify(session, now, note, audience) or ""


def _marked(title: str, mode: str | None) -> str:
    return Say.TITLE_REHEARSAL(title=title) if mode == Mode.REHEARSE else title
