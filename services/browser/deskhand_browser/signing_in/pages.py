"""The pages of a sign-in: the first, and the popups that it opens."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Response

from deskhand_browser.chromium.process import Running
from deskhand_browser.chromium.tabs import MAX_TABS
from deskhand_browser.network.answers import asks_for_http_basic
from deskhand_browser.network.interceptor import Paused
from deskhand_contracts.requests import WebRequest
from deskhand_dhp.policy import origin_of


class SignInPages:
    """It is their gate as well. What is sent to sign in, or by the owner's hand, is no run's write."""

    def __init__(self, chromium: Running, context: BrowserContext) -> None:
        self.all: list[Page] = []
        self.current: Page | None = None
        self.http_basic: dict[str, str] = {}
        self.may_send: Callable[[Paused], bool] = lambda _: True
        self.last_answer: Response | None = None
        """To the latest request for a tab's page."""
        self._chromium = chromium
        self._context = context
        self._frames: set[str] = set()
        self._attached: dict[Page, asyncio.Future[None]] = {}
        context.on("page", self._adopt)
        context.on("response", self._note_answer)

    @property
    def asks_for_http_basic_at(self) -> str | None:
        answer = self.last_answer
        return origin_of(answer.url) if answer and asks_for_http_basic(answer.status, answer.headers) else None

    @property
    def status(self) -> int:
        return self.last_answer.status if self.last_answer else 0

    async def open(self) -> Page:
        page = await self._context.new_page()
        await self._attached[page]
        return page

    def owns(self, frame_id: str) -> bool:
        return frame_id in self._frames

    async def may_reach(self, paused: Paused, targets: object) -> bool:
        return self.may_send(paused)

    def is_a_write(self, request: WebRequest) -> bool:
        return False

    async def judge(self, paused: Paused) -> None:
        await paused.let_through()

    def _note_answer(self, response: Response) -> None:
        with suppress(Error):  # A popup's first request has no frame yet.
            if response.request.is_navigation_request() and response.frame.parent_frame is None:
                self.last_answer = response

    def _adopt(self, page: Page) -> None:
        self._attached[page] = asyncio.ensure_future(self._attach(page))
        self.all.append(page)
        self.current = page
        page.on("close", self._forget)
        page.on("crash", lambda _: page.close())

    def _forget(self, page: Page) -> None:
        self.all.remove(page)
        del self._attached[page]
        if self.current is page:
            self.current = next(reversed(self.all), None)

    async def _attach(self, page: Page) -> None:
        with suppress(Error):  # A popup may be gone already.
            if len(self.all) > MAX_TABS:
                await page.close()
                return
            devtools = await self._context.new_cdp_session(page)
            devtools.on("Page.frameAttached", lambda event: self._frames.add(event["frameId"]))
            target = (await devtools.send("Target.getTargetInfo"))["targetInfo"]
            self._chromium.interceptor.gates[target["browserContextId"]] = self
            await asyncio.gather(devtools.send("Page.enable"), self._chromium.identity.present(devtools, "pc"))
            self._note_frames((await devtools.send("Page.getFrameTree"))["frameTree"])

    def _note_frames(self, tree: dict[str, Any]) -> None:
        self._frames.add(tree["frame"]["id"])
        for child in tree.get("childFrames", []):
            self._note_frames(child)
