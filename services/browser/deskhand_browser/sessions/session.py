"""One run's browser context, behind its own proxy and gate."""

import asyncio
import logging
from contextlib import suppress
from typing import Any, Self

from playwright.async_api import BrowserContext, Error, Page
from pydantic import JsonValue

from deskhand_browser.chromium.process import Running
from deskhand_browser.chromium.tabs import Tab, Tabs
from deskhand_browser.commands.context import CommandContext, CommandFailed
from deskhand_browser.commands.perform import TOUCHES, perform
from deskhand_browser.commands.repeat import repeat
from deskhand_browser.commands.shown_steps import hidden_in
from deskhand_browser.commands.snapshots import view_after_step
from deskhand_browser.network.claims import Claims
from deskhand_browser.network.gate import Gate
from deskhand_browser.network.proxy import Proxy
from deskhand_browser.page import helpers
from deskhand_browser.sessions.login_watch import LoginWatch
from deskhand_browser.storage.journal import SessionJournal
from deskhand_browser.storage.profiles import Checkout, Profiles
from deskhand_contracts.browser import BrowserCall, BrowserReply, reports_failure
from deskhand_contracts.commands import File, Picture
from deskhand_contracts.common import well_formed
from deskhand_contracts.logins import Cookie
from deskhand_contracts.redaction import HIDDEN, Redactor
from deskhand_contracts.requests import WebRequest
from deskhand_sentences.coded import code_of
from deskhand_service.chromium import read_login
from deskhand_service.sites import with_login_hosts

log = logging.getLogger(__name__)

ACTION_MILLISECONDS = 8_000
NOTE_CHARACTERS = 500
SAVE_SECONDS = 10
WRITE_SECONDS = 30
LAST_WRITE_SECONDS = 5
# A cookie that is shorter is a preference, such as a language, and hiding its value would spoil text.
SHORTEST_SECRET_COOKIE = 12


