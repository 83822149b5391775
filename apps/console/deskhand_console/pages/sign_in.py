"""Signing in and out, and what a visitor may choose before that."""

from contextlib import suppress
from datetime import timedelta

from starlette.responses import Response

from deskhand_console import cookies
from deskhand_console.language import _
from deskhand_console.routing import Page, Pages
from deskhand_console.visit import Visit, local_path
from deskhand_contracts.client import ServiceError
from deskhand_service.errors import NotFound

page = Pages()


@page("GET", "/sign-in", is_open=True)
async def sign_in_page(visit: Visit) -> Response:
    code, wanted = visit.query("code") or "", local_path(visit.query("next"))
    # Only a link's code works here. A token in an address would stay good in every history and log.
    if code.startswith("dhl_") and visit.request.method == "GET":
        try:
            return await _enter(visit, code, wanted)
        except ServiceError as refusal:
            if not visit.me:
                return await visit.show("sign_in.html", refusal.problem.status, why=str(refusal), next=wanted)
    return visit.done(to=wanted) if visit.me else await visit.show("sign_in.html", why=None, next=wanted)


@page("GET", "/pair", is_open=True)
async def pair_page(visit: Visit) -> Response:
    """It takes a click, since a camera or a chat app may fetch the link for a preview."""
    return await visit.show("pair.html", code=visit.query("code") or "")


@page("POST", "/sign-in", is_open=True, max_form_bytes=1 << 20)
async def sign_in(visit: Visit) -> Response:
    return await _enter(visit, visit.text("credential"), local_path(visit.text("next")))


@page("POST", "/sign-out")
async def sign_out(visit: Visit) -> Response:
    await visit.auth.sign_out()
    response = visit.done(to="/sign-in")
    cookies.write(visit.request, response, cookies.SESSION, "", timedelta())
    return response


@page("POST", "/preferences", is_open=True, max_form_bytes=1 << 20)
async def prefer(visit: Visit) -> Response:
    response = visit.done(to=local_path(visit.text("next")))
    for name in (cookies.LANGUAGE, cookies.THEME):
        if name in visit.form:
            cookies.write(visit.request, response, name, visit.text(name)[:20], timedelta(days=365))
    return response


async def _enter(visit: Visit, credential: str, wanted: str) -> Response:
    session = await visit.auth.sign_in(credential)
    if visit.me:
        with suppress(ServiceError):
            await visit.auth.sign_out()
    response = visit.done(to=wanted)
    lasts = (session.expires_at or visit.now) - session.created_at
    cookies.write(visit.request, response, cookies.SESSION, session.token, lasts)
    return response


async def _not_found(_visit: Visit) -> Response:
    raise NotFound(_("There is no page at this address."))


NOT_FOUND = Page("GET", "", _not_found, is_open=True)
