"""Questions: a run waits on one until it is answered or expires."""

from sqlmodel import Session, func, or_, select

from deskhand_contracts.common import Page
from deskhand_contracts.events import Answered, Asked
from deskhand_contracts.runs import Answer, Choice, Question, QuestionFilter, Wait
from deskhand_runner.api.paging import page_of
from deskhand_runner.db import idempotency
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import QuestionRow
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.record import Recorder
from deskhand_runner.runs.service import Runs
from deskhand_sentences.catalogue import Say
from deskhand_service.app import API
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.routes import Routes

route = Routes(f"{API}/questions", "Questions")


@route("GET", "")
async def list_questions(context: Context, query: QuestionFilter, tied_to: str | None) -> Page[Question]:
    """With `status=open`, those that wait for an answer."""
    rows = select(QuestionRow)
    if query.status:
        rows = rows.where(QuestionRow.status == query.status)
    if query.run_id:
        rows = rows.where(or_(QuestionRow.run_id == query.run_id, QuestionRow.team_run_id == query.run_id))
    if query.digital_human_id:
        rows = rows.where(QuestionRow.digital_human_id == query.digital_human_id)
    if query.team_id:
        rows = rows.where(QuestionRow.team_id == query.team_id)
    if tied_to:  # A member's question is its team's.
        rows = rows.where(func.coalesce(QuestionRow.team_id, QuestionRow.digital_human_id) == tied_to)
    return await page_of(context, rows, QuestionRow.id, query, lambda _, row: _view(row))


@route("GET", "/{id}")
async def get_question(context: Context, id: str) -> Question:
    return _view(await context.db.read(get, QuestionRow, id))


@route("POST", "/{id}/answer", scope="answer")
async def answer_question(
    context: Context, runs: Runs, id: str, body: Answer, query: Wait, idempotency_key: str | None
) -> Question:
    """Resumes the run that asked. The first answer is final."""

    def answer_once(session: Session) -> QuestionRow:
        recorder = runs.lock(session, get(session, QuestionRow, id).run_id)
        question = get(session, QuestionRow, id, lock=True)
        request = body.model_dump_json()
        idempotency.once(session, id, idempotency_key, request, recorder.now, lambda: answer(recorder, question, body))
        return question

    question = await context.db.write(answer_once)
    await runs.watch.hold(question.team_run_id or question.run_id, query)
    return _view(question)


def answer(recorder: Recorder, question: QuestionRow, given: Answer) -> str:
    if question.status != "open":
        raise Conflict(f"This question is {question.status} already.")
    if question.expires_at and question.expires_at <= recorder.now:
        raise Conflict(Say.ANSWER_CAME_LATE())
    question.status, question.answer = "answered", checked_answer(question.asked, given)
    recorder.record("owner", Answered(key=question.asked.key, answer=question.answer))
    return question.id


def checked_answer(asked: Asked, given: Answer) -> Answer:
    if given.answers and len(given.answers) != len(asked.parts):
        raise Invalid(f"This question has {len(asked.parts)} parts: give as many 'answers', or one 'text'.")
    answers = [
        Choice(choice=_among(part.choices, one.choice), text=one.text)
        for part, one in zip(asked.parts, given.answers, strict=False)
    ]
    typed = next((choice for choice in asked.choices if choice.casefold() == (given.text or "").casefold()), None)
    return Answer(choice=_among(asked.choices, given.choice) or typed, text=given.text, answers=answers)


def _among(choices: list[str], choice: str | None) -> str | None:
    if not choice or not choices or choice in choices:
        return choice
    for offered in choices:
        if offered.strip().casefold() == choice.casefold():
            return offered
    raise Invalid(f"'{choice}' is not one of the choices: {', '.join(choices)}. Give other words as 'text'.")


def _view(row: QuestionRow) -> Question:
    fields = {name: getattr(row, name) for name in QuestionRow.model_fields}
    return Question(**dict(row.asked) | fields | {"run_id": row.team_run_id or row.run_id})
