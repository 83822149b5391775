"""A guest's calls to a host. The host is a stranger, so its answers are bounded in size and time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from deskhand_contracts import peer_protocol as protocol
from deskhand_contracts.common import Problem
from deskhand_runner.db.tables import HostRow
from deskhand_runner.platform.context import Context
from deskhand_sentences.catalogue import Say
from deskhand_service.app import VERSION
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.settings import Settings
from deskhand_service.web import read_at_most, transport_to

SECONDS = protocol.HOLD_SECONDS + 10
SECONDS_FOR_A_FILE = 120

Reply = TypeVar("Reply", bound=BaseModel)


class HostUnreachable(Conflict):
    """It gave no answer that could be used. The call may or may not have arrived."""


class HostRefused(Invalid):
    pass


class Unwelcome(HostRefused):
    """It does not know the invite or the credential."""


@asynccontextmanager
async def calling(settings: Settings, url: str, secret: str) -> AsyncIterator["HostClient"]:
    """Agrees on a version first, since either side may have been upgraded."""
    async with httpx.AsyncClient(transport=transport_to(url, settings), timeout=httpx.Timeout(None, connect=5)) as http:
        theirs = await HostClient(http, url, "", protocol.PEERS).ask(protocol.Versions, "GET", "/versions")
        if not (common := {*theirs.versions} & {*protocol.VERSIONS}):
            older = "this one" if max(theirs.versions, default=0) > max(protocol.VERSIONS) else "the host"
            raise HostUnreachable(
                f"The two Deskhands share no version of their protocol. The host, release {theirs.release}, speaks "
                f"{theirs.versions}, and this one, release {VERSION}, speaks {[*protocol.VERSIONS]}. Upgrade {older}."
            )
        yield HostClient(http, url, secret, f"{protocol.PEERS}/v{max(common)}")


def calling_host(context: Context, host: HostRow) -> AbstractAsyncContextManager["HostClient"]:
    return calling(context.settings, host.url, context.vault.open(host.sealed_credential))


@dataclass(frozen=True, repr=False)
class HostClient:
    http: httpx.AsyncClient
    url: str
    secret: str
    prefix: str

    async def preview(self) -> protocol.Preview:
        return await self.ask(protocol.Preview, "GET", "/invite")

    async def join(self, joining: protocol.Joining) -> protocol.Joined:
        return await self.ask(protocol.Joined, "POST", "/invite", content=joining.model_dump_json())

    async def update(self, query: protocol.HostUpdateQuery) -> protocol.HostUpdate:
        return await self.ask(protocol.HostUpdate, "GET", "/team", params=query.model_dump())

    async def tell(self, events: protocol.GuestEvents) -> None:
        await self._send("POST", "/team/deeds", SECONDS_FOR_A_FILE, content=events.model_dump_json())

    async def leave(self) -> None:
        await self._send("DELETE", "/team")

    async def file(self, output_id: str) -> bytes:
        return await self._send("GET", f"/team/outputs/{output_id}/file", SECONDS_FOR_A_FILE)

    async def give(self, wanted: protocol.WantedFile, data: bytes) -> None:
        await self._send("PUT", f"/team/runs/{wanted.run_id}/files/{wanted.digest}", SECONDS_FOR_A_FILE, content=data)

    async def ask(self, reply: type[Reply], method: str, path: str, **options: Any) -> Reply:
        try:
            return reply.model_validate_json(await self._send(method, path, **options))
        except ValidationError:
            raise HostUnreachable(f"{self.url} does not answer as a Deskhand would.") from None

    async def _send(self, method: str, path: str, seconds: float = SECONDS, **options: Any) -> bytes:
        headers = {"Authorization": f"Bearer {self.secret}"} if self.secret else {}
        try:
            async with (
                asyncio.timeout(seconds),
                self.http.stream(method, self.url + self.prefix + path, headers=headers, **options) as response,
            ):
                data = await read_at_most(response, protocol.MAX_BODY_BYTES)
        except (TimeoutError, httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            raise HostUnreachable(Say.HOST_UNREACHABLE(url=self.url, error=str(error) or "it timed out")) from None
        if data is None:
            raise HostUnreachable(f"The host sent more than {protocol.MAX_BODY_BYTES >> 20} MB.")
        if response.is_success:
            return data
        status = response.status_code
        with suppress(ValidationError):
            kind = Unwelcome if status == 401 else HostRefused if status in (404, 409, 422) else HostUnreachable
            raise kind(Say.HOST_SAYS(text=Problem.model_validate_json(data).detail[:500]))
        raise HostUnreachable(f"{self.url} answered HTTP {status}, and not as a Deskhand would.")
