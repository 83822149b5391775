"""Tells whether a request may come of the model's code.

That code can have a page request anything, at any later time, and leave no trace on the stack. So all that a
document requests counts as the model's once its code has run there, and so does all from windows that it can reach.
"""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from playwright.async_api import CDPSession, Page

from deskhand_browser.network.interceptor import Paused

Targets = Mapping[str, dict[str, Any]]

# Chromium tells of a request twice, from two processes, and either may come first.
SECOND_NOTICE_SECONDS = 2


class Window(Protocol):
    page: Page
    has_opened_another: bool


class UsedTab:
    """A tab in which the model's code has run. It is clean again once a site has served it a new document."""

    def __init__(self, tab: Window, devtools: CDPSession) -> None:
        self._tab = tab
        self._is_running = False
        self._served: str | None = None
        self._clean_loader: str | None = None
        self._clean_ids: set[str] = set()
        """The clean document's requests and inner frames."""
        self._news = asyncio.Event()
        devtools.on("Network.responseReceived", self._answered)
        devtools.on("Network.requestWillBeSent", self._began)
        devtools.on("Page.frameNavigated", lambda event: self._arrived(event["frame"]))
        devtools.on("Page.frameAttached", lambda event: self._add(event["frameId"]))

    @property
    def is_clean(self) -> bool:
        return self._clean_loader is not None

    @property
    def may_hold_code(self) -> bool:
        return self._tab.has_opened_another or not (self.is_clean or self._tab.page.is_closed())

    @contextmanager
    def running(self) -> Iterator[None]:
        self._is_running, self._clean_loader = True, None
        self._clean_ids.clear()
        try:
            yield
        finally:
            self._is_running = False

    async def is_from_clean_document(self, paused: Paused) -> bool:
        """The document before it may still send something as it closes, under the same frame's id."""
        ids = {paused.event.get("networkId"), paused.event.get("frameId")}
        with suppress(TimeoutError):
            async with asyncio.timeout(SECOND_NOTICE_SECONDS):
                while (self.is_clean or self._served) and not ids & self._clean_ids:
                    self._news.clear()
                    await self._news.wait()
        return bool(ids & self._clean_ids)

    def _answered(self, event: dict[str, Any]) -> None:
        if event["type"] == "Document" and event["response"]["url"].startswith("http"):
            self._served = event["loaderId"]

    def _arrived(self, frame: dict[str, Any]) -> None:
        # Code that is just starting may land in the new document. A blob: or javascript: address is served by no site.
        is_fresh = frame["loaderId"] == self._served and not self._is_running
        if "parentId" not in frame and (self.is_clean or is_fresh):
            self._clean_loader = frame["loaderId"]
        self._served = None
        self._news.set()

    def _began(self, event: dict[str, Any]) -> None:
        is_a_preflight = event["initiator"].get("requestId") in self._clean_ids
        if event["loaderId"] == self._clean_loader or event.get("type") == "Document" or is_a_preflight:
            self._add(event["requestId"])

    def _add(self, id: str) -> None:
        if self.is_clean:
            self._clean_ids.add(id)
            self._news.set()


class ModelCode:
    def __init__(self) -> None:
        self._used: dict[object, UsedTab] = {}

    @property
    def may_be_running(self) -> bool:
        return any(used.may_hold_code for used in self._used.values())

    def use(self, tab: Window, devtools: CDPSession) -> UsedTab:
        if tab not in self._used:
            self._used[tab] = UsedTab(tab, devtools)
        return self._used[tab]

    async def may_have_changed(self, tab: Window) -> bool:
        if self._used and (tab.has_opened_another or await tab.page.opener()):
            return True
        return self._has_run_in(tab)

    async def may_have_sent(self, paused: Paused, frames: Mapping[str, object], targets: Targets) -> bool:
        if not self._used:
            return False
        tab = frames.get(paused.event.get("frameId", ""))
        if tab is None and paused.target.get("type") == "page":  # A popup that is not watched yet.
            tab = paused.target["targetId"]
        if tab is None:
            return self.may_be_running
        if len(family := _family_of(tab, frames, targets)) > 1:
            return any(member in self._used for member in family)
        if paused.event["resourceType"] == "Document" and self._has_run_in(
            frames.get(paused.target.get("openerId", ""))
        ):
            return True
        return tab in self._used and not await self._used[tab].is_from_clean_document(paused)

    def _has_run_in(self, tab: object) -> bool:
        return tab in self._used and not self._used[tab].is_clean


def _family_of(tab: object, frames: Mapping[str, object], targets: Targets) -> set[object]:
    """The tab, and those that can reach into it or it into them, as a popup and its opener can."""
    pairs = [
        {frames.get(id, id), frames.get(target["openerId"], target["openerId"])}
        for id, target in targets.items()
        if target.get("canAccessOpener") and "openerId" in target
    ]
    family = {tab}
    while more := {member for pair in pairs if pair & family for member in pair} - family:
        family |= more
    return family
