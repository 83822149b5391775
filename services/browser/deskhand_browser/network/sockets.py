"""A page's WebSockets. DevTools cannot hold a message, so a page is given a stand-in, and the real one is here.

That makes each message pass the gate. A script that gets hold of the browser's own WebSocket gains nothing unless
background traffic may leave, since that leads nowhere.
"""

import asyncio
import base64
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Error, Frame
from websockets import ClientConnection, InvalidStatus, WebSocketException, connect

from deskhand_browser.network.causes import Stack
from deskhand_browser.network.frames import frame_with_origin
from deskhand_browser.network.gate import Gate
from deskhand_browser.network.proxy import Proxy
from deskhand_browser.network.reactions import Reactions
from deskhand_browser.network.request_headers import relation
from deskhand_browser.network.site_tls import through_own_proxy
from deskhand_contracts.commands import MAX_FILE_BYTES
from deskhand_contracts.request_patterns import Sent
from deskhand_contracts.requests import MESSAGE_TYPE, WEBSOCKET, WebRequest
from deskhand_dhp.policy import origin_of

MAX_SOCKETS = 50

_NAME = f"_{secrets.token_hex(8)}"
_STAND_IN = Path(__file__).with_suffix(".js").read_text().replace("NAME", _NAME)
_NO_CLOSE_FRAME = 1006


@dataclass(eq=False)
class _Socket:
    id: str
    frame: Frame
    tab: object
    url: str
    outgoing: asyncio.Queue[dict[str, Any]] = field(default_factory=asyncio.Queue)
    """What the page has asked for, in its order."""
    task: asyncio.Task[None] | None = None


