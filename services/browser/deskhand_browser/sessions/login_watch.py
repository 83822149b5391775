"""Notices the signs that a run's login has expired."""

from urllib.parse import urlsplit

from playwright.async_api import Response

from deskhand_browser.commands.context import CommandContext
from deskhand_browser.network.answers import asks_for_http_basic
from deskhand_browser.network.gate import Gate
from deskhand_browser.network.rejections import is_a_sign_in_page
from deskhand_browser.page.sign_in import look_at
from deskhand_browser.storage.profiles import Checkout
from deskhand_contracts.browser import BrowserCall, BrowserReply, reports_failure
from deskhand_dhp.policy import origin_of


class LoginWatch:
    def __init__(self, checkout: Checkout, gate: Gate, call: BrowserCall) -> None:
        self.has_had_doubts = False
        self._checkout = checkout
        self._gate = gate
        self._learned = {*checkout.sign_ins, *(account.row.origin for account in checkout.accounts)}
        """The systems at which it can be found out whether the login holds."""
        self.begin(call)

    def begin(self, call: BrowserCall) -> None:
        self._call = call
        self._turned_away: dict[str, bool] = {}
        self._doubted: str | None = None

    def note(self, response: Response) -> None:
        """The last answer counts, since a page may refresh its token after a 401 and ask again."""
        url, request = response.url.partition("?")[0], response.request
        is_a_page = request.resource_type == "document"
        if not (is_a_page or request.resource_type in ("fetch", "xhr")) or not url.startswith("http"):
            return
        if asks_for_http_basic(response.status, response.headers):  # Each request would be one more wrong try.
            self._gate.http_basic.pop(origin_of(url), None)
        is_the_calls = is_a_page or self._gate.steps.activity
        if url in self._turned_away or (response.status == 401 and is_the_calls and self._is_ours(url)):
            self._turned_away[url] = response.status == 401
        is_led_to_sign_in = request.redirected_from and is_a_sign_in_page(response.url, "")
        if (400 <= response.status < 500 or is_led_to_sign_in) and is_the_calls:
            self._doubted = self._doubted or self._learned_among(_first_address_of(response))

    async def report(self, context: CommandContext, reply: BrowserReply, result: object) -> None:
        reply.login_version = self._checkout.version
        turned_away = next((origin_of(url) for url, still in self._turned_away.items() if still), None)
        reply.unauthorized = turned_away or context.signed_out_at
        asked_for = getattr(self._call.command, "url", None) or self._call.last_url or ""
        if not reply.ok or reports_failure(result):
            self._doubted = self._doubted or self._learned_among(asked_for)
        if not reply.unauthorized and (self._learned or self._checkout.hosts):
            reply.unauthorized = await self._signed_out_in_the_page(context, asked_for)
        reply.may_be_signed_out_at = self._doubted
        self.has_had_doubts |= bool(reply.unauthorized or self._doubted or result is False)

    async def _signed_out_in_the_page(self, context: CommandContext, asked_for: str) -> str | None:
        tab = context.used
        if tab is None or tab.page.is_closed() or context.tabs.dialogs.waiting or not tab.page.url.startswith("http"):
            return None
        if not (seen := await look_at(tab.page)).looks_signed_out:
            return None
        response = context.tabs.loads.of(tab.page).response
        first = _first_address_of(response) if response else tab.page.url
        was_asked_for = is_a_sign_in_page(first, "") and first.rstrip("/") == asked_for.rstrip("/")
        is_refused = response is not None and 400 <= response.status < 500
        if self._is_ours(first) and not was_asked_for and (seen.is_a_sign_in_page or is_refused):
            return origin_of(first)
        self._doubted = self._doubted or self._learned_among(first, asked_for)
        return None

    def _is_ours(self, url: str) -> bool:
        known = (*self._call.login_origins, *self._learned)
        return origin_of(url) in known or urlsplit(url).hostname in self._checkout.hosts

    def _learned_among(self, *urls: str) -> str | None:
        return next((it for it in self._learned for url in urls if f"{url}/".startswith(f"{it}/")), None)


def _first_address_of(response: Response) -> str:
    request = response.request
    while request.redirected_from:
        request = request.redirected_from
    return request.url
