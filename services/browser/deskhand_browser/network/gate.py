"""One session's gate for writes. Each is judged, and is in the journal before it leaves."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from deskhand_browser.journal import SessionJournal
from deskhand_browser.network import relay
from deskhand_browser.network.causes import Activity, is_background
from deskhand_browser.network.interceptor import Paused
from deskhand_browser.network.model_code import Targets
from deskhand_browser.network.proxy import Proxy
from deskhand_browser.network.request_headers import Source, headers_for
from deskhand_browser.network.verdicts import Allowance, Verdict
from deskhand_browser.network.watcher import Watcher
from deskhand_contracts.browser import BrowserCall, Grant
from deskhand_contracts.common import compact_json, well_formed
from deskhand_contracts.redaction import Redactor
from deskhand_contracts.requests import WEBSOCKET, WebRequest
from deskhand_contracts.writes import JournalEntry, PageKind
from deskhand_dhp.policy import Read
from deskhand_service.ids import new_id

SHOWN_CHARACTERS = 2_000
MAX_KEPT_BACK_A_CALL = 100
ANNOUNCED_SECONDS = 1


class Gate:
    def __init__(self, journal: SessionJournal, proxy: Proxy, call: BrowserCall, hider: Callable[[], Redactor]) -> None:
        self.watcher = Watcher()
        self.activity: Activity = None
        self.script_tab: object = None
        """The tab of the script that is running. If that is an action, no other tab may write."""
        self.has_written = asyncio.Event()
        self._journal = journal
        self._proxy = proxy
        self._hider = hider
        self._in_doubt: set[str] = set()
        self._doubts_reported: set[str] = set()
        self._routine_traffic: set[str] = set()
        self._redirected: dict[str, Source] = {}
        self._judging: dict[asyncio.Task[object] | None, bool] = {}
        """Each write that is under way, and whether it is background traffic."""
        self.begin(call)

    def begin(self, call: BrowserCall) -> None:
        self._call = call
        self._in_doubt -= self._doubts_reported  # From here on, the runner's grant says what must not be sent again.
        self._allowance = Allowance(call.grant, self._in_doubt)
        self._kept_back: set[str] = set()
        self.has_written.clear()
        self.watcher.announced.clear()

    async def end(self, seconds: float, *, for_good: bool = False) -> None:
        """Waits for the writes that have begun. Only a grant of everything outlasts its call.

        A page may write without pause, so those that begin later are left for the next call's reply.
        """
        expected = set(self.watcher.announced)
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(ANNOUNCED_SECONDS):
                    while expected & (self.watcher.announced | set(self._redirected)):  # noqa: ASYNC110
                        await asyncio.sleep(0.005)
            self._redirected = {id: source for id, source in self._redirected.items() if id not in expected}
            await self._finish(seconds, background_too=for_good)
            if not (expected := set(self._redirected)):
                break
        self.activity = self.script_tab = None
        if for_good or not self._call.grant.everything:
            self._allowance = Allowance(Grant(only_actions=self._call.grant.only_actions), self._in_doubt)
            await self._finish(seconds, background_too=for_good)  # What began under the grant is in this reply.
        self._doubts_reported = set(self._in_doubt)

    @property
    def has_kept_work_back(self) -> bool:
        return bool(self._kept_back)

    @property
    def is_writing(self) -> bool:
        """Whether a write that is no background traffic is under way."""
        return not all(self._judging.values())

    def revoke(self) -> None:
        self._allowance = Allowance(Grant(), self._in_doubt)
        self._redirected.clear()

    def owns(self, frame_id: str) -> bool:
        return frame_id in self.watcher.frames

    async def may_reach(self, paused: Paused, targets: Targets) -> bool:
        return await self._proxy.sites.may_reach(paused, self.watcher.frames, targets)

    async def judge(self, paused: Paused) -> None:
        task = asyncio.current_task()
        self._judging[task] = False
        try:
            await self._judge(paused)
        except asyncio.CancelledError:
            await paused.fail("TimedOut")
        finally:
            del self._judging[task]

    async def note_websocket(self, url: str, *, is_open: bool) -> None:
        request = WebRequest(WEBSOCKET, url)
        entry = self._entry(request, background=self.activity is None, page="current")
        if not is_open:
            await self._keep_back(entry, Verdict("held"))
        elif self._call.grant.everything:
            await self._journal.save(entry.model_copy(update={"fate": "answered", "status": 101}))

    async def _judge(self, paused: Paused) -> None:
        request, event, call = paused.request(), paused.event, self._call
        tab = self.watcher.frames.get(event.get("frameId", ""))
        activity: Activity = "script" if self.activity == "script" else None
        activity = "touch" if self.watcher.was_touched(tab) else activity
        stack = await self.watcher.stack_of(event)
        background = is_background(stack, activity, is_routine_traffic=request.endpoint in self._routine_traffic)
        page = call.page if tab is not None and tab is self.script_tab and not background else "current"
        by_action = page == "action"
        if paused.is_whole and request.is_read(call.sign_in_requests + ([] if by_action else call.reads)):
            await paused.let_through()
            return
        self._judging[asyncio.current_task()] = background
        # The page may have queued a click's write for a timer of its own to send.
        may_be_work = activity == "touch" and request.endpoint not in self._routine_traffic
        if background:
            self._routine_traffic.add(request.endpoint)
        entry = self._entry(request, background=background, page=page)
        if redirected := self._redirected.pop(event.get("redirectedRequestId", ""), None):
            verdict = Verdict("send")  # The site passed the same write on, with a 307.
        elif not paused.is_whole and (call.grant.everything or call.grant.action_writes):
            verdict = Verdict("refused", "its body is a stream, which cannot be recorded")
        else:
            verdict = self._allowance.spend_on(request, background=background, by_action=by_action)
        if by_action:
            self.has_written.set()
        if verdict.fate == "send":
            source = await self.watcher.sources.of(paused, redirected, was_touched=not background)
            await self._send(paused, request, source, entry, may_be_work)
        else:
            await paused.fail()
            await self._keep_back(entry, verdict)

    async def _send(
        self, paused: Paused, request: WebRequest, source: Source, entry: JournalEntry, may_be_work: bool
    ) -> None:
        answer = None
        await self._journal.save(entry, is_final=False)
        try:
            answer = await relay.deliver(self._proxy, request, headers_for(paused.headers, source))
            entry.fate, entry.status = "answered", answer.status
        except relay.NotSent as error:
            entry.fate, entry.reason = "not_sent", str(error)
        except relay.NoReply as error:
            entry.reason = str(error)
        except asyncio.CancelledError:
            entry.reason = "the call ended before an answer came"
            raise
        finally:
            if entry.is_in_doubt and (may_be_work or not entry.background):
                entry.background = False
                self._in_doubt.add(request.endpoint)
            await self._journal.save(entry)
        if answer and answer.status in (307, 308):
            self._redirected[paused.event["requestId"]] = source
        await (paused.answer(answer) if answer else paused.fail("ConnectionFailed"))

    async def _keep_back(self, entry: JournalEntry, verdict: Verdict) -> None:
        """A page's heartbeat is noted once, and a flood only in part."""
        if entry.background:
            is_news = self._journal.is_first(f"{entry.method} {entry.url.partition('?')[0]} {entry.as_read}")
        else:
            has_room = len(self._kept_back) < MAX_KEPT_BACK_A_CALL or entry.page != "current"
            is_news = has_room and f"{entry.page} {entry.fingerprint}" not in self._kept_back
        if is_news:
            self._kept_back |= set() if entry.background else {f"{entry.page} {entry.fingerprint}"}
            await self._journal.save(entry.model_copy(update={"fate": verdict.fate, "reason": verdict.reason}))

    def _entry(self, request: WebRequest, *, background: bool, page: PageKind) -> JournalEntry:
        """Until it is saved again, an entry says that the request may have left."""
        hider = self._hider()
        shown = partial(_shown, hider)
        return JournalEntry(
            id=new_id("req"),
            call_id=self._call.id,
            method=request.method[:50],
            url=shown(request.shown_url),
            body=shown(request.shown_body),
            fingerprint=request.fingerprint,
            as_read=_draft_read(hider, request),
            background=background,
            page=page,
            fate="no_reply",
        )

    async def _finish(self, seconds: float, *, background_too: bool) -> None:
        tasks = [task for task, background in self._judging.items() if task and (background_too or not background)]
        if tasks and (overdue := (await asyncio.wait(tasks, timeout=seconds))[1]):
            for task in overdue:
                task.cancel()
            await asyncio.wait(overdue)


def _shown(hider: Redactor, text: str) -> str:
    text = hider.text(str(well_formed(text)))
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"


def _draft_read(hider: Redactor, request: WebRequest) -> Read | None:
    """None if a rule could not tell this request from others to the same address."""
    read = request.as_read()
    if request.fields is None or len(compact_json([read.url, read.body])) > 10 * SHOWN_CHARACTERS:
        return None
    body = {name: value for name, value in read.body.items() if hider.value(well_formed(value)) == value}
    return Read(method=read.method, url=hider.text(read.url, "*"), body=body)
