"""The API for the search provider."""

import httpx
from sqlmodel import Session, col, delete

from deskhand_contracts.common import Diagnosis
from deskhand_contracts.permissions import SearchChoice, SearchProvider
from deskhand_runner.db.tables import PreferenceRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.web_search import PREFERENCE, chosen, search
from deskhand_service.app import API
from deskhand_service.errors import Invalid
from deskhand_service.routes import Routes

route = Routes(f"{API}/search-provider", "Server")


@route("GET", "")
async def get_search_provider(context: Context) -> SearchProvider:
    return _shown(await context.db.read(chosen, context.vault))


@route("PUT", "")
async def set_search_provider(context: Context, body: SearchChoice) -> SearchProvider:
    """An address is shown without its user and password, so sending it back as it was shown keeps them."""

    def store(session: Session) -> None:
        before = _shown(chosen(session, context.vault))
        is_as_shown = body.provider == before.provider == "searxng" and body.url == before.url
        if not is_as_shown:
            session.merge(PreferenceRow(name=PREFERENCE, sealed_value=context.vault.seal(body.model_dump_json())))

    await context.db.write(store)
    return _shown(body)


@route("DELETE", "")
async def clear_search_provider(context: Context) -> None:
    await context.db.write(lambda s: s.exec(delete(PreferenceRow).where(col(PreferenceRow.name) == PREFERENCE)))


@route("POST", "/test")
async def test_search_provider(context: Context) -> Diagnosis:
    """Makes one search."""
    try:
        found = await search(context.settings, await context.db.read(chosen, context.vault), "weather", 1)
    except Invalid as error:
        return Diagnosis(subject="search", ok=False, detail=str(error))
    detail = "It works." if found else "It answers, and finds nothing."
    return Diagnosis(subject="search", ok=bool(found), detail=detail)


def _shown(choice: SearchChoice | None) -> SearchProvider:
    url = str(httpx.URL(choice.url).copy_with(userinfo=b"")) if choice and choice.url else None
    return SearchProvider(provider=choice.provider if choice else None, url=url)
