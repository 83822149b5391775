"""Questions and undecided items: one on a page to link to, or all in one form. Opening a page answers nothing."""

from collections import defaultdict

from starlette.responses import Response

from deskhand_console.formats import fingerprint, named
from deskhand_console.language import _, ngettext
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.runs import LEAVE_IT, Answer, Choice, Question
from deskhand_service.errors import Conflict, Invalid

SHOWN = 20
SHOWN_TOGETHER = 100

page = Pages()


async def askers_of(visit: Visit, questions: list[Question], most: int = SHOWN) -> dict[str, DigitalHuman]:
    """Of the oldest questions, which are the ones shown."""
    ids = () if visit.is_tied_to_a_team else {question.digital_human_id for question in questions[-most:]}
    return {id: await visit.digital_human(id) for id in ids}


@page("GET", "/questions/{id}", is_live=True)
async def question_page(visit: Visit, id: str) -> Response:
    question = await visit.api.question(id)
    it = (await askers_of(visit, [question])).get(question.digital_human_id)
    return await visit.show("question.html", question=question, it=it)


@page("POST", "/questions/{id}/answer")
async def answer(visit: Visit, id: str) -> Response:
    if (given := _answer_to(visit, await visit.api.question(id))) is None:
        raise Invalid(_("Choose an answer, or write one."))
    await visit.api.answer(id, given)
    return visit.done(_("Answered. The run goes on."))


@page("POST", "/digital-humans/{id}/decisions")
async def decide(visit: Visit, id: str) -> Response:
    item, choice = visit.text("item"), visit.text("choice")
    if any(it.id == item and fingerprint(it.title) != visit.text("seen") for it in await visit.api.undecided(id)):
        raise Conflict(_("It has changed since you opened this page. Reload it, and read it again."))
    await visit.api.decide(id, {item: choice})
    return visit.done("" if choice == LEAVE_IT else _("Decided. A run carries it out, under its mode and its limits."))


@page("GET", "/questions", is_live=True)
async def all_that_waits(visit: Visit) -> Response:
    questions = (await visit.api.open_questions())[-SHOWN_TOGETHER:]
    return await visit.show(
        "questions.html",
        questions=questions[::-1],
        askers=await askers_of(visit, questions, SHOWN_TOGETHER),
        undecided=[it for it in await visit.api.undecided() if not it.choice],
        names=dict(named(await visit.api.names(visit.locale))),
    )


@page("POST", "/questions")
async def answer_many(visit: Visit) -> Response:
    """What is left blank goes on waiting, and what has been answered elsewhere is passed over."""
    answers = {it.id: _answer_to(visit, it, f"{it.id}.") for it in await visit.api.open_questions()}
    given, decided = {id: it for id, it in answers.items() if it}, defaultdict[str, dict[str, str]](dict)
    for item in await visit.api.undecided():
        if choice := visit.value(f"{item.digital_human_id}.{fingerprint([item.id, item.title])}"):
            decided[item.digital_human_id][item.id] = choice
    if not (given or decided):
        raise Invalid(_("Choose an answer, or write one."))
    for id, it in given.items():
        await visit.api.answer(id, it)
    for id, choices in decided.items():
        await visit.api.decide(id, choices)
    count = len(given) + sum(map(len, decided.values()))
    return visit.done(ngettext("{count} answer is sent.", "{count} answers are sent.", count))


def _answer_to(visit: Visit, question: Question, prefix: str = "") -> Answer | None:
    parts = [
        Choice(choice=visit.value(f"{prefix}choice.{number}"), text=visit.value(f"{prefix}text.{number}"))
        for number in range(len(question.parts) if len(question.parts) > 1 else 0)
    ]
    choice, text = visit.value(f"{prefix}choice"), visit.value(f"{prefix}text")
    return Answer(choice=choice, text=text, answers=parts) if choice or text or any(map(str, parts)) else None
