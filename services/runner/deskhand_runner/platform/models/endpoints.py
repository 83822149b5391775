"""Which vendor a model choice means, and at which address it is asked. No I/O."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from deskhand_contracts.models import ModelChoice
from deskhand_contracts.vendors import VENDORS
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict
from deskhand_service.outbound import place_of

OLLAMA_PORT = 11434
AZURE_NEEDS_AN_ADDRESS = Say.AZURE_NEEDS_AN_ADDRESS()


class Endpoint(NamedTuple):
    vendor: str
    model: str
    url: str
    query: dict[str, str]
    is_the_vendors_own: bool
    """Whether the vendor runs this server, and not the owner or a gateway."""


def endpoint_of(choice: ModelChoice) -> Endpoint:
    vendor, _, model = choice.name.partition(":")
    if not (url := choice.base_url or VENDORS[vendor].url):
        raise Conflict(AZURE_NEEDS_AN_ADDRESS)
    host, port = place_of(url)
    owner = next((name for name in VENDORS if _is_in(host, VENDORS[name].domains)), None)
    if vendor == "openai":
        vendor = owner or ("ollama" if port == OLLAMA_PORT else "openai")
    address = urlsplit(url)
    # People paste the address of a request, as the vendors' examples show it.
    path = re.sub(r"/(chat/completions|responses|messages)$", "", address.path.rstrip("/"))
    query = dict(parse_qsl(address.query))
    if vendor == "azure" and (not path or path.endswith(("/openai", "/openai/v1"))):
        path = f"{path.rpartition('/openai')[0]}/openai/v1"
        query.pop("api-version", None)
    elif vendor in ("anthropic", "gemini"):
        path = re.sub(r"/v1(beta)?(/openai)?$", "", path)  # Their libraries add the version.
    elif not path and vendor in (owner, "ollama"):
        path = urlsplit(VENDORS[vendor].url or "").path
    return Endpoint(vendor, model, f"{address.scheme}://{address.netloc}{path}", query, owner is not None)


def _is_in(host: str, domains: tuple[str, ...]) -> bool:
    return any(f".{host}".endswith(f".{domain}") for domain in domains)
