"""How a command reaches the server, and finds what the user named."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

import httpx
import typer
from pydantic import ValidationError

from deskhand_cli.failure import Failure
from deskhand_contracts.api import Deskhand
from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_dhp.findings import did_you_mean, findings_of
from deskhand_service.outbound import trusted
from deskhand_service.settings import Settings

Name = Annotated[str, typer.Argument(metavar="NAME", help="A Digital Human's name, the start of it, or its id.")]

_TOKEN_HELP = "Set DESKHAND_TOKEN, or set DESKHAND_DATA to the server's data folder."


def load_settings(**flags: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as invalid:
        faults = (f"DESKHAND_{(fault.field or '').upper()}: {fault.message}" for fault in findings_of(invalid))
        raise Failure("\n".join(faults)) from None


def owner_token(settings: Settings) -> str | None:
    return settings.key("token") if settings.token or (settings.data / "token").exists() else None


def client(settings: Settings, token: str) -> Deskhand:
    transport = httpx.AsyncHTTPTransport(verify=trusted(settings.ca_file))
    return Deskhand(settings.url.rstrip("/").removesuffix(Deskhand.prefix), token, transport)


@asynccontextmanager
async def connected() -> AsyncIterator[Deskhand]:
    settings = load_settings()
    try:
        async with client(settings, owner_token(settings) or "unknown") as deskhand:
            yield deskhand
    except Unreachable as silence:
        raise Failure(f"{silence}. Start it with `deskhand up`, or set DESKHAND_URL.") from None
    except ServiceError as refusal:
        if refusal.problem.status == 401:
            raise Failure(f"{settings.url} does not accept this token. {_TOKEN_HELP}") from None
        raise Failure(str(refusal)) from None


async def find(deskhand: Deskhand, name: str) -> DigitalHuman:
    known = await deskhand.digital_humans()
    exact = [it for it in known if name == it.id or _plain(name) == _plain(it.name)]
    found = exact or [it for it in known if _plain(name) and _plain(it.name).startswith(_plain(name))]
    if len(found) > 1:
        raise Failure(f"'{name}' could be: " + ", ".join(f"{it.name} ({it.id})" for it in found) + ". Give the id.")
    if not found:
        hint = did_you_mean(name, [it.name for it in known]) or ". See `deskhand list`."
        raise Failure(f"There is no Digital Human '{name}'{hint}")
    return found[0]


def _plain(name: str) -> str:
    """`oa-approval-agent` names "OA Approval Agent"."""
    return " ".join(name.casefold().replace("-", " ").replace("_", " ").split())
