"""SearXNG and Brave."""

import html
from typing import Any

import httpx
import nh3
from pydantic import JsonValue
from sqlmodel import Session

from deskhand_contracts.common import well_formed
from deskhand_contracts.permissions import SearchChoice
from deskhand_runner.db.tables import PreferenceRow
from deskhand_service.encryption import Vault
from deskhand_service.errors import Invalid
from deskhand_service.settings import Settings
from deskhand_service.web import FETCH_SECONDS, transport_to

PREFERENCE = "search_provider"
NONE_IS_SET = (
    "No search provider is set. The owner can set one in the console's settings, or with `deskhand search-provider`."
)

_BRAVE = "https://api.search.brave.com"


def chosen(session: Session, vault: Vault) -> SearchChoice | None:
    row = session.get(PreferenceRow, PREFERENCE)
    return SearchChoice.model_validate_json(vault.open(row.sealed_value)) if row else None


async def search(settings: Settings, choice: SearchChoice | None, query: str, most: int) -> JsonValue:
    """Raises Invalid, with the cause."""
    if choice is None:
        raise Invalid(NONE_IS_SET)
    base, is_brave = (choice.url or _BRAVE).rstrip("/").removesuffix("/search"), choice.provider == "brave"
    url = f"{base}/res/v1/web/search" if is_brave else f"{base}/search"
    params = {"q": query} | ({"count": str(most)} if is_brave else {"format": "json"})
    headers = {"Accept": "application/json"} | ({"X-Subscription-Token": choice.api_key or ""} if is_brave else {})
    try:
        async with httpx.AsyncClient(transport=transport_to(url, settings), timeout=FETCH_SECONDS) as http:
            response = await http.get(url, params=params, headers=headers)
        if response.status_code == 403 and not is_brave:
            raise Invalid("SearXNG answered HTTP 403. Its settings.yml must list json under search.formats.")
        if not response.is_success:
            raise Invalid(f"The search provider answered HTTP {response.status_code}.")
        results = response.json().get("web", {}).get("results", []) if is_brave else response.json()["results"]
        if not (results or is_brave) and (failed := response.json().get("unresponsive_engines")):
            raise Invalid(f"SearXNG found nothing, and these of its engines failed: {str(failed)[:300]}")
        return well_formed([_result(result) for result in results[:most]])
    except httpx.HTTPError as error:
        raise Invalid(f"The search provider cannot be reached: {error or type(error).__name__}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Invalid(f"What the search provider answered is not what {choice.provider} gives.") from None


def _result(found: dict[str, Any]) -> dict[str, str]:
    snippet = html.unescape(nh3.clean(found.get("content") or found.get("description") or "", tags=set()))
    date = found.get("publishedDate") or found.get("page_age")
    result = {"title": found.get("title", ""), "url": found["url"], "snippet": snippet[:1000]}
    return result | {"date": date} if date else result
