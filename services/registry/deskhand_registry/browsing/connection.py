"""HTTP to one store. Whatever it answers is bounded in size and time, and its token goes nowhere else."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx

from deskhand_contracts.stores import OWN_STORE
from deskhand_dhp.policy import origin_of
from deskhand_registry.context import Registry
from deskhand_registry.store.reading_routes import ONLY_A_LOOK, STORE
from deskhand_registry.tables import StoreRow
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Refusal
from deskhand_service.web import read_at_most, transport_to

MAX_REPLY_BYTES = 32 * 1024 * 1024
MAX_REDIRECTS = 5
SECONDS_A_REQUEST = 120
SECONDS_OF_SILENCE = 20


class StoreFailure(Refusal):
    status = 502


class Reply(NamedTuple):
    status: int
    data: bytes
    etag: str | None

    def json(self) -> dict[str, Any]:
        """Empty if it is not a JSON object."""
        try:
            value = json.loads(self.data)
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Connection:
    name: str
    url: str
    http: httpx.AsyncClient

    async def file(self, path: str, most: int = MAX_REPLY_BYTES) -> bytes | None:
        """None if the store has no such file."""
        reply = await self.send("GET", path, most)
        # A bucket answers 403 for a file that it lacks, and some hosts answer with their front page.
        is_front_page = reply.data[:200].lstrip().lower().startswith(b"<!doctype html") and not path.endswith(".html")
        if reply.status in (400, 403, 404, 410) or (reply.status == 200 and is_front_page):
            return None
        if reply.status != 200:
            raise self.failure(reply)
        return reply.data

    async def send(self, method: str, path: str, most: int = MAX_REPLY_BYTES, **options: Any) -> Reply:
        request = self.http.build_request(method, f"{self.url}/{quote(path)}", **options)
        try:
            async with asyncio.timeout(SECONDS_A_REQUEST):
                return await self._follow(request, most)
        except (TimeoutError, httpx.TimeoutException):
            raise StoreFailure(Say.STORE_IS_SLOW(store=self.name)) from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise StoreFailure(
                Say.STORE_UNREACHABLE(store=self.name, url=self.url, error=error or type(error).__name__)
            ) from None

    def failure(self, reply: Reply) -> StoreFailure:
        if reply.status == 401:
            wanted = "does not accept its token" if "Authorization" in self.http.headers else "needs a token"
            return StoreFailure(f"{self.name} {wanted}. Ask whoever runs it for one, and set it as the store's token.")
        return StoreFailure(f"{self.name} answered HTTP {reply.status}. {self.error_in(reply)}".strip())

    @staticmethod
    def error_in(reply: Reply) -> str:
        said = reply.json().get("error") or reply.json().get("detail") or ""
        return str(said)[:500].encode(errors="replace").decode()

    async def _follow(self, request: httpx.Request, most: int) -> Reply:
        for _ in range(MAX_REDIRECTS):
            response = await self.http.send(request, stream=True)
            try:
                if response.next_request is None:
                    return Reply(response.status_code, await self._read(response, most), response.headers.get("ETag"))
            finally:
                await response.aclose()
            target = origin_of(str(response.next_request.url))
            if target != origin_of(self.url) or request.method != "GET":
                raise StoreFailure(f"{self.name} redirects to {target}. If the store has moved, add its new address.")
            request = response.next_request
        raise StoreFailure(f"{self.name} redirects in a circle.")

    async def _read(self, response: httpx.Response, most: int) -> bytes:
        if (data := await read_at_most(response, most)) is None:
            raise StoreFailure(f"{self.name} sends more than Deskhand takes for {response.url.path[-100:]}.")
        return data


@asynccontextmanager
async def connected(registry: Registry, store: StoreRow, *, installs: bool = False) -> AsyncIterator[Connection]:
    url, token = store.url or f"http://registry{STORE}", store.sealed_token and registry.vault.open(store.sealed_token)
    if store.id == OWN_STORE:
        transport, token = registry.to_itself, registry.owners_pass
    else:
        transport = transport_to(url, registry.settings)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    headers |= {} if installs else dict([ONLY_A_LOOK])
    async with httpx.AsyncClient(transport=transport, headers=headers, timeout=SECONDS_OF_SILENCE) as http:
        yield Connection(Say.THE_STORE(name=store.name), url, http)
