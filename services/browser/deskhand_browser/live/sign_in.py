"""A browser context that the owner drives, to sign in. What they type is kept only if they ask for that."""

import asyncio
import logging
import re
from contextlib import suppress
from typing import Self

from playwright.async_api import BrowserContext, Dialog, Error, Page, Response, ViewportSize

from deskhand_browser.chromium.process import Running
from deskhand_browser.chromium.tabs import restore_session_storage
from deskhand_browser.live.input import LOOK_SECONDS, InputDevices, focused_field, typed_password
from deskhand_browser.live.recording.demonstration import Demonstration
from deskhand_browser.live.recording.recorder import Recorder
from deskhand_browser.network.proxy import Proxy
from deskhand_browser.page import helpers
from deskhand_browser.page.sign_in import look_at
from deskhand_browser.signing_in.learning import OwnersSignIn, home_at
from deskhand_browser.signing_in.pages import SignInPages
from deskhand_browser.storage.profiles import Checkout
from deskhand_browser.storage.tables import KnownSignIn
from deskhand_contracts.browser import Destinations
from deskhand_contracts.common import well_formed
from deskhand_contracts.live import (
    Allow,
    Go,
    Key,
    Mouse,
    PageDialog,
    Pick,
    Reply,
    Resize,
    Step,
    Text,
    ViewerInput,
    ViewState,
    Wheel,
)
from deskhand_contracts.logins import Credentials, StorageState
from deskhand_dhp.policy import origin_of
from deskhand_service.background import first_of
from deskhand_service.chromium import note_needs, read_login, read_session_storage
from deskhand_service.clock import Clock

log = logging.getLogger(__name__)

MAX_WAITING_INPUT = 2_000
INPUT_SECONDS = 10


