"""How a command reaches the server, and finds what the user named."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, Protocol, TypeVar

import httpx
import typer
from pydantic import ValidationError

from deskhand_cli.failure import Failure
from deskhand_cli.terminal import given
from deskhand_contracts.api import Deskhand
from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanName
from deskhand_dhp.findings import did_you_mean, findings_of
from deskhand_service.outbound import trusted
from deskhand_service.settings import Settings

Name = Annotated[str, typer.Argument(metavar="NAME", help="A Digital Human's name, the start of it, or its id.")]


class Known(Protocol):
    id: str
    name: str


Item = TypeVar("Item", bound=Known)

_TOKEN_HELP = "Set DESKHAND_TOKEN, or set DESKHAND_DATA to the server's data folder."


def load_settings(**flags: Any) -> Settings:
    try:
        return Settings(**given(**flags))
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
        if refusal.problem.detail == "Not Found":
            alone = "A registry that runs alone has only the commands under 'Running a store' in `deskhand store`."
            raise Failure(f"{settings.url} does not have this. {alone}") from None
        raise Failure(str(refusal)) from None


async def find(deskhand: Deskhand, name: str) -> DigitalHuman:
    """One that is in no list, such as a team's generated lead, is found by its whole name or its id."""
    known = await deskhand.names()
    if not any(_is_called(name, it) for it in known):
        if re.fullmatch(r"dh_[0-9a-f]{21}", name):
            return await deskhand.digital_human(name)
        teams = await deskhand.teams()
        for member in (member for team in teams for member in team.members if member.is_built):
            if member.digital_human_id and _is_called(name, member):
                return await deskhand.digital_human(member.digital_human_id)
        if not _matching(known, name) and (meant := _matching(teams, name)):
            raise Failure(f"'{meant[0].name}' is a team. See `deskhand team --help`.")
    return await deskhand.digital_human(among(known, name, "Digital Human", "deskhand list").id)


def among(known: Sequence[Item], name: str, noun: str, listing: str) -> Item:
    if len(found := _matching(known, name)) > 1:
        raise Failure(f"'{name}' could be: {', '.join(map(_told_apart, found))}. Give the id.")
    if not found:
        hint = did_you_mean(name, [it.name for it in known]) or f". See `{listing}`."
        raise Failure(f"There is no {noun} '{name}'{hint}")
    return found[0]


def _matching(known: Sequence[Item], name: str) -> list[Item]:
    exact = [it for it in known if _is_called(name, it)]
    return exact or [it for it in known if _plain(name) and _plain(it.name).startswith(_plain(name))]


def _told_apart(it: Known) -> str:
    team = f" of {it.team_names[0]}" if isinstance(it, DigitalHumanName) and it.team_names else ""
    return f"{it.name}{team} ({it.id})"


def _is_called(name: str, it: Known) -> bool:
    return name == it.id or _plain(name) == _plain(it.name)


def _plain(name: str) -> str:
    """`oa-approval-agent` names "OA Approval Agent"."""
    return " ".join(name.casefold().replace("-", " ").replace("_", " ").split())
