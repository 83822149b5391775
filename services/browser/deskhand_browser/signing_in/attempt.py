"""One go through a system's sign-in pages, in a browser context of its own."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Self

from playwright.async_api import BrowserContext, Error, Page, Request

from deskhand_browser.chromium.process import Running
from deskhand_browser.chromium.tabs import restore_session_storage
from deskhand_browser.network.frames import frame_with_origin
from deskhand_browser.network.proxy import NOT_SENT_HEADER, Proxy
from deskhand_browser.page import helpers
from deskhand_browser.page.sign_in import Part, SignInLook, look_at
from deskhand_browser.signing_in.confinement import Confinement
from deskhand_browser.signing_in.pages import SignInPages
from deskhand_browser.storage.credentials import Account
from deskhand_browser.storage.profiles import Checkout
from deskhand_contracts.browser import Destinations
from deskhand_contracts.logins import StorageState, codes_from
from deskhand_dhp.policy import origin_of
from deskhand_sentences.catalogue import Say
from deskhand_service.chromium import read_login, read_session_storage

MOST_PAGES = 12
PAGE_SECONDS = 15
QUIET_SECONDS = 0.4
# A script may take this long to show what follows a form that it has sent.
DRAW_SECONDS = 3
SHORTEST_CODE_SECONDS = 3


class NotSignedIn(Exception):
    """Its message is for the owner."""


class Refused(NotSignedIn):
    """The site has asked for the same again."""

    def __init__(self, *, was_the_password: bool) -> None:
        super().__init__(Say.PASSWORD_REFUSED() if was_the_password else Say.TRIES_USED_UP())
        self.was_the_password = was_the_password


class NeedsACode(Exception):
    """The page stays open, and `Attempt.go_on` takes the code."""


class Attempt:
    def __init__(self, chromium: Running, context: BrowserContext, proxy: Proxy, checkout: Checkout) -> None:
        self.checkout = checkout
        self.pages = SignInPages(chromium, context)
        self._chromium = chromium
        self._context = context
        self._proxy = proxy
        self._session_storage = {stored.origin: stored.session_storage for stored in checkout.state.origins}
        self._awaited: set[Request] = set()
        self._busy_at = time.monotonic()
        self._used: set[Part] = set()
        context.on("request", self._began)
        context.on("requestfinished", self._ended)
        context.on("requestfailed", self._ended)

    @classmethod
    async def open(cls, chromium: Running, proxy: Proxy, checkout: Checkout, rules: Destinations) -> Self:
        """It starts from the saved login, which holds other systems, and perhaps that this device is known."""
        await proxy.start()
        proxy.apply(rules)
        try:
            context = await chromium.new_context(checkout.state, proxy.port, websockets=False)
            context.set_default_timeout(PAGE_SECONDS * 1000)
            await context.add_init_script(helpers.INSTALL)
            attempt = cls(chromium, context, proxy, checkout)
            await restore_session_storage(await attempt.pages.open(), attempt._session_storage)
        except BaseException:
            proxy.close()
            raise
        return attempt

    @property
    def page(self) -> Page:
        if self.pages.current is None:
            raise NotSignedIn(Say.NO_FORM_FOUND())
        return self.pages.current

    @property
    def has_an_answer(self) -> bool:
        """A site that is down says nothing of the login."""
        answer = self.pages.last_answer
        return (
            answer is not None
            and NOT_SENT_HEADER not in answer.headers
            and answer.status not in (429, *range(500, 600))
        )

    async def visit(self, url: str) -> SignInLook:
        self.pages.last_answer = None
        with suppress(Error):  # As when the site asks for HTTP Basic.
            await self.page.goto(url, wait_until="domcontentloaded")
        return await self._look()

    def begin(self, account: Account, confinement: Confinement, note: Callable[..., Awaitable[None]]) -> None:
        """`note` stores facts about the account."""
        self.account, self._confinement, self._note = account, confinement, note
        self.pages.may_send = confinement.may_send

    async def go_on(self, system: str, code: str | None = None, *, prefers_another_service: bool = False) -> SignInLook:
        """From the page that is open, until a page of the system is signed in."""
        seen = await self._look()
        for _ in range(MOST_PAGES):
            if self._confinement.kept_from:
                raise NotSignedIn(Say.FORM_SENDS_ELSEWHERE(origin=self._confinement.kept_from))
            is_home = self.page.url.startswith("http") and origin_of(self.page.url) == system
            if origin := self.pages.asks_for_http_basic_at:
                await self._give_http_basic(origin)
            elif is_home and prefers_another_service and await self._press(seen, "other_service"):
                pass
            elif self._asks_for_something(seen) and not await self._press(seen, "password_tab"):
                await self._fill_in(seen, code)
                code = None
            elif is_home and not seen.looks_signed_out and self.has_an_answer and self.pages.status < 400:
                return seen
            elif seen.has_only_a_qr_code or seen.has_a_captcha:
                raise NotSignedIn(Say.NEEDS_A_PERSON())
            elif not (self._asks_for_something(seen) or await self._find_a_way_in(seen)):
                break
            seen = await self._look(after=seen)
        blocked = self._proxy.blocked[0] if self._proxy.blocked and not self.has_an_answer else None
        raise NotSignedIn(Say.FORM_IS_ELSEWHERE(origin=blocked) if blocked else Say.NO_FORM_FOUND())

    @property
    def typed_at(self) -> set[str]:
        return self._confinement.typed_at

    async def login(self) -> StorageState:
        return await read_login(self._context, self._session_storage | await read_session_storage(self.pages.all))

    async def close(self) -> None:
        self._proxy.close()
        with suppress(Exception):
            await asyncio.wait_for(self._context.close(), 10)
        self._chromium.interceptor.forget(self.pages)

    def _asks_for_something(self, seen: SignInLook) -> bool:
        """Once it is under way, a page need not say that it is for signing in."""
        follows = bool({"code", "password"} & {*seen.parts}) and not seen.can_sign_out
        is_only_a_code = seen.fields == ["code"] and "password" in self._used and "submit" in seen.parts
        return bool(seen.fields) and (seen.is_a_sign_in_page or is_only_a_code or (bool(self._used) and follows))

    async def _find_a_way_in(self, seen: SignInLook) -> bool:
        ways: tuple[Part, ...] = ("password_tab", "way_in", "other_service")
        for way in () if "password" in self._used else ways:
            if await self._press(seen, way):
                return True
        return False

    async def _press(self, seen: SignInLook, part: Part) -> bool:
        """Each at most once."""
        if part in self._used or not (control := await seen.part(part)):
            return False
        self._used.add(part)
        await control.click()
        return True

    async def _give_http_basic(self, origin: str) -> None:
        self._check_origin(origin)
        if "password" in self._used:
            raise Refused(was_the_password=True)
        await self._count_a_try()
        self._used.add("password")
        self.pages.http_basic[origin] = self.account.credentials.as_http_basic
        self._confinement.typed_at.add(origin)
        await self.visit(self.pages.last_answer.url if self.pages.last_answer else origin)

    async def _fill_in(self, seen: SignInLook, given_code: str | None) -> None:
        credentials, fields = self.account.credentials, seen.fields
        if seen.has_a_captcha:
            raise NotSignedIn(Say.NEEDS_A_PERSON())
        now_wants_a_code = "code" in fields and "code" not in self._used  # Some sites add it to the same form.
        if self._used & {*fields} - ({"name"} if "password" in fields else set()) and not now_wants_a_code:
            # With a code in the same form, it may be that which was wrong.
            raise Refused(was_the_password="password" in fields and "code" not in self._used)
        elements = {part: await seen.part(part) for part in fields}
        # Only now, since an element dies with its page: these are on the pages whose addresses are checked.
        with_the_form = frame_with_origin(seen.frame)
        for frame in (self.page.main_frame, with_the_form):
            origin = origin_of(frame.url) if frame.url.startswith("http") else frame.url
            self._check_origin(origin, only_frames_the_form=frame is not with_the_form)
        self._confinement.typed_at.add(origin_of(with_the_form.url))
        if (name := elements.get("name")) and await name.is_editable():
            await name.fill(credentials.username)
        code = (given_code or await self._own_code(seen)) if "code" in fields else None
        if "code" in fields and not code:
            await self._press(seen, "send_code")
            raise NeedsACode
        if "password" in fields or (code and "password" not in self._used):  # A wrong code alone can lock, too.
            await self._count_a_try()
        if password := elements.get("password"):
            await password.click()  # Some stay read-only until then, to keep password managers out.
            await password.fill(credentials.password)
        if (box := elements.get("code")) and code:
            await box.fill("")
            await self.page.keyboard.type(code)  # It may be a row of boxes, which pass the keyboard on.
        self._used.update(fields)
        with suppress(Error):  # A full row of boxes sends itself.
            button = await seen.part("submit")
            await (button.click(timeout=DRAW_SECONDS * 1000) if button else self.page.keyboard.press("Enter"))

    async def _own_code(self, seen: SignInLook) -> str | None:
        if not (totp := self.account.credentials.totp) or seen.code_was_sent:
            return None
        codes = codes_from(totp)
        earliest = max(time.time() + SHORTEST_CODE_SECONDS, self.account.row.code_used_until)
        begins = earliest - earliest % codes.interval
        await asyncio.sleep(max(begins - time.time(), 0))
        await self._note(code_used_until=begins + codes.interval)
        return codes.at(int(begins))

    async def _count_a_try(self) -> None:
        if self.account.stopped:
            raise NotSignedIn(self.account.stopped)
        await self._note(tries=self.account.row.tries + 1)

    def _check_origin(self, origin: str, *, only_frames_the_form: bool = False) -> None:
        if not self._confinement.may_type_at(origin, only_frames_the_form=only_frames_the_form):
            raise NotSignedIn(Say.FORM_IS_ELSEWHERE(origin=origin))

    async def _look(self, after: SignInLook | None = None) -> SignInLook:
        """Once the page is at rest. If it still asks for the same, or shows nothing yet, it gets a moment more."""
        began = self._busy_at = time.monotonic()
        while True:
            await asyncio.sleep(0.1)
            quiet_for = 0 if self._awaited else time.monotonic() - self._busy_at
            is_overdue = time.monotonic() - began > PAGE_SECONDS
            if quiet_for >= QUIET_SECONDS or is_overdue:
                seen = await look_at(self.page)
                is_the_same = after is not None and after.fields and after.fields == seen.fields
                is_blank = not (seen.parts or seen.has_only_a_qr_code or self.pages.status >= 400)
                if not (is_the_same or is_blank) or quiet_for >= DRAW_SECONDS or is_overdue:
                    return seen

    def _began(self, request: Request) -> None:
        if request.resource_type in ("document", "xhr", "fetch", "script"):
            self._awaited.add(request)

    def _ended(self, request: Request) -> None:
        if request in self._awaited:
            self._awaited.remove(request)
            self._busy_at = time.monotonic()