class SignInView:
    def __init__(
        self, chromium: Running, context: BrowserContext, proxy: Proxy, checkout: Checkout, clock: Clock
    ) -> None:
        self.checkout = checkout
        self.needs = note_needs(context)
        self.recorder: Recorder | None = None
        self.secrets: dict[str, str] = {}
        self.used_at = clock.now()
        self._chromium = chromium
        self._context = context
        self._proxy = proxy
        self._clock = clock
        self._pages = SignInPages(chromium, context)
        self._pages.http_basic = checkout.http_basic
        self._typed = OwnersSignIn(context)
        self._declined: Response | None = None
        self._devices = InputDevices()
        self._session_storage = {stored.origin: stored.session_storage for stored in checkout.state.origins}
        self._size: ViewportSize | None = None
        self._titles: dict[Page, str] = {}
        self._dialog: Dialog | None = None
        self._replies: asyncio.Queue[Reply] = asyncio.Queue()
        self._waiting: list[ViewerInput] = []
        self._has_input = asyncio.Event()
        self._working = asyncio.create_task(self._work())
        context.on("dialog", self._ask)

    @classmethod
    async def open(cls, chromium: Running, proxy: Proxy, checkout: Checkout, rules: Destinations, clock: Clock) -> Self:
        """It starts from the saved login, so that signing in to one system keeps the others."""
        await proxy.start()
        proxy.apply(rules)
        try:
            context = await chromium.new_context(checkout.state, proxy.port, websockets=True)
            await context.add_init_script(helpers.INSTALL)
        except BaseException:
            proxy.close()
            raise
        return cls(chromium, context, proxy, checkout, clock)

    @property
    def page(self) -> Page | None:
        return self._pages.current

    @property
    def is_over(self) -> bool:
        return self._working.done() or not self._chromium.browser.is_connected()

    async def state(self) -> ViewState:
        page, dialog, field = self.page, self._dialog, None
        if page and not dialog:
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(2 * LOOK_SECONDS):
                    if self._size and page.viewport_size != self._size:
                        await page.set_viewport_size(self._size)
                    self._titles[page], field = await asyncio.gather(page.title(), focused_field(page))
        pages = self._pages.all
        state = {
            "url": page.url[:2000] if page and page.url.startswith("http") else "",
            "tabs": [self._titles.get(other, "")[:100] for other in pages],
            "current": pages.index(page) if page in pages else 0,
            "dialog": dialog and dict(PageDialog(kind=dialog.type, message=dialog.message[:2000])),
            "notice": next((why for at, why in self._proxy.obstacles.items() if at not in self._proxy.blocked), None),
        }
        if origin := self._asks_for_http_basic_at:
            self._pages.http_basic.pop(origin, None)  # Each request would be one more wrong try.
            state["dialog"] = dict(PageDialog(kind="http_basic", message=origin))
        shown = ViewState.model_validate(well_formed(state))
        shown.field, shown.options, shown.blocked = field, self._devices.options, list(self._proxy.blocked)
        return shown

    def take(self, given: ViewerInput) -> None:
        if not isinstance(given, Resize):  # An open tab sends one with each new connection.
            self.used_at = self._clock.now()
        if isinstance(given, Reply) and not self._asks_for_http_basic_at:
            # Out of turn, since the click that opened the dialog waits for it.
            if self._dialog and self._replies.empty():
                self._replies.put_nowait(given)
        elif len(self._waiting) < MAX_WAITING_INPUT:
            if given.do == "move" and self._waiting and self._waiting[-1].do == "move":
                self._waiting.pop()
            self._waiting.append(given)
            self._has_input.set()

    async def prepare_to_record(self, secrets: dict[str, str]) -> None:
        self.recorder, self.secrets = Recorder(self._context), secrets
        self.recorder.secrets.values.update(secret for it in self.checkout.accounts for secret in it.secrets)

    def record(self, recorder: Recorder) -> None:
        if not recorder.is_recording:
            recorder.is_recording = True
            # What is sent from now on is work, and must never be offered as something that signing in needs.
            self.needs = self.needs.model_copy(update={"requests": self.needs.requests.copy()})
            if self.page and recorder.can_reload(self.page):  # The list may be open already.
                self.take(Step(do="reload"))

    async def login(self) -> StorageState:
        await self._note_session_storage()
        return await read_login(self._context, self._session_storage)

    async def learned(self) -> dict[str, KnownSignIn] | None:
        """By the system's origin. None if the page does not look signed in."""
        if not (self.page and self.page.url.startswith("http")):
            return None if self._pages.status >= 400 else {}
        url, seen = self.page.url, await look_at(self.page)
        asks_for_more = seen.fields == ["code"] and self._typed.password and not seen.can_sign_out
        if seen.looks_signed_out or asks_for_more or (self._pages.status >= 400 and not seen.can_sign_out):
            return None
        before = self.checkout.sign_ins.get(origin_of(url))
        return {origin_of(url): self._typed.learned(url, seen, self.needs.origins, before)}

    def credentials_to_keep(self, *, is_wished: bool) -> list[tuple[Credentials, bool]]:
        """With whether they are for HTTP Basic. Those are always kept, unless they were refused: they are the login."""
        home = home_at(self.page.url) if self.page and self.page.url.startswith("http") else None
        saved = {(it.row.origin, it.credentials.username): it.credentials.totp for it in self.checkout.accounts}
        kept = []
        for typed, is_http_basic in self._typed.credentials(with_the_forms=is_wished):
            if not is_http_basic or typed.origin in self._pages.http_basic:
                url = home if home and origin_of(home) == typed.origin else typed.url
                totp = saved.get((typed.origin, typed.username))
                kept.append((typed.model_copy(update={"url": url, "totp": totp}), is_http_basic))
        return kept

    async def close(self) -> None:
        self._working.cancel()
        if self.recorder:
            self.recorder.close()
        self._replies.put_nowait(Reply(do="dismiss"))
        self._proxy.close()
        with suppress(Exception):
            await asyncio.wait_for(self._context.close(), 10)
        self._chromium.interceptor.forget(self._pages)

    async def _work(self) -> None:
        while await self._has_input.wait():
            self._has_input.clear()
            while self._waiting:
                given = self._waiting.pop(0)
                try:
                    await first_of(self._do(given), asyncio.sleep(INPUT_SECONDS))
                except Exception as error:
                    log.debug("An input had no effect: %s", type(error).__name__)  # Its message may quote a key.

    async def _do(self, given: ViewerInput) -> None:
        match given:
            case Resize():
                self._size = ViewportSize(width=given.width, height=given.height)
            case Go():
                await self._go(given.url)
            case Reply():
                await self._answer_http_basic(given)
            case Allow():
                self._allow(given.origin)
                if self.page:
                    await self.page.reload(wait_until="commit")
            case Pick(do="tab", index=int(index)) if index < len(self._pages.all):
                self._pages.current = self._pages.all[index]
            case Step() if page := self.page:
                await self._note_session_storage()
                self._proxy.obstacles.clear()
                if given.do == "close":
                    await page.close()
                else:
                    await (page.go_back if given.do == "back" else page.reload)(wait_until="commit")
                    if self._demonstration:
                        self._demonstration.note_opened(page.url)
            case Mouse() | Wheel() | Key() | Text() | Pick(do="option") if self.page:
                if given.do == "down" or (isinstance(given, Key) and given.key in ("Enter", "NumpadEnter", "Tab")):
                    await self._typed.note_typed(self.page)
                await self._note_input(self.page, given)
                await self._devices.do(self.page, given)
                if self.recorder and isinstance(given, Key | Text):
                    self.recorder.secrets.learn_typed(await typed_password(self.page))

    @property
    def _demonstration(self) -> Demonstration | None:
        return self.recorder.demonstration if self.recorder and self.recorder.is_recording else None

    @property
    def _asks_for_http_basic_at(self) -> str | None:
        return None if self._pages.last_answer is self._declined else self._pages.asks_for_http_basic_at

    async def _answer_http_basic(self, reply: Reply) -> None:
        origin, answer = self._asks_for_http_basic_at, self._pages.last_answer
        self._declined = answer
        if origin and answer and reply.do == "accept" and reply.text and reply.password:
            given = Credentials(url=origin, username=reply.text[:500], password=reply.password[:1000])
            self._typed.note_http_basic(given)
            self._pages.http_basic[origin] = given.as_http_basic
            if self.recorder:
                self.recorder.secrets.values.update([given.password, given.as_http_basic])
            await self._go(answer.url)

    async def _note_input(self, page: Page, given: Mouse | Wheel | Key | Text | Pick) -> None:
        if self._demonstration is None or isinstance(given, Wheel):
            return
        await self._devices.point(page, given)
        if not isinstance(given, Pick):
            await self._demonstration.note_input(page, given)
        elif given.index is not None and given.index < len(options := self._devices.options or []):
            await self._demonstration.note_option(page, options[given.index].label)

    async def _go(self, url: str) -> None:
        if self._demonstration:
            self._demonstration.note_opened(url)
        await self._note_session_storage()
        self._allow(origin_of(url))
        if (page := self.page) is None:
            page = await self._pages.open()
            await restore_session_storage(page, self._session_storage)
        try:
            await page.goto(url, wait_until="commit", timeout=INPUT_SECONDS * 900)
        except Error as error:
            why = next(iter(re.findall(r"net::\w+", error.message)), "it timed out")
            self._proxy.obstacles.setdefault(origin_of(url), f"{origin_of(url)} could not be opened: {why}.")

    def _allow(self, origin: str) -> None:
        """For this sign-in alone. An address that is always closed stays so."""
        rules = self._proxy.rules
        self._proxy.apply(rules.model_copy(update={"named": [*rules.named, origin]}))
        self._proxy.obstacles.clear()
        self._proxy.blocked.clear()

    async def _note_session_storage(self) -> None:
        self._session_storage |= await read_session_storage(self._pages.all)

    async def _ask(self, dialog: Dialog) -> None:
        with suppress(Error):
            if self._dialog or dialog.type == "beforeunload":
                await (dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss())
                return
            self._dialog = dialog
            reply, self._dialog = await self._replies.get(), None
            if self._demonstration and dialog.page and dialog.type != "alert":
                self._demonstration.note_reply(dialog.page, reply)
            await (dialog.accept(reply.text) if reply.do == "accept" else dialog.dismiss())
