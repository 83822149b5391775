"""What tokens cost."""

import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

import genai_prices

from deskhand_contracts.models import ModelChoice
from deskhand_contracts.runs import Usage
from deskhand_runner.platform.models.endpoints import Endpoint, endpoint_of
from deskhand_service.outbound import place_of

_PRICE_LISTS = {"gemini": "google", "kimi": "moonshotai", "glm": "zai"}
# Nobody runs these on their own machine, so a local server that offers one is a gateway to its vendor.
_ONLY_HOSTED = re.compile(r"gpt-\d|o\d|chatgpt|claude|gemini|grok")


def price_of(choice: ModelChoice, usage: Usage, cache_write_tokens: int = 0) -> float | None:
    """In US dollars, at the owner's price or else the list price. None if neither is known."""
    if price := choice.price:
        cached = min(usage.cached_tokens, usage.input_tokens) if price.cached is not None else 0
        for_input = (usage.input_tokens - cached) * price.input + cached * (price.cached or 0)
        return (for_input + usage.output_tokens * price.output) / 1e6
    endpoint = endpoint_of(choice)
    if endpoint.vendor == "ollama":
        return None if endpoint.is_the_vendors_own or endpoint.model.endswith("cloud") else 0
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    for price_list in _price_lists(endpoint):
        with suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(tokens, endpoint.model, **price_list).total_price)
    return None


def _price_lists(endpoint: Endpoint) -> list[dict[str, Any]]:
    """Where to look, in order: by the server, by the vendor, and by the model's name alone."""
    lists: list[dict[str, Any]] = [{"provider_api_url": endpoint.url}]
    if endpoint.vendor not in ("openai", "anthropic"):  # These two also stand for any server with their API.
        lists.append({"provider_id": _PRICE_LISTS.get(endpoint.vendor, endpoint.vendor)})
    if _ONLY_HOSTED.match(endpoint.model) or not _is_local(place_of(endpoint.url)[0]):
        lists.append({})
    return lists


def _is_local(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".lan", ".internal", ".home.arpa"))
