"""Learns from the owner's own sign-in where it goes, and what signed in looks like."""

import asyncio
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Page, Request

from deskhand_browser.network.frames import frame_with_origin
from deskhand_browser.page.helpers import ask
from deskhand_browser.page.sign_in import LOOK_SECONDS, SignInLook
from deskhand_browser.storage.tables import KnownSignIn
from deskhand_contracts.logins import Credentials
from deskhand_contracts.request_patterns import is_a_write
from deskhand_contracts.requests import SAFE_METHODS, WebRequest
from deskhand_dhp.policy import origin_of


class OwnersSignIn:
    """What was typed stays in memory, unless the owner asks for it to be remembered."""

    def __init__(self, context: BrowserContext) -> None:
        self.username = self.password = ""
        self.password_at: str | None = None
        self.typed_at: list[str] = []
        self._http_basic: dict[str, Credentials] = {}
        self._sent_to: set[str] = set()
        self._ways_out: dict[tuple[str, str], str] = {}
        """The first address that redirected from one origin to another."""
        context.on("request", self._note_request)

    async def note_typed(self, page: Page) -> None:
        """Just before a click or a key that may send the form."""
        for frame in (frame for frame in page.frames if frame.url):
            with suppress(Error, TimeoutError):
                username, password = await asyncio.wait_for(ask(frame, "typedToSignIn"), LOOK_SECONDS)
                if (username or password) and (url := frame_with_origin(frame).url).startswith("http"):
                    self.username, self.password = username or self.username, password or self.password
                    self._note_origin(origin_of(url), has_a_password=bool(password))

    def note_http_basic(self, given: Credentials) -> None:
        self._http_basic[given.origin] = given
        self.username = self.password = ""
        self._note_origin(given.origin, has_a_password=True)

    def credentials(self, *, with_the_forms: bool) -> list[tuple[Credentials, bool]]:
        """Each belongs to the origin that it was typed at, and comes with whether it is for HTTP Basic."""
        kept = [(given, True) for given in self._http_basic.values()]
        if with_the_forms and self.username and self.password and self.password_at not in (None, *self._http_basic):
            typed = Credentials(url=str(self.password_at), username=self.username[:500], password=self.password[:1000])
            kept.append((typed, False))
        return kept

    def learned(self, url: str, seen: SignInLook, passed: list[str], before: KnownSignIn | None) -> KnownSignIn:
        """If nothing was typed, single sign-on still knew the owner, and what an earlier sign-in showed holds."""
        now = KnownSignIn(home=home_at(url), can_sign_out=seen.can_sign_out, passed=passed)
        if not self.typed_at:
            return before.model_copy(update=now.model_dump(include={"home", "can_sign_out"})) if before else now
        now.typed_at, now.sent_to = self.typed_at, sorted(self._sent_to)
        now.way_in = self._ways_out.get((origin_of(url), self.typed_at[-1]))
        return now

    def _note_origin(self, origin: str, *, has_a_password: bool) -> None:
        """A password at a second origin is another system's, and the first must never be typed there."""
        if has_a_password and self.password_at and self.password_at != origin:
            self.typed_at = self.typed_at[self.typed_at.index(self.password_at) + 1 :]
            self._sent_to.clear()
        self.password_at = origin if has_a_password else self.password_at
        self.typed_at = [*dict.fromkeys([*self.typed_at, origin])]

    def _note_request(self, request: Request) -> None:
        if not request.url.startswith("http"):
            return
        if self.typed_at and request.method not in SAFE_METHODS:
            self._sent_to.add(origin_of(request.url))
        source = request.redirected_from
        if source and source.method == "GET" and origin_of(source.url) != origin_of(request.url):
            self._ways_out.setdefault((origin_of(source.url), origin_of(request.url)), source.url)


def home_at(url: str) -> str:
    """An address that is safe to open again. Its query may hold a ticket."""
    plain = url.partition("#")[0].partition("?")[0]
    return origin_of(url) if is_a_write(WebRequest("GET", plain)) else plain
