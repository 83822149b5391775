"""What the owner does while recording: their steps, and the writes that those send."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx
from playwright.async_api import Error, Page
from pydantic import ValidationError

from deskhand_browser.commands.shown_steps import hidden_in
from deskhand_browser.live.input import focused_field
from deskhand_browser.live.recording.exchange import Exchange
from deskhand_browser.network.answers import Answer
from deskhand_browser.network.causes import is_follow_up, is_housekeeping
from deskhand_browser.network.confirmations import confirmation_in, confirms
from deskhand_browser.network.entries import entry_for
from deskhand_browser.network.step_details import LatestClick
from deskhand_browser.page.helpers import ask
from deskhand_contracts.live import Key, Mouse, Reply, Text
from deskhand_contracts.redaction import Redactor
from deskhand_contracts.request_patterns import is_a_write
from deskhand_contracts.targets import ShownStep
from deskhand_contracts.writes import Cause, JournalEntry
from deskhand_service.ids import new_id

MOST_WRITES = 100
MOST_STEPS = 500
STEP_SECONDS = 3

_KEYS_THAT_ACT = ("Enter", "Space", "ArrowDown", "ArrowUp")
_SIGNS_IN = re.compile(r"pass(word|wd|code)|pwd|saml|otp|密码", re.IGNORECASE)


class Demonstration:
    def __init__(self) -> None:
        self._click = LatestClick()
        self._is_worked = False
        self._steps: list[ShownStep] = []
        self._sent: list[tuple[Exchange, LatestClick | None]] = []

    async def note_input(self, page: Page, given: Mouse | Key | Text) -> None:
        """Just before it is done. Typing is read from the fields, at the next step."""
        key = (
            given.key if isinstance(given, Key) else "Space" if isinstance(given, Text) and given.text == " " else None
        )
        if isinstance(given, Mouse) and given.do == "down" and given.clicks == 2 and self._steps:
            self._steps[-1].do = "double_click" if self._steps[-1].do == "click" else self._steps[-1].do
        elif isinstance(given, Mouse) and given.do == "down":
            await self._note_step(page, "hover", None)
        elif key in _KEYS_THAT_ACT and (key != "Space" or not await focused_field(page)):
            await self._note_step(page, "focus", key)

    async def note_option(self, page: Page, label: str) -> None:
        """Before it is chosen, since choosing it may load another page."""
        await self._note_step(page, "focus", None, option=label)

    def note_opened(self, url: str) -> None:
        self._add({"do": "open"}, new_id("step"), url)

    def note_reply(self, page: Page, reply: Reply) -> None:
        self._add({"do": "handle_dialog", "value": reply.text or reply.do == "accept"}, self._click.id, page.url)

    def steps(self, hider: Redactor) -> list[ShownStep]:
        """Less those up to a password, which were for signing in, unless work had begun."""
        worked = {click.id for it, click in self._sent if click and not _signs_in(it)}
        first = next((place for place, step in enumerate(self._steps) if step.id in worked), 0)
        after = max((place + 1 for place, step in enumerate(self._steps[:first]) if step.is_password), default=0)
        return [hidden_in(step, hider) for step in self._steps[after:]]

    async def _note_step(self, page: Page, state: str, key: str | None, option: str | None = None) -> None:
        said, id = None, new_id("step")
        for frame in (frame for frame in page.frames if frame.url):
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(STEP_SECONDS):
                    said = said or await ask(frame, "describeStep", None, state)
                    seen = await ask(frame, "stepsOfPerson", state, key, option)
                    for typed in seen["typed"]:  # A field that sends what is typed does so in the step before.
                        self._add(typed, self._click.id, page.url)
                    self._add(seen["next"], id, page.url)
        self._click.note(id, page.url, said)
        self._is_worked = True

    def _add(self, step: dict[str, Any] | None, id: str, page: str) -> None:
        with suppress(ValidationError):
            if step and len(self._steps) < MOST_STEPS:
                self._steps.append(ShownStep.model_validate(step | {"id": id, "page": page}))

    def note_request(self, it: Exchange) -> None:
        if is_a_write(it.request) and len(self._sent) < MOST_WRITES:
            self._sent.append((it, replace(self._click) if self._is_worked else None))
        if it.kind == "page":
            self._is_worked = False

    def writes(self, hider: Redactor) -> list[JournalEntry]:
        entries: list[JournalEntry] = []
        earlier: tuple[Exchange, JournalEntry] | None = None
        for it, click in self._sent:
            if _signs_in(it):
                continue
            cause: Cause = "page" if is_housekeeping(it.request, set()) else "click" if click else "load"
            entry = entry_for(it.request, click.id if click else "", cause, "current", set(), hider)
            entry.fate, entry.status = "answered", it.status
            if click and not entry.background:
                entry.step = click.details_of(it.request, set(), hider, is_trusted=True)
                if earlier:
                    _link(entry, it, *earlier)
                earlier = earlier if entry.follows or entry.is_query else (it, entry)
            entries.append(entry)
        return entries


def _signs_in(it: Exchange) -> bool:
    return any(_SIGNS_IN.search(name) and value for name, value in it.request.values)


def _link(entry: JournalEntry, it: Exchange, before: Exchange, earlier: JournalEntry) -> None:
    answer = Answer(before.status or 0, "", httpx.Headers(before.answer_headers), before.answer.encode())
    if (form := confirmation_in(before.request, answer)) and confirms(it.request, form):
        entry.continues = earlier.id
    is_of_its_step = entry.step and earlier.step and entry.step.id == earlier.step.id
    if is_of_its_step and is_follow_up(it.request, before.request, before.answer, set()):
        entry.follows = earlier.id
