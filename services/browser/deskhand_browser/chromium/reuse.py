"""Tells when a page that is open will do for an action or a check, in place of one that is loaded anew."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import urlsplit
from weakref import WeakSet

from playwright.async_api import BrowserContext, Error, Frame, Page, Request, Response

from deskhand_browser.chromium.loading import Load, Loads
from deskhand_browser.page.helpers import ask
from deskhand_contracts.browser import BrowserCall
from deskhand_contracts.commands import CheckLogin, ReadPage
from deskhand_contracts.requests import SAFE_METHODS

# Loading a page may renew a login or a token that would otherwise run out.
FRESH_SECONDS = 60
LOOK_SECONDS = 10

_ONLY_LOOK = ("navigate", "wait_for", "check_login", "picture", "settle", "snapshot", "screenshot", "inspect")


class Reuse:
    def __init__(self, context: BrowserContext, loads: Loads) -> None:
        self.are_the_runs_tabs_untouched = True
        """No call has yet clicked, typed or run a script that could change a page, except in the clean tab."""
        self.is_the_clean_tab_spare = False
        """All that it has done since its page was loaded is to check the login."""
        self._loads = loads
        self._spoiled: WeakSet[Load] = WeakSet()
        self._served: Response | None = None
        """The latest HTML. A site may keep only the token that it gave last."""
        self._written_at = self._acted_at = self._failed_at = 0.0
        self._lasts: dict[tuple[str, ...], bool] = {}
        """For an address and its tokens' selectors, whether they have been seen to outlast an action."""
        context.on("request", self._note_request)
        context.on("response", self._note_response)
        context.on("page", lambda page: page.on("framenavigated", self._note_address))

    def note_start(self, call: BrowserCall) -> None:
        if call.page == "current":
            self.are_the_runs_tabs_untouched &= _leaves_its_page_alone(call)
        else:
            self.is_the_clean_tab_spare = call.page == "clean" and isinstance(call.command, CheckLogin)

    def note_end(self, call: BrowserCall, page: Page) -> None:
        if not _leaves_its_page_alone(call):
            self._spoiled.add(self._loads.of(page))

    def note_failure(self) -> None:
        """An old page may be why."""
        self._failed_at, self._lasts = time.monotonic(), dict.fromkeys(self._lasts, False)

    def note_action(self) -> None:
        """The site has taken an action's write."""
        self._acted_at = time.monotonic()

    def is_as_loaded(self, page: Page, url: str) -> bool:
        load = self._loads.of(page)
        if page.is_closed() or load.response is None or load in self._spoiled or load.lacks_something:
            return False
        url += "" if urlsplit(url).path or "?" in url else "/"
        is_from_there = page.url == load.response.url == url and load.response.request.method == "GET"
        return is_from_there and load.response.ok and load.at > max(self._failed_at, time.monotonic() - FRESH_SECONDS)

    async def will_do(self, page: Page, url: str, selectors: tuple[str, ...]) -> bool:
        """For a script that only sends requests, with the tokens that these selectors find."""
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(LOOK_SECONDS):
                if self.is_as_loaded(page, url) and await ask(page.main_frame, "isPlainForRequests"):
                    return self._is_idle(page) and (not selectors or await self._are_still_good(page, selectors))
        return False

    def _is_idle(self, page: Page) -> bool:
        """What an earlier script sends once its request has come back would count as the next one's.

        A write's answer comes whole, but Chromium calls it unfinished for as long as nobody reads it.
        """
        return all(it.method not in SAFE_METHODS and it.existing_response for it in self._loads.of(page).awaited)

    async def _are_still_good(self, page: Page, selectors: tuple[str, ...]) -> bool:
        """Some sites take each token once. One that gives the same again after a write does not."""
        load, key = self._loads.of(page), (page.url, *selectors)
        if self._served is load.response and self._written_at < load.at:
            return True
        if key in self._lasts:
            return self._lasts[key]
        are_the_same: bool = await ask(page.main_frame, "isServedWithTheSameTokens", selectors)
        if self._acted_at > load.at or not are_the_same:
            self._lasts[key] = are_the_same
        return are_the_same

    def _note_address(self, frame: Frame) -> None:
        """A page may act on its fragment, and then put its address back."""
        if "#" in frame.url:
            self._spoiled.add(self._loads.of(frame.page))

    def _note_request(self, request: Request) -> None:
        if request.method not in SAFE_METHODS:
            self._written_at = time.monotonic()

    def _note_response(self, response: Response) -> None:
        if response.ok and "html" in response.headers.get("content-type", ""):
            self._served = response


def _leaves_its_page_alone(call: BrowserCall) -> bool:
    command, only_sends_requests = call.command, call.tokens_read is not None
    return only_sends_requests or command.do in _ONLY_LOOK or (isinstance(command, ReadPage) and not command.sources)
