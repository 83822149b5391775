"""One session's gate for writes. Each is judged, and is in the journal before it leaves."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from deskhand_browser.network import relay
from deskhand_browser.network.answers import Answer
from deskhand_browser.network.causes import shape_of
from deskhand_browser.network.claims import Claims
from deskhand_browser.network.confirmations import confirmation_in
from deskhand_browser.network.entries import entry_for, is_passed_on, note_answer, note_match, shown
from deskhand_browser.network.interceptor import Paused
from deskhand_browser.network.model_code import Targets
from deskhand_browser.network.proxy import Proxy
from deskhand_browser.network.rejections import rejection_in
from deskhand_browser.network.replay import Replay
from deskhand_browser.network.request_headers import Source, headers_for
from deskhand_browser.network.steps import Steps
from deskhand_browser.network.watcher import Watcher
from deskhand_browser.storage.journal import SessionJournal
from deskhand_contracts.browser import BrowserCall, Verdict, WritePermit
from deskhand_contracts.redaction import Redactor
from deskhand_contracts.request_patterns import Sent, action_of, is_a_write, is_read
from deskhand_contracts.requests import WebRequest
from deskhand_contracts.writes import Cause, JournalEntry, PageKind

MAX_KEPT_BACK_A_CALL = 100
MAX_LISTED_READS = 50
ANNOUNCED_SECONDS = 1

_SEND, _HELD = Verdict(fate="send"), Verdict(fate="held")
_STREAMED = Verdict(fate="refused", reason="its body is a stream, which cannot be recorded")


class Gate:
    def __init__(self, journal: SessionJournal, proxy: Proxy, call: BrowserCall, hider: Callable[[], Redactor]) -> None:
        self.watcher = Watcher(self.is_a_write)
        self.steps = Steps(proxy.sites.model_code)
        self.claims = Claims()
        self.replay = Replay()
        self.http_basic: dict[str, str] = {}
        self.has_written = asyncio.Event()
        self.has_a_click_written = False
        self.passed_as_reads: dict[str, None] = {}
        self._journal = journal
        self._proxy = proxy
        self._hider = hider
        self._redirected: dict[str, tuple[Source, JournalEntry]] = {}
        self._judging: dict[asyncio.Task[object] | None, JournalEntry | None] = {}
        """Each write that is under way, with its entry once its cause is known."""
        self._stopped: set[str] = set()
        """Work that was kept back or is in doubt. A page that tries it again must not get it out as its own traffic."""
        self._late: set[asyncio.Task[object] | None] = set()
        self._call, self._permit, self._kept_back = call, WritePermit(), set[str]()

    def begin(self, call: BrowserCall) -> None:
        self._call, self._permit = call, call.permit
        self._kept_back.clear()
        self.has_written.clear()
        self.has_a_click_written = False
        self.watcher.announced.clear()
        self.claims.open()
        self._late = set(self._judging)

    async def end(self, seconds: float, *, for_good: bool = False) -> None:
        """Waits for the writes that have begun. A page may write without pause, so later ones are the next call's."""
        if for_good:
            self.claims.close(for_good=True)
        expected = set(self.watcher.announced)
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(ANNOUNCED_SECONDS):
                    while expected & (self.watcher.announced | set(self._redirected)):  # noqa: ASYNC110
                        await asyncio.sleep(0.005)
            self._redirected = {id: it for id, it in self._redirected.items() if id not in expected}
            await self._finish(seconds, background_too=for_good)
            if not (expected := set(self._redirected)):
                break
        self.steps.activity = None
        self.claims.close(for_good=for_good)
        self._permit = WritePermit() if for_good else self._permit
        await self._finish(seconds, background_too=for_good)  # What the runner has been asked about is in this reply.

    @property
    def has_kept_work_back(self) -> bool:
        return bool(self._kept_back)

    @property
    def is_writing(self) -> bool:
        """Whether a write that is no background traffic is under way."""
        return any(entry is None or not entry.background for entry in self._judging.values())

    @property
    def has_late_writes(self) -> bool:
        """Whether work that began before this call is still under way."""
        return any(not (entry and entry.background) for task, entry in self._judging.items() if task in self._late)

    def revoke(self) -> None:
        self._permit = WritePermit()
        self.claims.close(for_good=True)
        self._redirected.clear()

    def owns(self, frame_id: str) -> bool:
        return frame_id in self.watcher.frames

    async def may_reach(self, paused: Paused, targets: Targets) -> bool:
        return await self._proxy.sites.may_reach(paused, self.watcher.frames, targets)

    async def judge(self, paused: Paused) -> None:
        async with self.judging():
            await self._judge(paused)

    @asynccontextmanager
    async def judging(self) -> AsyncIterator[None]:
        """A call's end waits for what is done in here, and cuts it off if it is overdue."""
        task = asyncio.current_task()
        self._judging[task] = None
        try:
            with suppress(asyncio.CancelledError):
                yield
        finally:
            del self._judging[task]

    def is_a_write(self, request: WebRequest) -> bool:
        return is_a_write(request, self._call.actions)

    def passes_as_a_read(self, sent: Sent, *, by_action: bool = False) -> bool:
        call, request = self._call, sent.request
        if is_read(sent, call.sign_in_requests, call.actions):
            return True
        if by_action or not is_read(sent, call.reads, call.actions):
            return False
        if len(self.passed_as_reads) < MAX_LISTED_READS:
            listed = f"{request.method} {request.shown_url} {request.shown_body}".strip()
            self.passed_as_reads[shown(self._hider(), listed, 300)] = None
        return True

    def entry_for(self, request: WebRequest, tab: object, cause: Cause) -> JournalEntry:
        steps, step, hider = self.steps, self.steps.current, self._hider()
        if match := action_of(Sent(request, steps.may_be_forged), self._call.actions):
            cause = "script" if cause == "script" else "click"  # An action is work, whoever causes it.
        page = self._page_of(tab, cause)
        entry = entry_for(request, self._call.id, cause, page, step.page_words, hider)
        entry.may_be_forged = steps.may_be_forged
        if match:
            note_match(entry, match, hider)
        if not entry.background:
            steps.link_to_earlier(request, entry)
        if not entry.background and page == "current":
            entry.step = steps.latest_click.details_of(
                request, step.page_words, hider, is_trusted=not entry.may_be_forged
            )
        return entry

    async def admit(self, request: WebRequest, entry: JournalEntry, verdict: Verdict | None = None) -> Verdict:
        """Unless the verdict is `send`, the write is kept back. Either way it is in the journal."""
        self._judging[asyncio.current_task()] = entry
        if entry.by_action:
            self.has_written.set()
        self.has_a_click_written |= entry.cause == "click" and not entry.may_be_forged
        if self.replay.keeps_back(entry):
            return _HELD
        is_news = not entry.background or self._journal.is_first(f"{self._permit.background} {shape_of(request)}")
        kind = f"{entry.page} {entry.fingerprint}"
        # A page that retries is noted once, and a flood only in part.
        if not entry.background and (kind in self._kept_back or len(self._kept_back) >= MAX_KEPT_BACK_A_CALL):
            return _HELD
        try:
            verdict = verdict or await self._verdict_on(entry)
        finally:
            if verdict is None or verdict.fate != "send":
                await self._keep_back(entry, kind, verdict or _HELD, is_news=is_news)
        if verdict.fate == "send" and is_news:
            await self._journal.save(entry, is_final=False)
        return verdict

    async def conclude(self, request: WebRequest, entry: JournalEntry, answer: Answer | None) -> None:
        """For a write that was admitted, once its entry says what came of it."""
        step = self.steps.current
        step.has_written |= not entry.background
        if entry.outcome_unknown and not entry.background:
            self._stopped.add(entry.fingerprint)
        elif entry.was_taken and not entry.background:
            self._stopped.discard(entry.fingerprint)
            step.fingerprints.add(entry.fingerprint)
            if answer:
                said = f"{answer.headers.get('location', '')} {answer.body[:20_000].decode(errors='replace')}"
                step.answered.append((entry, request, said))
        if self._journal.is_under_way(entry):
            await self._journal.save(entry)
        self.claims.note_ended(entry)

    def _page_of(self, tab: object, cause: Cause) -> PageKind:
        is_the_calls = self.steps.activity == "script" and tab is self.steps.current.tab and cause == "script"
        return self._call.page if is_the_calls else "current"

    async def _verdict_on(self, entry: JournalEntry) -> Verdict:
        if not entry.background:
            return await self.claims.verdict_on(entry)
        is_stopped = entry.fingerprint in self._stopped or entry.fingerprint in self._permit.never
        return _SEND if self._permit.background and not is_stopped else _HELD

    async def _keep_back(self, entry: JournalEntry, kind: str, verdict: Verdict, *, is_news: bool) -> None:
        if not entry.background:
            self._kept_back.add(kind)
            self._stopped.add(entry.fingerprint)
            self.steps.current.has_written = True
            self.steps.current.fingerprints.add(entry.fingerprint)
            if verdict.fate == "ask":
                self.replay.note_asked(entry)
        if is_news:
            fate = "refused" if verdict.fate == "refused" else "held"
            await self._journal.save(entry.model_copy(update={"fate": fate, "reason": verdict.reason}))

    async def _judge(self, paused: Paused) -> None:
        request, event = replace(paused.request(), sent_at=time.time()), paused.event
        tab, stack = self.watcher.frames.get(event.get("frameId", "")), await self.watcher.stack_of(event)
        is_needed = event["resourceType"] in ("Document", "XHR", "Fetch") and not (stack and stack.by_timer)
        cause = self.steps.cause_of(request, tab, stack, is_needed_to_load=is_needed)
        if paused.is_a_tabs_page and request.method == "GET" and cause != "script":
            cause = "click"  # Opening a link that acts is work, whoever opens it.
        sent = Sent(request, self.steps.may_be_forged, is_background=cause in ("load", "page"))
        if paused.is_whole and self.passes_as_a_read(sent, by_action=self._page_of(tab, cause) == "action"):
            await paused.let_through()
            return
        entry, verdict = self.entry_for(request, tab, cause), None if paused.is_whole else _STREAMED
        if answer := self.replay.saved_answer(entry):
            await self._answer(paused, tab, entry, answer)
            return
        source, earlier = self._redirected.pop(event.get("redirectedRequestId", ""), (None, None))
        if earlier and is_passed_on(earlier, entry):
            entry.continues = earlier.id
            verdict = None if earlier.action else _SEND  # An action's is listed with it, so the runner must hear of it.
        if (await self.admit(request, entry, verdict)).fate == "send":
            await self._send(paused, tab, request, entry, source)

    async def _send(
        self, paused: Paused, tab: object, request: WebRequest, entry: JournalEntry, redirected: Source | None
    ) -> None:
        answer = None
        try:
            source = await self.watcher.sources.of(paused, redirected, was_touched=not entry.background)
            answer = await relay.deliver(self._proxy, request, headers_for(paused.headers, source))
            rejected = None if entry.background else await asyncio.to_thread(rejection_in, request, answer)
            note_answer(entry, answer, rejected, self._hider())
            if not entry.background and (form := await asyncio.to_thread(confirmation_in, request, answer)):
                entry.asks_to_confirm, self.steps.to_confirm = True, (entry, form)
        except relay.NotSent as error:
            entry.fate, entry.reason = "not_sent", str(error)
        except relay.NoReply as error:
            entry.reason = str(error)
        except asyncio.CancelledError:
            entry.reason = "the call ended before an answer came"
            raise
        finally:
            await self.conclude(request, entry, answer)
        if answer and answer.status in (307, 308):
            self._redirected[paused.event["requestId"]] = source, entry
        await (self._answer(paused, tab, entry, answer) if answer else paused.fail("ConnectionFailed"))

    async def _answer(self, paused: Paused, tab: object, entry: JournalEntry, answer: Answer) -> None:
        self.replay.note_answer(tab, entry, answer, is_a_page=paused.is_a_tabs_page)
        await paused.answer(answer)

    async def _finish(self, seconds: float, *, background_too: bool) -> None:
        def is_awaited(entry: JournalEntry | None) -> bool:
            if entry is None:
                return True
            return background_too if entry.background else not self.claims.is_left_for_the_next_call(entry)

        tasks, deadline = [task for task in self._judging if task], time.monotonic() + seconds
        # Whether one is awaited shows only once its cause is known.
        while tasks := [task for task in tasks if task in self._judging and is_awaited(self._judging[task])]:
            if time.monotonic() > deadline:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
            else:
                await asyncio.wait(tasks, timeout=0.02)
