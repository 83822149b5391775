"""What tokens cost."""

from contextlib import suppress

import genai_prices

from deskhand_contracts.models import ModelChoice
from deskhand_contracts.runs import Usage


def price_of(choice: ModelChoice, usage: Usage, cache_write_tokens: int = 0) -> float | None:
    """In US dollars, at the owner's price or else the list price. None if neither is known."""
    if choice.price:
        return (usage.input_tokens * choice.price.input + usage.output_tokens * choice.price.output) / 1e6
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    for server in (choice.base_url, None):
        with suppress(LookupError, ValueError):
            return float(
                genai_prices.calc_price(tokens, choice.name.partition(":")[2], provider_api_url=server).total_price
            )
    return None
