"""Listens to a live view. It learns the secrets from the start, and keeps requests once the owner says so."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from playwright.async_api import BrowserContext, Error, Page, Request

from deskhand_browser.live.recording.demonstration import Demonstration
from deskhand_browser.live.recording.exchange import Exchange
from deskhand_browser.live.recording.scrubbing import scrubbed
from deskhand_browser.live.recording.secrets import Secrets
from deskhand_contracts.logins import StorageState
from deskhand_contracts.recordings import Recording
from deskhand_contracts.redaction import HIDDEN, Redactor
from deskhand_contracts.requests import SAFE_METHODS, WebRequest
from deskhand_contracts.targets import ShownStep
from deskhand_contracts.writes import JournalEntry

MOST_REQUESTS = 300
MAX_BODY_BYTES = 1024 * 1024
MAX_RECORDING_BYTES = 40_000
SECONDS_FOR_ANSWERS = 3


class Recorder:
    def __init__(self, context: BrowserContext) -> None:
        self.is_recording = False
        self.secrets = Secrets()
        self.demonstration = Demonstration()
        self._exchanges: list[Exchange] = []
        self._left_out = 0
        self._reading: set[asyncio.Task[None]] = set()
        self._posted_to: set[Page] = set()
        context.on("request", self._hear)

    def can_reload(self, page: Page) -> bool:
        """Not if that would send a form again."""
        return page not in self._posted_to

    async def recording(self, login: StorageState) -> Recording:
        if self._reading:
            await asyncio.wait(self._reading, timeout=SECONDS_FOR_ANSWERS)
        self.close()
        return await asyncio.to_thread(self._write_down, login)

    def shown(self, others: dict[str, str]) -> tuple[list[JournalEntry], list[ShownStep]]:
        """After `recording`, by when all secrets are known. `others` are those of the settings."""
        hider = Redactor(dict.fromkeys(self.secrets.values, HIDDEN) | others)
        return self.demonstration.writes(hider), self.demonstration.steps(hider)

    def close(self) -> None:
        for task in self._reading:
            task.cancel()

    def _hear(self, request: Request) -> None:
        if request.resource_type not in ("document", "xhr", "fetch") or not request.url.startswith("http"):
            return
        body = (request.post_data_buffer or b"")[:MAX_BODY_BYTES]
        sent = WebRequest(request.method, request.url, body, request.headers.get("content-type", ""))
        it = Exchange("page" if request.is_navigation_request() else "script", sent, "", request.headers)
        with suppress(Error):  # A popup's first request has no frame yet.
            it.page = request.frame.url
            if it.kind == "page" and request.frame.parent_frame is None:
                (self._posted_to.discard if sent.method == "GET" else self._posted_to.add)(request.frame.page)
        self.secrets.learn_from(it)
        if self.is_recording:
            self.demonstration.note_request(it)
        if self.is_recording and len(self._exchanges) < MOST_REQUESTS:
            self._exchanges.append(it)
        else:
            self._left_out += self.is_recording
        self._reading.add(task := asyncio.create_task(self._read(request, it)))
        task.add_done_callback(self._reading.discard)

    async def _read(self, request: Request, it: Exchange) -> None:
        with suppress(Error):  # A redirect has no body, and a page that has been left may have none any more.
            if response := await request.response():
                it.status, it.headers = response.status, await request.all_headers()
                it.answer_headers = [(one["name"].lower(), one["value"]) for one in await response.headers_array()]
                kind = response.headers.get("content-type", "")
                if any(word in kind for word in ("json", "html", "xml", "text/plain")):
                    it.answer = (await response.body())[:MAX_BODY_BYTES].decode(errors="replace")
        await asyncio.to_thread(self.secrets.learn_from, it)

    def _write_down(self, login: StorageState) -> Recording:
        for it in self._exchanges:  # One that was cut off may have been read, and not yet learned from.
            self.secrets.learn_from(it)
        self.secrets.learn_from_login(login)
        requests = scrubbed(self.secrets, list(_without_polling(self._exchanges)))
        # Writes are what the owner came to show, so they are the last to be left out.
        by_worth = sorted(range(len(requests)), key=lambda n: (requests[n].method in SAFE_METHODS, n))
        sizes = accumulate(len(requests[n].model_dump_json().encode()) for n in by_worth)
        kept = sorted(n for n, size in zip(by_worth, sizes, strict=True) if size <= MAX_RECORDING_BYTES)
        return Recording(requests=[requests[n] for n in kept], left_out=self._left_out + len(requests) - len(kept))


def _without_polling(exchanges: list[Exchange]) -> Iterator[Exchange]:
    """A request that is repeated, and answered alike, shows nothing new."""
    seen = set()
    for it in exchanges:
        if (key := (it.request.fingerprint, it.status, it.answer if it.kind == "script" else id(it))) not in seen:
            seen.add(key)
            yield it