class Sockets:
    def __init__(
        self, gate: Gate, proxy: Proxy, reactions: Reactions, user_agent: str, tab_of: Callable[[Frame], object]
    ) -> None:
        self.asked_about: list[tuple[_Socket, dict[str, Any]]] = []
        """Messages that wait for the owner's answer."""
        self._gate = gate
        self._proxy = proxy
        self._reactions = reactions
        self._user_agent = user_agent
        self._tab_of = tab_of
        self._open: dict[str, _Socket] = {}

    async def install(self, context: BrowserContext) -> None:
        await asyncio.gather(context.expose_binding(_NAME, self._hear), context.add_init_script(_STAND_IN))

    def send_again(self) -> bool:
        """Puts the messages that were asked about before the gate once more, if their sockets are still open."""
        asked, self.asked_about = self.asked_about, []
        if not asked or any(socket.id not in self._open for socket, _ in asked):
            return False
        for socket, said in asked:
            self._reactions.note_message(socket, is_sent=True)
            socket.outgoing.put_nowait(said | {"isAgain": True})
        return True

    def close_those_of(self, tab: object) -> None:
        for socket in [socket for socket in self._open.values() if socket.tab is tab]:
            socket.outgoing.put_nowait({"do": "close", "code": 1001, "reason": ""})

    def close(self) -> None:
        for socket in self._open.values():
            if socket.task:
                socket.task.cancel()

    def _hear(self, source: dict[str, Any], said: dict[str, Any]) -> None:
        id, frame = str(said["id"]), source["frame"]
        if said["do"] == "open" and id not in self._open and len(self._open) < MAX_SOCKETS:
            socket = self._open[id] = _Socket(id, frame, self._tab_of(frame), said["url"])
            socket.task = asyncio.create_task(self._serve(socket, said))
        elif (socket_ := self._open.get(id)) and socket_.frame is frame:
            socket_.outgoing.put_nowait(said)
        if id in self._open:
            self._reactions.note_message(self._open[id], is_sent=True)

    async def _serve(self, socket: _Socket, opening: dict[str, Any]) -> None:
        connection = None
        try:
            with suppress(Error, OSError, WebSocketException, ValueError):
                if connection := await self._open_if_admitted(socket, opening):
                    async with connection, asyncio.TaskGroup() as group:
                        await self._tell(socket, "open", protocol=connection.subprotocol or "")
                        sending = group.create_task(self._send_all(socket, connection))
                        await self._receive_all(socket, connection)
                        sending.cancel()
        finally:
            del self._open[socket.id]
            self._reactions.note_closed(socket)
        code = (connection and connection.close_code) or _NO_CLOSE_FRAME
        with suppress(Error):
            await self._tell(socket, "close", code=code, reason=(connection and connection.close_reason) or "")

    async def _open_if_admitted(self, socket: _Socket, opening: dict[str, Any]) -> ClientConnection | None:
        gate, request, connection = self._gate, WebRequest(WEBSOCKET, socket.url), None
        async with gate.judging():
            if gate.passes_as_a_read(Sent(request)):
                return await self._connect(socket, opening)
            stack = Stack(by_script=bool(opening.get("byScript")), by_timer=False, is_async=True)
            cause = gate.steps.cause_of(request, socket.tab, stack, is_needed_to_load=True)
            entry = gate.entry_for(request, socket.tab, cause)
            if (await gate.admit(request, entry)).fate == "send":
                entry.fate, entry.reason = "not_sent", "The site did not open the WebSocket."
                try:
                    connection = await self._connect(socket, opening)
                    entry.fate, entry.status, entry.reason = "answered", 101, None
                except InvalidStatus as refusal:
                    entry.fate, entry.status, entry.reason = "answered", refusal.response.status_code, None
                finally:
                    await gate.conclude(request, entry, None)
        return connection

    async def _connect(self, socket: _Socket, opening: dict[str, Any]) -> ClientConnection:
        frame, address = frame_with_origin(socket.frame), f"http{socket.url.removeprefix('ws')}"
        origin = origin_of(frame.url)
        is_cross_site = any(relation(origin_of(it.url), address) == "cross-site" for it in (frame, frame.page))
        cookies = [
            it for it in await frame.page.context.cookies(address) if not is_cross_site or it["sameSite"] == "None"
        ]
        headers = {"Origin": origin} | (
            {"Cookie": "; ".join(f"{it['name']}={it['value']}" for it in cookies)} if cookies else {}
        )
        tls = through_own_proxy(self._proxy.outbound.settings.ca_file)
        return await connect(
            socket.url,
            proxy=f"http://127.0.0.1:{self._proxy.port}",
            ssl=tls if socket.url.startswith("wss") else None,
            additional_headers=headers,
            user_agent_header=self._user_agent,
            subprotocols=opening["protocols"] or None,
            max_size=MAX_FILE_BYTES,
            ping_interval=None,
            close_timeout=1,
        )

    async def _send_all(self, socket: _Socket, connection: ClientConnection) -> None:
        with suppress(WebSocketException, ValueError):
            while (said := await socket.outgoing.get())["do"] == "send":
                # A task of its own, since the gate cancels what is overdue.
                await asyncio.create_task(self._send_if_admitted(socket, connection, said))
            await connection.close(said["code"], said["reason"])

    async def _send_if_admitted(self, socket: _Socket, connection: ClientConnection, said: dict[str, Any]) -> None:
        gate = self._gate
        data = said["text"].encode(errors="replace") if "text" in said else base64.b64decode(said["base64"])
        request = WebRequest(WEBSOCKET, socket.url, data, MESSAGE_TYPE, sent_at=said.setdefault("at", time.time()))
        async with gate.judging():
            cause = gate.steps.cause_of_message(request, socket.tab, by_script=bool(said.get("byScript")))
            entry = gate.entry_for(request, socket.tab, "click" if said.get("isAgain") else cause)
            # What the page says by itself goes with the socket, which the owner or the mode has let it open.
            verdict = None if entry.background else await gate.admit(request, entry)
            if verdict and verdict.fate == "ask":
                self.asked_about.append((socket, said))
            elif verdict is None or verdict.fate == "send":
                try:
                    await connection.send(data, text="text" in said)
                    entry.fate = "answered"
                    self._reactions.note_message(socket, is_sent=True)
                finally:
                    await gate.conclude(request, entry, None)

    async def _receive_all(self, socket: _Socket, connection: ClientConnection) -> None:
        with suppress(WebSocketException, Error):
            async for data in connection:
                content = {"text": data} if isinstance(data, str) else {"base64": base64.b64encode(data).decode()}
                await self._tell(socket, "message", **content)
                self._reactions.note_message(socket, is_sent=False)

    async def _tell(self, socket: _Socket, event: str, **facts: object) -> None:
        await socket.frame.evaluate(f"(news) => window.{_NAME}News(news)", {"id": socket.id, "event": event, **facts})
