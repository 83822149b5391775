"""One run's browser context."""

import asyncio
import logging
from contextlib import suppress
from typing import Any, Self

from playwright.async_api import Browser, BrowserContext, Error

from deskhand_browser.commands.perform import perform
from deskhand_browser.commands.scene import CommandFailed, Scene
from deskhand_browser.identity import Identity
from deskhand_browser.outline import HIDDEN
from deskhand_browser.profiles import Checkout, Profiles
from deskhand_browser.tabs import Tabs
from deskhand_contracts.browser import BrowserCall, BrowserReply
from deskhand_contracts.commands import File
from deskhand_contracts.common import well_formed
from deskhand_contracts.logins import Cookie
from deskhand_contracts.redaction import Redactor
from deskhand_service.chromium import read_login

log = logging.getLogger(__name__)

ACTION_MILLISECONDS = 8_000
SAVE_SECONDS = 10


class Session:
    def __init__(self, browser: Browser, tabs: Tabs, profiles: Profiles, checkout: Checkout) -> None:
        self._browser = browser
        self._tabs = tabs
        self._profiles = profiles
        self._checkout = checkout
        self._lost = False

    @classmethod
    async def open(cls, browser: Browser, identity: Identity, profiles: Profiles, profile: str) -> Self:
        checkout = await profiles.check_out(profile)
        state: Any = checkout.state.model_dump(
            by_alias=True, exclude_none=True, exclude={"origins": {"__all__": {"session_storage"}}}
        )
        try:
            context = await browser.new_context(storage_state=state, **identity.context_options())
        except Error as error:
            if not browser.is_connected():
                raise
            reason = error.message.splitlines()[0]
            raise CommandFailed(f"The saved login cannot be loaded ({reason}). Sign in again.") from None
        context.set_default_timeout(ACTION_MILLISECONDS)
        # Chromium rounds and drops some of what it is given, and that is no change of this run's.
        checkout.state.cookies = await _cookies(context)
        return cls(browser, Tabs(context, identity, checkout.state), profiles, checkout)

    @property
    def is_alive(self) -> bool:
        return self._browser.is_connected() and not self._lost

    async def call(self, call: BrowserCall) -> BrowserReply:
        reply = BrowserReply()
        try:
            result = await perform(Scene(self._tabs, call.last_url), call.command)
        except CommandFailed as failure:
            reply.ok, result = False, str(failure)
        except Exception:
            self._lost = True
            raise
        if not await self._save_cookies() and not reply.ok:
            result = "Chromium crashed during this call. The next call starts it again, at the last address."
        redactor = Redactor(dict.fromkeys(self._tabs.passwords, HIDDEN))
        if isinstance(result, File):
            reply.file = result
        else:
            reply.value = redactor.value(well_formed(result))
        if self._tabs.current and self._tabs.current.page.url.startswith("http"):
            reply.url = self._tabs.current.page.url
        reply.notes = [redactor.text(str(well_formed(note))) for note in self._tabs.notes]
        self._tabs.notes.clear()
        return reply

    async def close(self) -> None:
        try:
            if self.is_alive:
                async with asyncio.timeout(SAVE_SECONDS):
                    await self._tabs.note_session_storage()
                    state = await read_login(self._tabs.context, self._tabs.session_storage)
                await self._profiles.save_changes(self._checkout, state)
        except Exception as error:
            log.warning("Of the login, only the cookies were saved: %s", type(error).__name__)
        finally:
            with suppress(Exception):
                await self._tabs.context.close()

    async def stop_scripts(self) -> None:
        for tab in list(self._tabs.all):
            await self._tabs.close(tab)
        await self._save_cookies()

    async def _save_cookies(self) -> bool:
        """After every call: a site that renews its cookie may refuse the old one after a crash."""
        try:
            cookies = await _cookies(self._tabs.context)
        except Exception:
            self._lost = True
            return False
        await self._profiles.save_changes(self._checkout, self._checkout.state.model_copy(update={"cookies": cookies}))
        return True


async def _cookies(context: BrowserContext) -> list[Cookie]:
    return [Cookie.model_validate(cookie) for cookie in await context.cookies()]
