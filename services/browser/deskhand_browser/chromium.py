"""One Chromium, started when it is first needed and again after a crash."""

import asyncio
import logging
import os
from contextlib import suppress

from playwright.async_api import Browser, Error, Playwright, async_playwright

from deskhand_contracts.common import Diagnosis
from deskhand_service.chromium import NoBrowser, find_chromium

log = logging.getLogger(__name__)

_FLAGS = ["--disable-blink-features=AutomationControlled", "--disable-quic"]
_REMEDY = (
    "Run scripts/install, or install Chromium (on Debian: apt install chromium-headless-shell; anywhere: "
    "playwright install --only-shell chromium), or set DESKHAND_BROWSER to a Chrome, Chromium or Edge."
)


class Chromium:
    def __init__(self, setting: str | None) -> None:
        self._setting = setting
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._changing = asyncio.Lock()

    async def browser(self) -> Browser:
        async with self._changing:
            if self._browser is None or not await _answers(self._browser):
                await self._stop()
                self._browser = await self._start()
            return self._browser

    async def stop(self) -> None:
        async with self._changing:
            await self._stop()

    async def _start(self) -> Browser:
        path = find_chromium(self._setting)
        self._driver = await async_playwright().start()
        try:
            browser = await self._driver.chromium.launch(
                executable_path=path,
                args=_FLAGS,
                env={name: value for name, value in os.environ.items() if not name.startswith("DESKHAND_")},
                handle_sigint=False,
                handle_sigterm=False,
            )
        except Error as error:
            await self._stop()
            raise NoBrowser(f"Chromium did not start: {error.message.splitlines()[0]}") from None
        log.info("Chromium %s started", browser.version)
        return browser

    async def _stop(self) -> None:
        browser, driver, self._browser, self._driver = self._browser, self._driver, None, None
        # Either may be dead already, and Playwright reports that as a bare Exception.
        if browser:
            with suppress(Exception):
                await asyncio.wait_for(browser.close(), 10)
            log.info("Chromium stopped")
        if driver:
            with suppress(Exception):
                await asyncio.wait_for(driver.stop(), 10)


async def _answers(browser: Browser) -> bool:
    """`is_connected` stays true when it is Playwright's driver that died."""
    try:
        async with asyncio.timeout(20):
            await (await browser.new_browser_cdp_session()).detach()
    except Exception:
        return False
    return True


async def diagnose_browser(setting: str | None) -> Diagnosis:
    chromium = Chromium(setting)
    try:
        browser = await chromium.browser()
        await (await browser.new_page()).evaluate("1")
        place = find_chromium(setting) or "Playwright's own download"
        return Diagnosis(subject="browser", ok=True, detail=f"Chromium {browser.version} runs ({place})")
    except (NoBrowser, Error) as error:
        return Diagnosis(subject="browser", ok=False, detail=str(error), remedy=_REMEDY)
    finally:
        await chromium.stop()
