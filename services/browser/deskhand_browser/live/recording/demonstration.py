"""The writes that the owner sends while recording, each with the click that sent it, for a draft of actions."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace

import httpx
from playwright.async_api import Error, Page

from deskhand_browser.live.input import LOOK_SECONDS
from deskhand_browser.live.recording.exchange import Exchange
from deskhand_browser.network.answers import Answer
from deskhand_browser.network.causes import is_follow_up, is_housekeeping
from deskhand_browser.network.confirmations import confirmation_in, confirms
from deskhand_browser.network.entries import entry_for
from deskhand_browser.network.step_details import LatestClick
from deskhand_browser.page.helpers import ask
from deskhand_contracts.redaction import Redactor
from deskhand_contracts.request_patterns import is_a_write
from deskhand_contracts.writes import Cause, JournalEntry
from deskhand_service.ids import new_id

MOST_WRITES = 100

_SIGNS_IN = re.compile(r"pass(word|wd|code)|pwd|saml|otp|密码", re.IGNORECASE)


class Demonstration:
    def __init__(self) -> None:
        self._click = LatestClick()
        self._is_worked = False
        self._sent: list[tuple[Exchange, LatestClick | None]] = []

    async def note_step(self, page: Page, state: str) -> None:
        """Just before it, about the element that is in this state: `hover` or `focus`."""
        said = None
        for frame in (frame for frame in page.frames if frame.url):
            with suppress(Error, TimeoutError):
                said = said or await asyncio.wait_for(ask(frame, "describeStep", None, state), LOOK_SECONDS)
        self._click.note(new_id("step"), page.url, said)
        self._is_worked = True

    def note_request(self, it: Exchange) -> None:
        if is_a_write(it.request) and len(self._sent) < MOST_WRITES:
            self._sent.append((it, replace(self._click) if self._is_worked else None))
        if it.kind == "page":
            self._is_worked = False

    def writes(self, hider: Redactor) -> list[JournalEntry]:
        entries: list[JournalEntry] = []
        earlier: tuple[Exchange, JournalEntry] | None = None
        for it, click in self._sent:
            if any(_SIGNS_IN.search(name) and value for name, value in it.request.values):
                continue
            cause: Cause = "page" if is_housekeeping(it.request, set()) else "click" if click else "load"
            entry = entry_for(it.request, "", cause, "current", set(), hider)
            entry.fate, entry.status = "answered", it.status
            if click and not entry.background:
                entry.step = click.details_of(it.request, set(), hider, is_trusted=True)
                if earlier:
                    _link(entry, it, *earlier)
                earlier = earlier if entry.follows or entry.is_query else (it, entry)
            entries.append(entry)
        return entries


def _link(entry: JournalEntry, it: Exchange, before: Exchange, earlier: JournalEntry) -> None:
    answer = Answer(before.status or 0, "", httpx.Headers(before.answer_headers), before.answer.encode())
    if (form := confirmation_in(before.request, answer)) and confirms(it.request, form):
        entry.continues = earlier.id
    is_of_its_step = entry.step and earlier.step and entry.step.id == earlier.step.id
    if is_of_its_step and is_follow_up(it.request, before.request, before.answer, set()):
        entry.follows = earlier.id
