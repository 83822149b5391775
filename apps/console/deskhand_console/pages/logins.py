"""Open to log in: the live view, and what can be done with a saved login."""

from urllib.parse import urlencode

from starlette.responses import JSONResponse, Response

from deskhand_console.formats import fingerprint
from deskhand_console.language import _
from deskhand_console.pages.lessons import proposed_for
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.client import ServiceError, segment
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.logins import Credentials, Login, SignInNeeds
from deskhand_sentences.catalogue import Say

page = Pages("/digital-humans/{id}")


async def login_of(visit: Visit, id: str) -> Login | None:
    """None while the browser service does not answer, which is no reason to show no page."""
    try:
        return await visit.api.login(id)
    except ServiceError:
        return None


@page("GET", "/settings/login", is_live=True)
async def login_page(visit: Visit, id: str) -> Response:
    it, others = await visit.digital_human(id), [it for it in await visit.api.names(visit.locale) if it.id != id]
    return await visit.show("digital_human/settings/login.html", it=it, login=await login_of(visit, id), others=others)


@page("POST", "/login/views")
async def open_view(visit: Visit, id: str) -> Response:
    view = await visit.api.open_live_view(id, address_in(visit), demonstration=bool(visit.value("demonstration")))
    query = {name: visit.text(name) for name in ("question", "demonstration") if visit.value(name)}
    query |= {"next": visit.here} if visit.is_setting_up else {}
    asked = f"?{urlencode(query)}" if query else ""
    return visit.done(to=f"/digital-humans/{segment(id)}/login/views/{view.id}{asked}")


@page("GET", "/login/views/{view_id}")
async def view_page(visit: Visit, id: str, view_id: str) -> Response:
    return await visit.show("live/sign_in.html", it=await visit.digital_human(id), view_id=segment(view_id))


@page("POST", "/login/views/{view_id}/ticket")
async def ticket(visit: Visit, id: str, view_id: str) -> Response:
    return JSONResponse({"url": (await visit.api.live_view_ticket(id, view_id)).url})


@page("POST", "/login/views/{view_id}/finish")
async def finish(visit: Visit, id: str, view_id: str) -> Response:
    remember, anyway = bool(visit.value("remember")), bool(visit.value("anyway"))
    try:
        login = await visit.api.finish_live_view(id, view_id, visit.value("question"), remember=remember, anyway=anyway)
    except ServiceError as refusal:
        if str(refusal) != Say.STILL_SIGNED_OUT():
            raise
        return await visit.outcome("looks_signed_out.html", why=Say.STILL_SIGNED_OUT(), action=visit.request.url.path)
    said = _("The login is saved.")
    if remember and not login.credentials:
        said = _("The login is saved. Deskhand saw no password to remember: you can enter it under Settings.")
    if visit.value("demonstration"):
        has_learned = await proposed_for(visit, id) or (await visit.digital_human(id)).draft_policy
        said = _("Here is what Deskhand has learned.") if has_learned else _("Deskhand learned nothing new from that.")
    return visit.done(said, to=_way_back(visit, id))


@page("POST", "/login/views/{view_id}/cancel")
async def cancel(visit: Visit, id: str, view_id: str) -> Response:
    await visit.api.cancel_live_view(id, view_id)
    return visit.done(to=_way_back(visit, id))


@page("POST", "/login/confirm")
async def confirm(visit: Visit, id: str) -> Response:
    login, ticked = await visit.api.login(id), visit.values("needs")
    known = login.confirmed.plus(login.to_confirm)
    origins = [origin for origin in known.origins if origin in ticked]
    requests = [read for read in known.requests if fingerprint(read.model_dump()) in ticked]
    await visit.api.confirm_sign_in(id, SignInNeeds(origins=origins, requests=requests))
    return visit.done(_("Saved."))


@page("POST", "/login/credentials")
async def save_credentials(visit: Visit, id: str) -> Response:
    given = {"username": visit.value("username"), "password": visit.text("password"), "totp": visit.value("totp")}
    await visit.api.save_credentials(id, Credentials.model_validate(given | {"url": address_in(visit)}))
    return visit.done(_("Saved. It signs in by itself when it needs to."))


@page("POST", "/login/credentials/forget")
async def forget_credentials(visit: Visit, id: str) -> Response:
    await visit.api.forget_credentials(id, visit.value("url"))
    return visit.done(_("The password is forgotten."))


@page("POST", "/login/share")
async def share(visit: Visit, id: str) -> Response:
    await visit.api.change(id, DigitalHumanChange(login_profile=visit.value("login_profile")))
    return visit.done(_("Saved."))


@page("POST", "/login/forget")
async def forget(visit: Visit, id: str) -> Response:
    await visit.api.forget_login(id)
    return visit.done(_("The login is forgotten."))


def _way_back(visit: Visit, id: str) -> str:
    return visit.way_back or f"/digital-humans/{id}"


def address_in(visit: Visit) -> str | None:
    url = visit.value("url")
    return f"https://{url}" if url and "://" not in url else url
