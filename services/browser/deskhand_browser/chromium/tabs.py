"""The tabs of one run. Popups, downloads and file choosers are dealt with here, so that none can hang it."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Download, Error, FileChooser, Frame, Page

from deskhand_browser.chromium.dialogs import Dialogs
from deskhand_browser.chromium.identity import SCREENS, Device
from deskhand_browser.chromium.loading import Loads
from deskhand_browser.chromium.process import Running
from deskhand_browser.chromium.reuse import Reuse
from deskhand_browser.chromium.served_html import ServedHtml
from deskhand_browser.network.gate import Gate
from deskhand_browser.network.proxy import Proxy
from deskhand_browser.network.reactions import QUIET_SECONDS, Reactions
from deskhand_browser.network.sockets import Sockets
from deskhand_contracts.logins import StorageState, StoredItem
from deskhand_dhp.policy import origin_of
from deskhand_service.chromium import read_session_storage
from deskhand_service.ids import new_id

MAX_TABS = 10
MAX_NOTES = 20
CLOSE_SECONDS = 3

_RESTORE_SESSION_STORAGE = """try {
  if (!sessionStorage.length)
    for (const [name, value] of (%s)[location.origin] ?? []) sessionStorage.setItem(name, value)
} catch {}"""


async def restore_session_storage(page: Page, by_origin: dict[str, list[StoredItem]]) -> None:
    stored = {origin: [[item.name, item.value] for item in items] for origin, items in by_origin.items()}
    if any(stored.values()):
        await page.add_init_script(_RESTORE_SESSION_STORAGE % json.dumps(stored))


@dataclass(eq=False)
class Tab:
    page: Page
    devtools: "asyncio.Future[CDPSession]" = field(init=False)
    id: str = field(default_factory=lambda: new_id("tab"))
    device: Device = "pc"
    outline: list[str] = field(default_factory=list)
    """The lines of the latest snapshot."""
    shown: list[str] = field(default_factory=list)
    """The lines of the latest that the model was given, whole or as changes."""
    frames_by_uid: dict[int, Frame] = field(default_factory=dict)
    """For the elements that are not in the main frame."""
    has_opened_another: bool = False

    @property
    def frames(self) -> list[Frame]:
        """The main one, and those in which the latest snapshot gave a uid."""
        return [*dict.fromkeys([self.page.main_frame, *self.frames_by_uid.values()])]


class Tabs:
    def __init__(
        self, context: BrowserContext, chromium: Running, gate: Gate, proxy: Proxy, login: StorageState
    ) -> None:
        self.context = context
        self.all: list[Tab] = []
        self.current: Tab | None = None
        self.notes: list[str] = []
        self.downloads: asyncio.Queue[Download] = asyncio.Queue()
        self.passwords: set[str] = set()
        self.next_uid = 1
        self.dialogs = Dialogs(self.note)
        self.reactions = Reactions(context, lambda: gate.is_writing)
        self.loads = Loads(context)
        self.reuse = Reuse(context, self.loads)
        self.served = ServedHtml()
        self.lines_of_the_list: set[str] = set()
        """What the pages of the latest list said. On an item's page, these are not the item's own."""
        self.wanted_chooser: asyncio.Future[FileChooser] | None = None
        self.session_storage = {it.origin: it.session_storage for it in login.origins if it.session_storage}
        self.user_agent = chromium.identity.user_agent("pc")
        self._chromium = chromium
        self._gate = gate
        self.sockets = Sockets(gate, proxy, self.reactions, self.user_agent, self._tab_of)
        self._clean: Tab | None = None
        self._clean_began_with: dict[str, list[StoredItem]] = {}
        context.on("page", self._adopt)
        context.on("dialog", self.dialogs.on_dialog)

    @property
    def spare(self) -> Tab | None:
        """The clean tab, if it may become the run's first."""
        return self._clean if self.reuse.is_the_clean_tab_spare else None

    async def open(self) -> Tab:
        """A new tab, with the sessionStorage that the login has by now. It becomes the current one."""
        await self.note_session_storage()
        if len(self.all) >= MAX_TABS:
            self.note(f"The oldest tab was closed: at most {MAX_TABS} stay open.")
            await self.close(self.all[0])
        self.current = await self._take_spare() or await self._new_tab()
        return self.current

    def out_of_reach(self) -> list[Tab]:
        """The open tabs in which no decider can have left anything."""
        is_alone = len(self.all) == 1 and self.reuse.are_the_runs_tabs_untouched and not self.dialogs.waiting
        tabs = [self._clean, self.current if is_alone else None]
        return [tab for tab in tabs if tab and tab.device == "pc" and not tab.has_opened_another]

    async def open_clean(self, url: str) -> Tab:
        """A tab that is in no list, so that no other command can have touched it. The caller opens `url` in it."""
        await self.note_session_storage()
        if tab := self._clean:
            if await self._is_as_good_as_new(tab, url):  # A new tab costs three times a new page in an old one.
                return tab
            await self.close(tab)
        self._clean = tab = await self._new_tab()
        self._clean_began_with = self.session_storage
        self.all.remove(tab)
        # A service worker is shared with the other tabs, and so is the cache that it answers from.
        await (await tab.devtools).send("Network.setBypassServiceWorker", {"bypass": True})
        return tab

    async def close(self, tab: Tab) -> None:
        """The only sure way to stop whatever a page's scripts are doing."""
        self._forget(tab)
        with suppress(Error, TimeoutError):
            try:
                await asyncio.wait_for(tab.page.close(), CLOSE_SECONDS)
            except TimeoutError:  # Playwright asks once, and then waits for ever.
                await asyncio.wait_for((await tab.devtools).send("Page.close"), CLOSE_SECONDS)

    async def close_all(self, *, lingering: bool = False) -> None:
        """`lingering` gives pages a moment for what they send as they close."""
        await asyncio.gather(*(self.close(tab) for tab in [*self.all, self._clean] if tab))
        if lingering:
            await asyncio.sleep(QUIET_SECONDS)

    async def use_device(self, tab: Tab, device: Device) -> None:
        if device != tab.device:
            width, height = SCREENS[device]
            devtools = await tab.devtools
            await self._chromium.identity.present(devtools, device)
            await devtools.send("Emulation.setTouchEmulationEnabled", {"enabled": device == "h5"})
            await tab.page.set_viewport_size({"width": width, "height": height})
            tab.device = device

    async def note_session_storage(self) -> None:
        """It can be read only while a tab shows its origin, so this comes before leaving one."""
        if self.current and not self.dialogs.waiting:
            found = self.session_storage | await read_session_storage([self.current.page])
            self.session_storage = {origin: items for origin, items in found.items() if items}

    async def hear_out(self, tab: Tab) -> None:
        """A round trip on the watcher's own channel, after which it knows of each write that the page has begun."""
        with suppress(Error, TimeoutError):
            await asyncio.wait_for((await tab.devtools).send("Runtime.getIsolateId"), QUIET_SECONDS * 5)

    async def leave_dialog(self) -> None:
        """Says no to the question that is open, and to any that follows from that."""
        if dialog := self.dialogs.waiting:
            self.note(f"A dialog ({dialog.type}) was dismissed: {dialog.message}")
            with self.dialogs.treated_as("dismiss"):
                await self.dialogs.answer(accept=False)
                if self.current:
                    await self.hear_out(self.current)

    def note(self, text: str) -> None:
        if len(self.notes) < MAX_NOTES and text not in self.notes:
            self.notes.append(text)

    def note_passwords(self, values: list[str]) -> None:
        # An outline collapses white space.
        self.passwords |= {form for value in values for form in (value, " ".join(value.split())) if form}

    async def _is_as_good_as_new(self, clean: Tab, url: str) -> bool:
        """A popup can reach its opener, going to a fragment may load nothing, and sessionStorage outlasts a page."""
        if clean.has_opened_another or clean.page.is_closed() or "#" in url:
            return False
        if not clean.page.url.startswith(f"{origin_of(url)}/"):
            return False
        own = await read_session_storage([clean.page])
        is_untouched = own == {origin_of(url): self._clean_began_with.get(origin_of(url), [])}
        return is_untouched and self._clean_began_with == self.session_storage

    async def _take_spare(self) -> Tab | None:
        """A run that never needs a clean page then has one tab, and so one process of Chromium's."""
        tab = self.spare
        if tab is None or self.all or tab.page.is_closed() or self.session_storage != self._clean_began_with:
            return None
        self._clean = None
        self.all.append(tab)
        await (await tab.devtools).send("Network.setBypassServiceWorker", {"bypass": False})
        return tab

    async def _new_tab(self) -> Tab:
        page = await self.context.new_page()
        tab = next(tab for tab in self.all if tab.page is page)
        await restore_session_storage(page, self.session_storage)
        await tab.devtools
        return tab

    async def _attach(self, tab: Tab) -> CDPSession:
        devtools = await self.context.new_cdp_session(tab.page)
        self.reactions.watch_navigations(devtools)
        devtools.on("Page.frameNavigated", lambda event: self._note_new_page(tab, event["frame"]))
        await asyncio.gather(self._gate.watcher.watch(tab, devtools), self._chromium.identity.present(devtools, "pc"))
        self._chromium.interceptor.gates[self._gate.watcher.context_id] = self._gate
        return devtools

    def _adopt(self, page: Page) -> None:
        tab = Tab(page)
        tab.devtools = asyncio.ensure_future(self._attach(tab))
        # A popup may be gone already, and that is no error to log.
        tab.devtools.add_done_callback(lambda done: done.cancelled() or done.exception())
        page.on("filechooser", self._choosing)
        self.all.append(tab)
        page.on("close", lambda _: self._forget(tab))
        page.on("crash", lambda _: self.close(tab))
        page.on("popup", lambda popup: self._popped_up(tab, popup))
        page.on("download", self._downloading)

    def _note_new_page(self, tab: Tab, frame: dict[str, Any]) -> None:
        if "parentId" in frame:
            return
        self._gate.steps.note_new_page(tab)
        self._gate.replay.note_page(tab, frame["url"] + frame.get("urlFragment", ""))
        self.sockets.close_those_of(tab)

    def _tab_of(self, frame: Frame) -> Tab | None:
        return next((tab for tab in [*self.all, self._clean] if tab and tab.page is frame.page), None)

    def _forget(self, tab: Tab) -> None:
        self._gate.steps.forget(tab)
        self._gate.replay.forget(tab)
        self.sockets.close_those_of(tab)
        if tab in self.all:
            self.all.remove(tab)
        if self.current is tab:
            self.current = None

    async def _popped_up(self, opener: Tab, page: Page) -> None:
        opener.has_opened_another = True
        index, tab = next(((i, tab) for i, tab in enumerate(self.all) if tab.page is page), (0, None))
        if tab and index >= MAX_TABS:
            await self.close(tab)
        elif tab:
            self.note(f"The page opened tab {index} ({page.url}). Select it with browser_tab.")

    def _downloading(self, download: Download) -> None:
        self.note(f"The page is downloading {download.suggested_filename}. Save it with browser_download.")
        self.downloads.put_nowait(download)

    def _choosing(self, chooser: FileChooser) -> None:
        if self.wanted_chooser and not self.wanted_chooser.done():
            self.wanted_chooser.set_result(chooser)
        else:
            self.note("The page asks for a file. Call browser_upload_file with the uid of what you clicked.")
