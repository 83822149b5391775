"""A Digital Human's version: updating it from its store, and going back."""

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_console.wording import says, translated
from deskhand_contracts.client import ServiceError
from deskhand_sentences.catalogue import Say

page = Pages("/digital-humans/{id}")


@page("GET", "/update")
async def update_page(visit: Visit, id: str) -> Response:
    update, problem = None, None
    if (await visit.digital_human(id)).package.provenance:
        try:
            update = await visit.api.offered_update(id)
        except ServiceError as error:
            problem = str(error)  # Going back must work while the store is down.
    return await visit.show(
        "digital_human/update.html", it=await visit.digital_human(id), update=update, problem=problem
    )


@page("POST", "/update")
async def update(visit: Visit, id: str) -> Response:
    try:
        await visit.api.update_from_store(id, visit.value("consent"))
    except ServiceError as refusal:
        if not says(refusal.problem.detail, Say.CONSENT_IS_FOR_ANOTHER):
            raise
        return visit.done(translated(refusal.problem.detail))  # The page then shows what the store has now.
    return visit.done(_("Updated. Its settings, memory and login are kept."))


@page("POST", "/rollback")
async def roll_back(visit: Visit, id: str) -> Response:
    it = await visit.api.roll_back(id)
    return visit.done(_("It is back at version {version}.", version=it.package.version))
