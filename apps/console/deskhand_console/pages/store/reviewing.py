"""The reviewer's queue, and one submission."""

from starlette.responses import Response

from deskhand_console.downloads import as_text, download
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.publishing import Approval, Rejection, Removal, SubmissionFilter

MAX_SHOWN_BYTES = 500_000

page = Pages("/stores/review")


@page("GET", is_live=True)
async def queue(visit: Visit) -> Response:
    return await visit.show(
        "store/queue.html",
        waiting=await visit.api.submissions(SubmissionFilter(status="pending", limit=500)),
        latest=await visit.api.submissions(SubmissionFilter(after=visit.query("after"))),
    )


@page("GET", "/{id}")
async def submission(visit: Visit, id: str) -> Response:
    return await visit.show("store/submission.html", it=await visit.api.submission(id))


@page("GET", "/{id}/file")
async def file(visit: Visit, id: str) -> Response:
    path = visit.query("path") or ""
    name, data = await visit.api.submitted_file(id, path)
    if len(data) > MAX_SHOWN_BYTES or (text := as_text(data)) is None:
        return download(name, data)
    return await visit.show("store/file.html", id=id, path=path, text=text)


@page("POST", "/{id}/decide")
async def decide(visit: Visit, id: str) -> Response:
    if visit.text("decision") == "approve":
        await visit.api.approve(id, Approval(reason=visit.value("reason")))
        return visit.done(_("Approved."))
    await visit.api.reject(id, Rejection(reason=visit.text("reason")))
    return visit.done(_("Rejected. Its publisher can read why."))


@page("POST", "/{id}/take-down")
async def take_down(visit: Visit, id: str) -> Response:
    await visit.api.take_down(id, Removal(reason=visit.text("reason"), all_versions=bool(visit.value("all_versions"))))
    return visit.done(_("Taken down. Those who run it are warned."))
