"""One viewer's connection: pictures and state go out, and input comes in."""

import asyncio
import base64
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Protocol

from playwright.async_api import Error, Page
from pydantic import TypeAdapter, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from deskhand_contracts.live import ViewerInput, ViewState
from deskhand_service.background import first_of

LOOK_EVERY_SECONDS = 0.15
RETRY_SECONDS = 1
_INPUT: TypeAdapter[ViewerInput] = TypeAdapter(ViewerInput)


class Stage(Protocol):
    """What a viewer looks at."""

    @property
    def page(self) -> Page | None: ...

    @property
    def is_over(self) -> bool: ...

    async def state(self) -> ViewState: ...

    def take(self, given: ViewerInput) -> None: ...


class Viewer:
    def __init__(self, socket: WebSocket, stage: Stage) -> None:
        self._socket = socket
        self._stage = stage
        self._picture = ""
        self._has_picture = asyncio.Event()
        self._said: ViewState | None = None

    async def attend(self) -> None:
        """Until the viewer leaves, or there is nothing more to see."""
        with suppress(WebSocketDisconnect):
            await first_of(self._follow(), self._send_pictures(), self._listen())

    async def _follow(self) -> None:
        while not self._stage.is_over:
            page = self._stage.page
            async with self._filming(page):
                while page is self._stage.page and not self._stage.is_over:
                    if (state := await self._stage.state()) != self._said:
                        self._said = state
                        await self._socket.send_text(state.model_dump_json())
                    await asyncio.sleep(LOOK_EVERY_SECONDS)

    @asynccontextmanager
    async def _filming(self, page: Page | None) -> AsyncIterator[None]:
        filming = asyncio.create_task(self._film(page)) if page else None
        try:
            yield
        finally:
            if filming:
                filming.cancel()
                await asyncio.wait([filming])

    async def _film(self, page: Page) -> None:
        has_begun = asyncio.Event()

        async def keep(frame: dict[str, Any]) -> None:
            # Only the newest picture is kept, so a slow connection falls no further behind.
            self._picture = frame["data"]
            self._has_picture.set()
            has_begun.set()
            with suppress(Error):
                await devtools.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

        try:
            devtools = await page.context.new_cdp_session(page)
        except Error:
            return  # The page is closing.
        devtools.on("Page.screencastFrame", keep)
        try:
            # Between two documents, a page refuses to be filmed.
            while not has_begun.is_set():
                with suppress(Error):
                    await devtools.send("Page.stopScreencast")
                    await devtools.send("Page.startScreencast", {"format": "jpeg", "quality": 80})
                await first_of(has_begun.wait(), asyncio.sleep(RETRY_SECONDS))
            await asyncio.Future()
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(devtools.detach(), 1)

    async def _send_pictures(self) -> None:
        while await self._has_picture.wait():
            self._has_picture.clear()
            await self._socket.send_bytes(base64.b64decode(self._picture))

    async def _listen(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            # Passed over in silence: what it holds may be part of a password, so it must reach no log.
            with suppress(ValidationError):
                self._stage.take(_INPUT.validate_json(message.get("text") or ""))
