"""Learns from the owner's own sign-in where it goes, and what signed in looks like."""

import asyncio
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Page, Request

from deskhand_browser.network.frames import frame_with_origin
from deskhand_browser.page.helpers import ask
from deskhand_browser.page.sign_in import LOOK_SECONDS, SignInLook
from deskhand_browser.storage.tables import KnownSignIn
from deskhand_contracts.request_patterns import is_a_write
from deskhand_contracts.requests import SAFE_METHODS, WebRequest
from deskhand_dhp.policy import origin_of


class OwnersSignIn:
    """What was typed stays in memory, unless the owner asks for it to be remembered."""

    def __init__(self, context: BrowserContext) -> None:
        self.username = self.password = ""
        self.typed_at: list[str] = []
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
                    self.note(origin_of(url), username, password)

    def note(self, origin: str, username: str, password: str) -> None:
        self.username, self.password = username or self.username, password or self.password
        self.typed_at = [*dict.fromkeys([*self.typed_at, origin])]

    def learned(self, url: str, seen: SignInLook, passed: list[str], before: KnownSignIn | None) -> KnownSignIn:
        """If nothing was typed, single sign-on still knew the owner, and what an earlier sign-in showed holds."""
        now = KnownSignIn(home=home_at(url), can_sign_out=seen.can_sign_out, passed=passed)
        if not self.typed_at:
            return before.model_copy(update=now.model_dump(include={"home", "can_sign_out"})) if before else now
        now.typed_at, now.sent_to = self.typed_at, sorted(self._sent_to)
        now.way_in = self._ways_out.get((origin_of(url), self.typed_at[-1]))
        return now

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
