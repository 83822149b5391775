"""Watches a session's tabs through DevTools, for what the gate needs to know of a request."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import CDPSession, Error

from deskhand_browser.network.causes import Stack
from deskhand_browser.network.interceptor import head_of
from deskhand_browser.network.sources import Sources
from deskhand_contracts.requests import WebRequest
from deskhand_service.background import first_of

# Chromium tells of a request twice, from two processes, and either may come first.
SECOND_NOTICE_SECONDS = 0.15
LATEST_NOTICE_SECONDS = 2

_REMEMBERED = 1_000


@dataclass
class Watcher:
    is_a_write: Callable[[WebRequest], bool]
    context_id: str = ""
    frames: dict[str, object] = field(default_factory=dict)
    """The tab of each frame. Entries outlive their frames, as a closing page's beacons do."""
    announced: set[str] = field(default_factory=set)
    """Writes that a page has begun, and that the gate has not seen yet."""
    _stacks: dict[str, Stack | None] = field(default_factory=dict)
    _channels: dict[object, CDPSession] = field(default_factory=dict)
    _judged: dict[str, None] = field(default_factory=dict)
    _news: asyncio.Event = field(default_factory=asyncio.Event)

    def __post_init__(self) -> None:
        self.sources = Sources(self.frames)

    async def watch(self, tab: object, devtools: CDPSession) -> None:
        self.sources.watch(tab, devtools)
        self._channels[tab] = devtools
        devtools.on("Network.requestWillBeSent", lambda event: self._began(tab, event))
        devtools.on("Network.loadingFailed", lambda event: self.announced.discard(event["requestId"]))
        devtools.on("Network.loadingFinished", lambda event: self.announced.discard(event["requestId"]))
        devtools.on("Page.frameAttached", lambda event: self.frames.update({event["frameId"]: tab}))
        devtools.on("Page.frameRequestedNavigation", self._submitted)
        replies = await asyncio.gather(
            devtools.send("Target.getTargetInfo"),
            devtools.send("Page.enable"),
            devtools.send("Network.enable", {"maxTotalBufferSize": 0, "maxPostDataSize": 1}),
            devtools.send("Runtime.enable"),
            devtools.send("Runtime.setAsyncCallStackDepth", {"maxDepth": 32}),
        )
        target = replies[0]["targetInfo"]
        self.context_id, self.frames[target["targetId"]] = target["browserContextId"], tab

    async def stack_of(self, event: dict[str, Any]) -> Stack | None:
        id = event.get("networkId")
        if id and id not in self._stacks and (tab := self.frames.get(event.get("frameId", ""))):
            await first_of(self._notice_of(id), self._silence_of(tab), asyncio.sleep(LATEST_NOTICE_SECONDS))
        _remember(self._judged, id or "", None)
        self.announced -= {id, event.get("frameId")}
        return self._stacks.get(id or "")

    async def _notice_of(self, id: str) -> None:
        while id not in self._stacks:
            self._news.clear()
            await self._news.wait()

    async def _silence_of(self, tab: object) -> None:
        """A worker's request has no second notice. On a busy machine, only a round trip tells that from a late one."""
        await asyncio.sleep(SECOND_NOTICE_SECONDS)
        with suppress(Error):
            await self._channels[tab].send("Runtime.getIsolateId")

    def _began(self, tab: object, event: dict[str, Any]) -> None:
        if self.is_a_write(head_of(event["request"])):
            self.sources.note_write(tab, event)
            _remember(self._stacks, event["requestId"], Stack.of(event["initiator"]))
            self._news.set()
            if event["requestId"] not in self._judged:
                self.announced.add(event["requestId"])

    def _submitted(self, event: dict[str, Any]) -> None:
        if event["reason"] == "formSubmissionPost":
            self.announced.add(event["frameId"])


def _remember(recent: dict[str, Any], key: str, value: Any) -> None:
    recent[key] = value
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]
