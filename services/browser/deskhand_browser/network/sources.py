"""Finds out through DevTools where each of a session's writes comes from, which a paused request does not say."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from playwright.async_api import CDPSession, Error

from deskhand_browser.network.interceptor import Paused
from deskhand_browser.network.request_headers import Source

FRAME_OWNER_SECONDS = 1

_OPAQUE = "null"


class TabSources:
    """What one tab has told of its documents and requests."""

    def __init__(self, devtools: CDPSession) -> None:
        self.origins: dict[object, str] = {}
        """The origin of each document in the tab."""
        self.notices: dict[str, dict[str, Any]] = {}
        """Of the writes that are under way, each with the origins of the moment when it began."""
        self._devtools = devtools
        devtools.on("Runtime.executionContextCreated", lambda event: self._created(event["context"]))
        devtools.on("Runtime.executionContextDestroyed", lambda event: self._destroyed(event["executionContextId"]))
        devtools.on("Runtime.executionContextsCleared", lambda _: self.origins.clear())
        devtools.on("Page.frameDetached", self._detached)
        devtools.on("Network.loadingFailed", self._ended)
        devtools.on("Network.loadingFinished", self._ended)

    async def element_of(self, frame_id: str) -> str:
        with suppress(Error, TimeoutError):  # A page that shows a dialog does not answer.
            async with asyncio.timeout(FRAME_OWNER_SECONDS):
                owner = await self._devtools.send("DOM.getFrameOwner", {"frameId": frame_id})
                found = await self._devtools.send("DOM.describeNode", {"backendNodeId": owner["backendNodeId"]})
                return str(found["node"]["localName"])
        return "iframe"

    def _created(self, context: dict[str, Any]) -> None:
        if context.get("auxData", {}).get("isDefault"):
            self.origins[context["id"]] = context["origin"]

    def _destroyed(self, id: int) -> None:
        self.origins.pop(id, None)

    def _detached(self, event: dict[str, Any]) -> None:
        if event["reason"] == "swap":  # It moved to another process, where its origin cannot be seen.
            self.origins[event["frameId"]] = _OPAQUE
        else:
            self.origins.pop(event["frameId"], None)

    def _ended(self, event: dict[str, Any]) -> None:
        self.notices.pop(event["requestId"], None)


@dataclass
class Sources:
    frames: dict[str, object]
    """The tab of each frame."""
    _tabs: dict[object, TabSources] = field(default_factory=dict)

    def watch(self, tab: object, devtools: CDPSession) -> None:
        self._tabs[tab] = TabSources(devtools)

    def note_write(self, tab: object, event: dict[str, Any]) -> None:
        own = self._tabs[tab]
        own.notices[event["requestId"]] = event | {"origins": frozenset(own.origins.values())}

    async def of(self, paused: Paused, redirected: Source | None, *, was_touched: bool) -> Source:
        """`redirected` is the source of the request that a 307 has turned into this one."""
        event, url = paused.event, paused.event["request"]["url"]
        if redirected:
            return replace(redirected, urls=(*redirected.urls, url))
        tab = self._tab_of(event.get("frameId", ""))
        # There is none for a worker, a frame in another process, or a popup's first request.
        notice = tab.notices.get(event.get("networkId", "")) if tab else None
        is_form = event["resourceType"] == "Document"
        origins = self._origins(paused, notice)
        if not is_form or paused.target.get("type") == "page":
            destination = "document" if is_form else "empty"
        else:
            destination = await tab.element_of(event["frameId"]) if tab else "iframe"
        return Source(
            origins=origins,
            urls=(url,),
            destination=destination,
            is_beacon=event["resourceType"] not in ("XHR", "Fetch"),
            is_third_party=not notice["request"].get("isSameSite", True)
            if notice
            else paused.target.get("type") == "iframe",
            by_user=notice.get("hasUserGesture", False) if notice else was_touched,
            script_headers=notice["request"]["headers"] if notice and not is_form else {},
        )

    def _origins(self, paused: Paused, notice: dict[str, Any] | None) -> frozenset[str]:
        if (origin := paused.header("origin")) not in ("", _OPAQUE):
            return frozenset([origin])
        # A referrer policy may hide the origin. Then any document of the tab, or of its opener, may be the source.
        origins: frozenset[str] = notice["origins"] if notice else frozenset()
        opener = self._tab_of(paused.target.get("openerId", ""))
        return origins.union(opener.origins.values() if opener else ())

    def _tab_of(self, frame_id: str) -> TabSources | None:
        return self._tabs.get(self.frames.get(frame_id))
