"""A question has a page of its own, to link to. Opening it answers nothing."""

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.runs import Answer, Choice, Question
from deskhand_service.errors import Invalid

SHOWN = 20

page = Pages("/questions/{id}")


async def askers_of(visit: Visit, questions: list[Question]) -> dict[str, DigitalHuman]:
    """Of the oldest questions, which are the ones shown."""
    ids = () if visit.is_tied_to_a_team else {question.digital_human_id for question in questions[-SHOWN:]}
    return {id: await visit.digital_human(id) for id in ids}


@page("GET", is_live=True)
async def question_page(visit: Visit, id: str) -> Response:
    question = await visit.api.question(id)
    it = (await askers_of(visit, [question])).get(question.digital_human_id)
    return await visit.show("question.html", question=question, it=it)


@page("POST", "/answer")
async def answer(visit: Visit, id: str) -> Response:
    await visit.api.answer(id, _answer_to(visit, await visit.api.question(id)))
    return visit.done(_("Answered. The run goes on."))


def _answer_to(visit: Visit, question: Question) -> Answer:
    parts = [
        Choice(choice=visit.value(f"choice.{number}"), text=visit.value(f"text.{number}"))
        for number in range(len(question.parts) if len(question.parts) > 1 else 0)
    ]
    choice, text = visit.value("choice"), visit.value("text")
    if not (choice or text or any(map(str, parts))):
        raise Invalid(_("Choose an answer, or write one."))
    return Answer(choice=choice, text=text, answers=parts)
