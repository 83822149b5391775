"""Writes that wait, paused, while the runner asks its ledger whether they may go.

The browser never calls the runner. A call that is under way returns early with the writes that wait, and the runner
makes the same call again with its verdicts. A write that a page begins between two calls waits for the next.
"""

import asyncio

from deskhand_contracts.browser import BrowserReply, Verdict
from deskhand_contracts.writes import JournalEntry

MAX_WAITING = 100


class Claims:
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[JournalEntry, asyncio.Future[Verdict]]] = {}
        self._offered: set[str] = set()
        self._granted: dict[str, JournalEntry] = {}
        self._ended: set[str] = set()
        self._is_open = False
        self._is_over = False
        self._news = asyncio.Event()

    def open(self) -> None:
        self._granted.clear()
        self._ended.clear()
        self._is_open = True
        self._news.set()

    def close(self, *, for_good: bool = False) -> None:
        self._is_open, self._is_over = False, for_good
        for _, verdict in self._waiting.values() if for_good else []:
            if not verdict.done():
                verdict.set_result(Verdict(fate="held"))

    def is_left_for_the_next_call(self, entry: JournalEntry) -> bool:
        return not self._is_open and not self._is_over and entry.id in self._waiting.keys() - self._offered

    async def verdict_on(self, entry: JournalEntry) -> Verdict:
        if self._is_over or len(self._waiting) >= MAX_WAITING:
            return Verdict(fate="held")
        verdict: asyncio.Future[Verdict] = asyncio.Future()
        self._waiting[entry.id] = entry, verdict
        self._news.set()
        try:
            return await verdict
        finally:
            del self._waiting[entry.id]
            self._offered.discard(entry.id)

    def decide(self, verdicts: dict[str, Verdict]) -> None:
        for id in verdicts.keys() & self._offered:
            entry, verdict = self._waiting[id]
            if not verdict.done():
                entry.has_verdict = True
                verdict.set_result(verdicts[id])
                self._granted |= {id: entry} if verdicts[id].fate == "send" else {}

    def note_ended(self, entry: JournalEntry) -> None:
        self._ended.add(entry.id)

    async def until_one_waits(self) -> None:
        while not self._undecided():
            self._news.clear()
            await self._news.wait()

    def early_reply(self) -> BrowserReply | None:
        """It also says what has come of those that were let go, since that decides whether a retry may follow them."""
        if not (waiting := self._undecided()):
            return None
        self._offered |= {entry.id for entry in waiting}
        return BrowserReply(
            waiting=waiting,
            journal=[entry for id, entry in self._granted.items() if id in self._ended],
            under_way=[entry for id, entry in self._granted.items() if id not in self._ended],
        )

    def _undecided(self) -> list[JournalEntry]:
        return [
            entry
            for id, (entry, verdict) in self._waiting.items()
            if not verdict.done() and (self._is_open or id in self._offered)
        ]
