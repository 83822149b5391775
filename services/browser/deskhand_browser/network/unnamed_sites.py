"""Keeps what a model types, and what its code requests, from sites that nobody has named. The runner then asks."""

from collections.abc import Callable, Iterable, Mapping

from deskhand_browser.network.interceptor import Paused
from deskhand_browser.network.model_code import ModelCode, Targets
from deskhand_contracts.browser import BrowserReply, Destinations
from deskhand_service.sites import link_digest, site_name, unnamed_site

SITES_A_REPLY = 10

# A page works without these, so one that is held from a host that the page was using is not worth a question.
_DISPENSABLE = ("Image", "Media", "Font", "Stylesheet", "Ping", "Prefetch", "CSPViolationReport", "Other")


class UnnamedSites:
    def __init__(self, rules: Callable[[], Destinations]) -> None:
        self.model_code = ModelCode()
        self._rules = rules
        self._code = ""
        self._used_by_pages: set[str] = set()
        self._reached_since_code: set[str] = set()
        self._opening: str | None = None
        self._redirecting: set[str] = set()
        self._held: dict[str, bool] = {}
        """Each site that something was kept from, and whether to ask about it."""
        self._links: set[str] = set()

    @property
    def is_on(self) -> bool:
        return self._rules().open_sites is not None and self._rules().only is None

    def note_code(self, source: str) -> None:
        self._code = source
        self._reached_since_code.clear()

    def note_links(self, urls: Iterable[str]) -> None:
        self._links |= {link_digest(url) for url in urls if unnamed_site(url, self._rules())}

    def admit(self, url: str) -> None:
        """An address that the runner has judged is opened, even from a tab in which the model's code has run."""
        self._opening = link_digest(url.partition("#")[0])
        self._reached_since_code.add(site_name(url) or "")

    def refuses_input_at(self, url: str) -> str | None:
        if site := unnamed_site(url, self._rules()):
            self._hold(site, asks=True)
        return site

    async def may_reach(self, paused: Paused, frames: Mapping[str, object], targets: Targets) -> bool:
        if not self.is_on:
            return True
        is_admitted = self._is_admitted(paused)
        if (site := unnamed_site(paused.event["request"]["url"], self._rules())) is None:
            return True
        if is_admitted or not await self.model_code.may_have_sent(paused, frames, targets):
            self._used_by_pages.add(site)
            self._reached_since_code.add(site)
            return True
        is_dispensable = site in self._used_by_pages and paused.event["resourceType"] in _DISPENSABLE
        self._hold(site, asks=site in self._code or not is_dispensable)
        return False

    def may_connect(self, origin: str) -> bool:
        """For what DevTools does not pause: WebSockets, and connections that are made ahead of a request."""
        site = unnamed_site(origin, self._rules()) if self.model_code.may_be_running else None
        if site is None or site in self._reached_since_code:
            return True
        self._hold(site, asks=site in self._code)
        return False

    def report(self, reply: BrowserReply, hide: Callable[[str], str]) -> None:
        reply.unnamed_sites = [hide(site) for site, asks in self._held.items() if asks][:SITES_A_REPLY]
        reply.served_links = sorted(self._links)
        if quiet := [hide(site) for site, asks in self._held.items() if not asks][:SITES_A_REPLY]:
            reply.notes.append(
                f"What the page asked of {', '.join(quiet)} was held, since your code has run in it. "
                "If you need that, load the page anew with browser_navigate."
            )
        self._held, self._links, self._opening = {}, set(), None

    def _hold(self, site: str, *, asks: bool) -> None:
        self._held[site] = asks or self._held.get(site, False)

    def _is_admitted(self, paused: Paused) -> bool:
        """With a referrer, the page made the request, and could carry data in that."""
        event, request = paused.event, paused.event["request"]
        if event["resourceType"] != "Document" or request["method"] != "GET" or paused.header("referer"):
            return False
        if link_digest(request["url"]) == self._opening or event.get("redirectedRequestId") in self._redirecting:
            self._redirecting.add(event["requestId"])
            return True
        return False
