"""Sees every request of one Chromium, and hands each write to the gate of its session.

It listens on the browser as a whole. A listener on a page or a context misses workers, redirects,
and what a page sends as it closes.
"""

import base64
import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from playwright.async_api import Browser, CDPSession, Error

from deskhand_browser.network.answers import Answer
from deskhand_contracts.request_patterns import is_a_write
from deskhand_contracts.requests import WebRequest
from deskhand_dhp.policy import origin_of

log = logging.getLogger(__name__)


@dataclass
class Paused:
    """A request that waits for one of these three decisions."""

    devtools: CDPSession
    event: dict[str, Any]
    target: dict[str, Any]
    """What DevTools says of its frame, if that is a tab or has a process of its own."""
    is_decided: bool = False
    http_basic: str | None = None
    """Credentials to add, unless the page has given its own."""

    @property
    def headers(self) -> dict[str, str]:
        own = dict(self.event["request"]["headers"])
        is_wanted = self.http_basic and "authorization" not in map(str.lower, own)
        return own | ({"Authorization": f"Basic {self.http_basic}"} if is_wanted else {})

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers.items() if key.lower() == name), "")

    @property
    def is_whole(self) -> bool:
        """False for a streamed body, which DevTools does not show."""
        parts = self.event["request"].get("postDataEntries", [])
        return all("bytes" in part for part in parts) and bool(parts or not self.event["request"].get("hasPostData"))

    @property
    def is_a_tabs_page(self) -> bool:
        return bool(self.event["resourceType"] == "Document" and self.target.get("type") == "page")

    def request(self) -> WebRequest:
        sent = self.event["request"]
        body = b"".join(base64.b64decode(part.get("bytes", "")) for part in sent.get("postDataEntries", []))
        return WebRequest(sent["method"], sent["url"], body, self.header("content-type"), headers=self.headers)

    async def let_through(self) -> None:
        # Chromium does not carry these headers on to where a redirect leads.
        headers = [{"name": name, "value": value} for name, value in self.headers.items()] if self.http_basic else None
        await self._decide("Fetch.continueRequest", **({"headers": headers} if headers else {}))

    async def fail(self, reason: str | None = None) -> None:
        """An aborted navigation leaves the page as it was. Any other failure puts an error page in its place."""
        reason = reason or ("Aborted" if self.event["resourceType"] == "Document" else "BlockedByClient")
        await self._decide("Fetch.failRequest", errorReason=reason)

    async def answer(self, answer: Answer) -> None:
        headers = b"\0".join(b"%s: %s" % header for header in answer.headers.raw)
        await self._decide(
            "Fetch.fulfillRequest",
            responseCode=answer.status,
            responsePhrase=answer.phrase or " ",  # DevTools refuses an empty one.
            binaryResponseHeaders=base64.b64encode(headers).decode(),
            body=base64.b64encode(answer.body).decode(),
        )

    async def _decide(self, command: str, **params: object) -> None:
        if not self.is_decided:
            with suppress(Error):  # The page, or all of Chromium, may be gone.
                await self.devtools.send(command, {"requestId": self.event["requestId"], **params})
                self.is_decided = True


def head_of(request: dict[str, Any]) -> WebRequest:
    """A request as DevTools tells of it, without its body."""
    return WebRequest(request["method"], request["url"], headers=request["headers"])


class Gatekeeper(Protocol):
    http_basic: dict[str, str]
    """Credentials, by the origin that gets them."""

    def owns(self, frame_id: str) -> bool: ...

    async def may_reach(self, paused: Paused, targets: dict[str, dict[str, Any]]) -> bool: ...

    def is_a_write(self, request: WebRequest) -> bool: ...

    async def judge(self, paused: Paused) -> None: ...


class Interceptor:
    def __init__(self, devtools: CDPSession) -> None:
        self.gates: dict[str, Gatekeeper] = {}
        """By the id of the browser context."""
        self._devtools = devtools
        self._targets: dict[str, dict[str, Any]] = {}

    @classmethod
    async def on(cls, browser: Browser) -> "Interceptor":
        devtools = await browser.new_browser_cdp_session()
        interceptor = cls(devtools)
        devtools.on("Target.targetCreated", interceptor._note_target)
        devtools.on("Fetch.requestPaused", interceptor._decide)
        await devtools.send("Target.setDiscoverTargets", {"discover": True})
        await devtools.send("Fetch.enable", {"patterns": [{"urlPattern": "*"}]})
        return interceptor

    def forget(self, gate: Gatekeeper) -> None:
        self.gates = {context: other for context, other in self.gates.items() if other is not gate}
        # A target is remembered after it closes, for the beacons that outlive it, but not after its session.
        self._targets = {id: it for id, it in self._targets.items() if it.get("browserContextId") in self.gates}

    def _note_target(self, event: dict[str, Any]) -> None:
        self._targets[event["targetInfo"]["targetId"]] = event["targetInfo"]

    async def _decide(self, event: dict[str, Any]) -> None:
        paused = Paused(self._devtools, event, self._targets.get(event.get("frameId", ""), {}))
        try:
            gate = self._gate_of(event.get("frameId", ""))
            if gate and gate.http_basic and event["request"]["url"].startswith("http"):
                paused.http_basic = gate.http_basic.get(origin_of(event["request"]["url"]))
            if gate and not await gate.may_reach(paused, self._targets):
                await paused.fail("Aborted")  # This leaves the page as it was.
            elif not (gate.is_a_write if gate else is_a_write)(head_of(event["request"])):
                await paused.let_through()
            elif gate:
                await gate.judge(paused)
        except Exception as error:
            log.error("A request could not be judged, and was refused: %s", type(error).__name__)
        # Whatever was not let go fails. A request that is left paused leaves when DevTools detaches.
        with suppress(Exception):
            await paused.fail()

    def _gate_of(self, frame_id: str) -> Gatekeeper | None:
        if frame_id in self._targets:
            return self.gates.get(self._targets[frame_id].get("browserContextId", ""))
        return next((gate for gate in self.gates.values() if gate.owns(frame_id)), None)
