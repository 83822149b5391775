"""What a command works on."""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from playwright.async_api import Error, Locator, Page

from deskhand_browser.tabs import Tab, Tabs


class CommandFailed(Exception):
    """Its message is for the decider, and says what to do instead."""


@dataclass(frozen=True)
class Scene:
    tabs: Tabs
    last_url: str | None

    async def tab(self) -> Tab:
        """The current tab. After a wait, a timeout or a crash, the last address is opened again."""
        if self.tabs.current:
            return self.tabs.current
        if not self.last_url:
            raise CommandFailed("No page is open. Call browser_navigate first.")
        tab = await self.tabs.open()
        try:
            await visit(tab.page, self.last_url, 30_000)
        except BaseException:
            await self.tabs.close(tab)
            raise
        return tab

    async def element(self, uid: str) -> Locator:
        stale = CommandFailed(f"There is no element {uid} on the page now. Take a new browser_snapshot.")
        ref = uid.strip("[] ")
        if not (ref.isascii() and ref.isalnum()):
            raise stale
        element = (await self.tab()).page.get_by_ref(ref)
        try:
            # Acting on a stale ref would wait out the whole timeout.
            found = await element.count()
        except Error:
            found = 0
        if not found:
            raise stale
        return element


def web_url(url: str) -> str:
    try:
        scheme = urlsplit(url.strip()).scheme
    except ValueError:
        scheme = ""
    if scheme not in ("http", "https"):
        raise CommandFailed(f"'{url[:200]}' cannot be opened: an address starts with http:// or https://.")
    return url.strip()


async def visit(page: Page, url: str, milliseconds: float) -> int | None:
    """Opens an address, and returns its status. A slow picture is no reason to fail."""
    response = await page.goto(web_url(url), wait_until="domcontentloaded", timeout=milliseconds)
    with suppress(Error):
        await page.wait_for_load_state("load", timeout=min(milliseconds, 5_000))
    return response.status if response else None
