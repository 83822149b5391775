"""What a command works on."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from playwright.async_api import ElementHandle, Error, Frame, Page, Response

from deskhand_browser.chromium.tabs import Tab, Tabs
from deskhand_browser.network.frames import frame_with_origin
from deskhand_browser.network.gate import Gate
from deskhand_browser.network.proxy import NOT_SENT_HEADER, Proxy
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.browser import BrowserCall
from deskhand_contracts.commands import File, PageView, ReadPage
from deskhand_contracts.targets import ShownStep, Target
from deskhand_dhp.policy import origin_of
from deskhand_service.outbound import is_named

PICTURE_SECONDS = 3

_NOTHING_OPEN = "No page is open. Call browser_navigate first."


class CommandFailed(Exception):
    """Its message is for the decider, and says what to do instead."""


class Found(NamedTuple):
    frame: Frame
    element: ElementHandle


@dataclass
class CommandContext:
    tabs: Tabs
    gate: Gate
    proxy: Proxy
    call: BrowserCall
    hider: Callable[[], Callable[[str], str]]
    """Gives a function that takes the secrets known by then out of a text."""
    used: Tab | None = None
    response: Response | None = None
    """For the last address that was opened."""
    view: PageView | None = None
    picture: File | None = None
    """Of the page just before a click."""
    uids: dict[Target, str] = field(default_factory=dict)
    """Of the command's targets."""
    steps: list[ShownStep] = field(default_factory=list)
    signed_out_at: str | None = None
    _frames: set[Frame] = field(default_factory=set)

    async def tab(self) -> Tab:
        """The tab to work in. After a wait, a timeout or a crash, the last address is opened again."""
        self.used = self.used or (self.tabs.current if self.call.page == "current" else await self._open_already())
        if self.used is None:
            if not self.call.last_url:
                raise CommandFailed(_NOTHING_OPEN)
            tab = await (self.tabs.open() if self.call.page == "current" else self.tabs.open_clean(self.call.last_url))
            try:
                if isinstance(self.call.command, ReadPage):
                    await (await tab.devtools).send("Network.setCacheDisabled", {"cacheDisabled": True})
                # What a page asks as it opens again was not set off by this command.
                with self.tabs.dialogs.treated_as("dismiss" if self.tabs.dialogs.treatment == "ask" else "accept"):
                    await self.visit(tab.page, self.call.last_url, 30_000)
            except BaseException:
                await self.tabs.close(tab)
                raise
            self.used = tab
        self.check_for_secret(url := self.used.page.url)
        # Any other site could answer both the action and its check, and so have an item marked as done.
        if self.call.page == "action" and not is_named(url, self.proxy.rules):
            raise CommandFailed(
                f"An action works only at a site that a login, a setting or the owner names: not at {origin_of(url)}."
            )
        return self.used

    async def _open_already(self) -> Tab | None:
        url, selectors = self.call.last_url, self.call.tokens_read
        if url and selectors is not None:
            for tab in self.tabs.out_of_reach():
                if await self.tabs.reuse.will_do(tab.page, url, selectors):
                    return tab
        return None

    async def element(self, uid: str | Target) -> Found:
        """Found anew, since a page may redraw it."""
        tab, element = await self.tab(), None
        if spelled := re.fullmatch(r"e([0-9]{1,9})", self.uids[uid] if isinstance(uid, Target) else uid.strip("[] ")):
            frame = tab.frames_by_uid.get(number := int(spelled[1]), tab.page.main_frame)
            with suppress(Error):
                element = await ask_for_element(frame, "elementOf", number)
        if element is None:
            raise CommandFailed(f"There is no element {uid} on the page now. Take a new browser_snapshot.")
        self.check_for_secret(frame.url if frame.url.startswith("http") else tab.page.url)
        self._frames.add(frame)
        return Found(frame, element)

    async def ask_unless_gone(self, found: Found, function: str) -> Any:
        """None if the step has led to another page."""
        with suppress(Error):
            return await ask(found.frame, function, found.element)
        return None

    async def settle(self, *frames: Frame) -> None:
        """Waits until what the step has set off has landed."""
        main = [self.tabs.current.page.main_frame] if self.tabs.current else []
        if not await self.tabs.reactions.settle({*main, *self._frames, *frames}):
            self.tabs.note("The page is still loading. browser_wait_for can wait for it.")

    async def visit(self, page: Page, url: str, milliseconds: float) -> None:
        """Opens an address. A slow picture is no reason to fail."""
        self.admit(url)
        known = set(self.proxy.obstacles)
        try:
            response = await page.goto(url.strip(), wait_until="domcontentloaded", timeout=milliseconds)
            if response and NOT_SENT_HEADER in response.headers:
                raise Error("The page was not loaded.")
        except Error as error:
            # After a bad certificate a full Chromium looks for a captive portal, and that failing is not the cause.
            if "ERR_CERT_" in error.message:
                raise
            if "ERR_ABORTED" in error.message and self.gate.has_kept_work_back:
                raise CommandFailed("That address changes something, so opening it is a write.") from None
            for origin in [origin for origin in self.proxy.obstacles if origin not in known or url.startswith(origin)]:
                raise CommandFailed(self.proxy.obstacles.pop(origin)) from None
            raise
        with suppress(Error):
            await page.wait_for_load_state("load", timeout=min(milliseconds, 5_000))
        self.response = response

    def admit(self, url: str) -> None:
        self.check_for_secret(web_url(url))
        self.proxy.sites.admit(url)

    @property
    def status(self) -> int | None:
        return self.response.status if self.response else None

    async def take_picture(self, page: Page) -> File | None:
        """None if the page shows a secret, since none can be taken out of a picture."""
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(PICTURE_SECONDS):
                if self.call.wants_screenshot and page.url.startswith("http") and not self.tabs.dialogs.waiting:
                    words = " ".join([str(await ask(frame, "wordsOnThePage")) for frame in page.frames if frame.url])
                    if self.hider()(words) == words:
                        return File(
                            name="page.jpg", data=await page.screenshot(type="jpeg", quality=60, caret="initial")
                        )
        return None

    def check_for_input(self, frame: Frame) -> None:
        """A site's own scripts can send off whatever is put into its page."""
        if site := self.proxy.sites.refuses_input_at(frame_with_origin(frame).url.removeprefix("blob:")):
            raise CommandFailed(f"This was not done: the page belongs to {site}, which nobody has named.")

    def check_for_secret(self, url: str) -> None:
        if self.call.holds_secret and origin_of(url) not in (self.call.destinations.only or []):
            raise CommandFailed(f"A secret works only at the allowed origins, and {origin_of(url)} is not one.")


def web_url(url: str) -> str:
    try:
        scheme = origin_of(url.strip()).partition(":")[0] if urlsplit(url.strip()).hostname else ""
    except ValueError:
        scheme = ""
    if scheme not in ("http", "https"):
        raise CommandFailed(f"'{url[:200]}' cannot be opened: an address starts with http:// or https://.")
    return url.strip()
