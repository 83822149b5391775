"""Passes a call or a viewer on to the replica that it is for, and takes over from one that cannot be reached."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import httpx
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.websockets import WebSocket, WebSocketDisconnect
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from deskhand_browser.live.views import Views
from deskhand_browser.sessions.pool import Sessions
from deskhand_browser.storage.session_owners import SessionOwners
from deskhand_browser.storage.tables import SessionOwnerRow
from deskhand_contracts.client import RUN_ID_HEADER, Unreachable
from deskhand_contracts.live import LIVE, TICKET_REFUSED, VIEW_ENDED
from deskhand_service.access import Arguments, SharedKey
from deskhand_service.background import first_of
from deskhand_service.round_robin import KEEP_ALIVE
from deskhand_service.routes import Endpoint

FORWARDED = "X-Forwarded-By-Replica"

_PASSED_ON = ("Authorization", "Content-Type", RUN_ID_HEADER)


class Forwarding(SharedKey):
    def __init__(self, key: str, owners: SessionOwners, sessions: Sessions, views: Views) -> None:
        super().__init__(key)
        self._owners = owners
        self._sessions = sessions
        self._views = views
        self._http = httpx.AsyncClient(
            transport=httpx.AsyncHTTPTransport(socket_options=KEEP_ALIVE, limits=httpx.Limits()),
            timeout=httpx.Timeout(330, connect=5),
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def witness(
        self, request: HTTPConnection, endpoint: Endpoint, arguments: Arguments, handle: Callable[[], Awaitable[Any]]
    ) -> Any:
        if not (re.search("/sessions/|/views|/renewal", endpoint.path) or endpoint.method == "DELETE"):
            return await handle()
        while (owner := await self._owners.of(arguments["id"])).holder != self._owners.holder:
            if self._is_elsewhere(owner) and FORWARDED not in request.headers:
                with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                    return await self._forward(request, endpoint, arguments, owner)
            elif endpoint.path.endswith("/tickets"):
                break  # Watching a run must not take its session away.
            # What is left here of an earlier time as its owner is out of date.
            await self._sessions.close(owner.key)
            await self._views.close(owner.key)
            await self._owners.take_over(owner)
        return await handle()

    async def admit_viewer(self, socket: WebSocket) -> None:
        key, ticket = (socket.query_params.get(name, "") for name in ("for", "ticket"))
        is_ours = re.fullmatch(r"[\w-]{1,200}", key + ticket, re.ASCII) and FORWARDED not in socket.headers
        if not (is_ours and (owner := await self._owners.find(key)) and self._is_elsewhere(owner)):
            await self._views.admit(socket)
            return
        url, code = f"ws{(owner.url or '').removeprefix('http').rstrip('/')}{LIVE}?ticket={ticket}", TICKET_REFUSED
        with suppress(OSError, WebSocketException, WebSocketDisconnect):
            async with connect(url, additional_headers={FORWARDED: "1"}, proxy=None, max_size=None) as theirs:
                await socket.accept()
                code = 1000
                await first_of(_pass_pictures(theirs, socket), _pass_input(socket, theirs))
                code = VIEW_ENDED if theirs.close_code == VIEW_ENDED else 1000
        with suppress(RuntimeError, WebSocketDisconnect):  # The viewer has left.
            await socket.close(code)

    def _is_elsewhere(self, owner: SessionOwnerRow) -> bool:
        return owner.url not in (None, self._owners.own_url)

    async def _forward(
        self, request: HTTPConnection, endpoint: Endpoint, arguments: Arguments, owner: SessionOwnerRow
    ) -> Response:
        try:
            reply = await self._http.request(
                endpoint.method,
                (owner.url or "").rstrip("/") + request.scope["raw_path"].decode(),
                params=request.url.query,
                content=arguments["body"].model_dump_json(by_alias=True) if "body" in arguments else None,
                headers={FORWARDED: "1"} | {it: request.headers[it] for it in _PASSED_ON if it in request.headers},
            )
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise
        except httpx.TransportError:
            raise Unreachable("The browser replica that has this page stopped answering") from None
        return Response(reply.content, reply.status_code, media_type=reply.headers.get("Content-Type"))


async def _pass_pictures(theirs: ClientConnection, socket: WebSocket) -> None:
    with suppress(WebSocketException):
        async for message in theirs:
            await (socket.send_text(message) if isinstance(message, str) else socket.send_bytes(message))


async def _pass_input(socket: WebSocket, theirs: ClientConnection) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        await theirs.send(message.get("text") or "")
