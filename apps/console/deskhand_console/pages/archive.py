"""The archive: what deleted Digital Humans and teams did, and erasing that."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_console.wording import says
from deskhand_contracts.archive import Archived
from deskhand_contracts.client import ServiceError
from deskhand_sentences.catalogue import Say

A_PAGE = 30

Found = TypeVar("Found")

page = Pages("/archive")


async def unless_archived(visit: Visit, find: Callable[[str], Awaitable[Found]], id: str) -> Found | Archived:
    try:
        return await find(id)
    except ServiceError as refusal:
        if not says(refusal.problem.detail, Say.IS_ARCHIVED):
            raise
    return await visit.api.archived(id)


@page("GET", is_live=True)
async def archive(visit: Visit) -> Response:
    return await visit.show("archive/list.html", archive=await visit.api.archive(A_PAGE, visit.query("after")))


@page("GET", "/{id}")
async def its_runs(visit: Visit, id: str) -> Response:
    it = await visit.api.archived(id)
    runs = await (visit.api.team_runs if it.kind == "team" else visit.api.runs)(id, A_PAGE, visit.query("after"))
    return await visit.show("archive/one.html", it=it, runs=runs, writes=None)


@page("GET", "/{id}/ledger")
async def its_ledger(visit: Visit, id: str) -> Response:
    it, writes = await visit.api.archived(id), await visit.api.page_of_ledger(id, visit.query("after"))
    return await visit.show("archive/one.html", it=it, runs=None, writes=writes)


@page("POST", "/{id}/erase")
async def erase(visit: Visit, id: str) -> Response:
    await visit.api.erase(id)
    return visit.done(_("Erased."), to="/archive")
