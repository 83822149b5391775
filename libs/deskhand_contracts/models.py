"""Which language model to use."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, NonNegativeFloat, StringConstraints

from deskhand_contracts.common import Id, Input, Label
from deskhand_contracts.vendors import PYDANTIC_AI_PREFIXES, VENDORS
from deskhand_dhp.fields import WebAddress


def _with_vendor(name: str) -> str:
    prefix, _, model = name.partition(":")
    vendor = PYDANTIC_AI_PREFIXES.get(prefix, prefix)
    if vendor not in VENDORS or not model:
        raise ValueError(
            f"must be VENDOR:NAME, where VENDOR is one of {', '.join(VENDORS)}. "
            "Any other Chat Completions server is openai:NAME with a base URL"
        )
    return f"{vendor}:{model}"


ModelName = Annotated[Label, AfterValidator(_with_vendor)]
ApiKey = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[!-~]+$", max_length=4000)]
ContextTokens = Annotated[int, Field(ge=8_000, le=10_000_000)]


class Price(Input):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = Field(
        None, exclude_if=lambda price: price is None, description="For input read from the cache. Left out, as `input`."
    )


class ModelChoice(Input):
    name: ModelName
    base_url: WebAddress | None = Field(None, description="Left out, the vendor's own address.")
    api_key: ApiKey | None = Field(None, repr=False, description="Left out, the stored one stays. Null forgets it.")
    keep_api_key: bool = Field(
        False, description="Lets the stored key go to another server. Such a change gets 409 without this or `api_key`."
    )
    context_tokens: ContextTokens | None = Field(None, description="How much the model can read at once.")
    price: Price | None = Field(None, description="Needed for a money budget if the model is not a well-known one.")


class Model(BaseModel):
    """A model choice as it may be shown."""

    name: str
    base_url: str | None
    has_api_key: bool
    context_tokens: int | None
    price: Price | None


class ModelTest(Input):
    digital_human_id: Id | None = None