class Session:
    def __init__(
        self,
        chromium: Running,
        context: BrowserContext,
        proxy: Proxy,
        journal: SessionJournal,
        profiles: Profiles,
        checkout: Checkout,
        call: BrowserCall,
    ) -> None:
        self._chromium = chromium
        self._proxy = proxy
        self._journal = journal
        self._profiles = profiles
        self._checkout = checkout
        self._call = call
        self._lost = False
        self._context: CommandContext | None = None
        self._has_websockets = call.permit.background
        self._gate = Gate(journal, proxy, call, lambda: self._redactor(all_cookies=True))
        self._tabs = Tabs(context, chromium, self._gate, proxy, checkout.state)
        self._gate.http_basic = checkout.http_basic
        self._login = LoginWatch(checkout, self._gate, call)
        context.on("response", self._login.note)

    @classmethod
    async def open(
        cls, chromium: Running, proxy: Proxy, journal: SessionJournal, profiles: Profiles, call: BrowserCall
    ) -> Self:
        checkout = await profiles.check_out(call.profile)
        checkout.may_delete = call.may_sign_out
        await proxy.start()
        try:
            context = await chromium.new_context(checkout.state, proxy.port, websockets=call.permit.background)
            context.set_default_timeout(ACTION_MILLISECONDS)
            await context.add_init_script(helpers.INSTALL)
            # Chromium rounds and drops some of what it is given, and that is no change of this run's.
            checkout.state.cookies = await _cookies(context)
        except BaseException as error:
            proxy.close()
            if not isinstance(error, Error) or not chromium.browser.is_connected():
                raise
            reason = error.message.splitlines()[0]
            raise CommandFailed(f"The saved login cannot be loaded ({reason}). Sign in again.") from None
        session = cls(chromium, context, proxy, journal, profiles, checkout, call)
        await session._tabs.sockets.install(context)
        return session

    @property
    def claims(self) -> Claims:
        return self._gate.claims

    @property
    def has_messages_waiting(self) -> bool:
        """What a site keeps for a WebSocket ends with it, so no replay could bring such a page back."""
        return bool(self._tabs.sockets.asked_about)

    @property
    def page(self) -> Page | None:
        """The one that it works in."""
        tabs = (self._context and self._context.used, self._tabs.current)
        return next((tab.page for tab in tabs if tab and not tab.page.is_closed()), None)

    @property
    def shown_url(self) -> str:
        return self._redactor().text(self.page.url) if self.page else ""

    async def can_serve(self, call: BrowserCall) -> bool:
        """Whether a worker's WebSockets work is fixed when a context is made, and so is its login."""
        if self._login.has_had_doubts and await self._profiles.version_of(self._checkout.id) != self._checkout.version:
            return False
        return self._is_alive and self._has_websockets == call.permit.background

    async def call(self, call: BrowserCall) -> BrowserReply:
        self._call = call
        self._login.begin(call)
        self._proxy.apply(with_login_hosts(call.destinations, self._checkout.hosts))
        self._gate.begin(call)
        reply, ended_in = BrowserReply(), None
        self._context = CommandContext(self._tabs, self._gate, self._proxy, call, lambda: self._redactor().text)
        try:
            result = await self._perform(self._context)
            reply.view = self._context.view
            ended_in = self._tabs.current or self._context.used  # A crash may close it before the reply is made.
        except CommandFailed as failure:
            reply.ok, result = False, str(failure)
        except Exception as error:
            log.error("A browser call failed: %s", type(error).__name__)
            reply.ok, result, self._lost = False, "", True
        await self._gate.end(WRITE_SECONDS)
        if not self._lost:
            await self._login.report(self._context, reply, result)
        if not reply.ok or reports_failure(result) or reply.unauthorized or reply.may_be_signed_out_at:
            self._tabs.reuse.note_failure()
        elif call.page == "action" and self._gate.steps.current.answered:
            self._tabs.reuse.note_action()
        history, self._gate.replay.to_save = self._gate.replay.to_save, None
        if (reply.unauthorized or reply.may_be_signed_out_at) and call.command.do in TOUCHES and not call.repeats:
            history = history or self._gate.replay.history_before_the_answers(call.id)
        if history:
            await self._journal.save_history(history)
        # A script that fails because its write was held has done as expected.
        if (not reply.ok or reports_failure(result)) and not self._gate.has_kept_work_back:
            reply.screenshot = await self._screenshot(self._context)
        if self._gate.has_a_click_written or isinstance(call.command, Picture):
            reply.picture = self._context.picture or await self._screenshot(self._context)
        elif call.pictures_the_step and not reply.screenshot:
            reply.step_picture = await self._screenshot(self._context)
        if not await self._save_cookies() and not reply.ok:
            reply.interrupted = True
            result = "Chromium crashed during this call. The next call starts it again, at the last address."
        return self._filled_in(reply, result, self._tabs.current or ended_in)

    async def close(self, *, abruptly: bool = False) -> None:
        """Closing abruptly stops scripts before anything else, and so loses the tabs' sessionStorage."""
        try:
            if abruptly:
                self._gate.revoke()
            async with asyncio.timeout(SAVE_SECONDS):
                await self._tabs.leave_dialog()
                await (self._tabs.close_all() if abruptly else self._tabs.note_session_storage())
                state = await read_login(self._tabs.context, self._tabs.session_storage)
                await self._profiles.save_changes(self._checkout, state)
                await self._tabs.close_all(lingering=self._call.permit.background and not abruptly)
        except Exception as error:
            log.warning("Of the login, only the cookies were saved: %s", type(error).__name__)
        finally:
            await self._gate.end(LAST_WRITE_SECONDS, for_good=True)
            self._tabs.sockets.close()
            self._proxy.close()
            with suppress(Exception):
                await asyncio.wait_for(self._tabs.context.close(), SAVE_SECONDS)
            self._chromium.interceptor.forget(self._gate)

    async def _perform(self, context: CommandContext) -> JsonValue | File:
        sockets, call = self._tabs.sockets, context.call
        if call.repeats and self.has_messages_waiting:
            self._tabs.reactions.begin_step()
            if sockets.send_again():
                await context.settle()
                context.view = await view_after_step(context) if call.by_model else None
                return "The owner said yes, and the page's message was sent."
        if call.page == "current":
            sockets.asked_about.clear()
        saved = await self._journal.saved_history() if call.repeats or call.resumes else None
        if saved and saved.steps and not call.repeats:
            stopped = saved.steps[-1].call_id
            if not stopped.startswith(f"{call.resumes}."):
                return await perform(context)
            context.call = call.model_copy(update={"repeats": stopped})
        return await (repeat(context, saved) if saved and saved.steps else perform(context))

    @property
    def _is_alive(self) -> bool:
        return self._chromium.browser.is_connected() and not self._lost

    async def _screenshot(self, context: CommandContext) -> File | None:
        with suppress(Exception):  # Whatever made the call fail may keep the page from being drawn.
            return await context.take_picture(self.page) if self.page else None
        return None

    def _filled_in(self, reply: BrowserReply, result: Any, tab: Tab | None) -> BrowserReply:
        tabs, proxy, redactor = self._tabs, self._proxy, self._redactor()
        if isinstance(result, File):
            reply.file = result
        else:
            reply.value = redactor.value(well_formed(result))
            reply.value = result if code_of(result) and reply.value == result else reply.value
        url = tab.page.url if tab and self._call.page == "current" else ""
        # It is opened again after a wait or a crash.
        if url.startswith("http") and not self._gate.is_a_write(WebRequest("GET", url)):
            reply.url = redactor.text(url)
        reply.may_write_later = tabs.current is not None and self._gate.steps.was_worked(tabs.current)
        reply.passed_as_reads = [*self._gate.passed_as_reads]
        notes = [*tabs.notes, *list(proxy.obstacles.values())[:10]]
        reply.notes = [redactor.text(str(well_formed(note)))[:NOTE_CHARACTERS] for note in notes]
        reply.blocked = list(map(redactor.text, proxy.blocked))
        proxy.sites.report(reply, redactor.text)
        if context := self._context:
            reply.steps = [hidden_in(step, redactor) for step in context.steps]
        for news in (tabs.notes, proxy.obstacles, proxy.blocked, self._gate.passed_as_reads):
            news.clear()
        return reply

    def _redactor(self, *, all_cookies: bool = False) -> Redactor:
        cookies = [
            cookie.value
            for cookie in self._checkout.state.cookies
            if (cookie.http_only or all_cookies) and len(cookie.value) >= SHORTEST_SECRET_COOKIE
        ]
        saved = [secret for account in self._checkout.accounts for secret in account.secrets]
        return Redactor(dict.fromkeys([*self._tabs.passwords, *saved, *cookies], HIDDEN) | self._call.secrets)

    async def _save_cookies(self) -> bool:
        """After every call: a site that renews its cookie may refuse the old one after a crash."""
        try:
            cookies = await asyncio.wait_for(_cookies(self._tabs.context), SAVE_SECONDS)
        except Exception:
            self._lost = True
            return False
        await self._profiles.save_changes(self._checkout, self._checkout.state.model_copy(update={"cookies": cookies}))
        return not self._lost


async def _cookies(context: BrowserContext) -> list[Cookie]:
    return [Cookie.model_validate(cookie) for cookie in await context.cookies()]
