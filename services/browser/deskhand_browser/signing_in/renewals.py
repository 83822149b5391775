"""Finds out whether a login has expired, and signs in again: once for all who wait, and never often enough to lock."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from playwright.async_api import Error

from deskhand_browser.chromium.process import Chromium
from deskhand_browser.network.proxy import Proxies
from deskhand_browser.network.rejections import is_a_sign_in_page
from deskhand_browser.page.sign_in import SignInLook
from deskhand_browser.signing_in.attempt import Attempt, NeedsACode, NotSignedIn, Refused
from deskhand_browser.signing_in.confinement import Confinement
from deskhand_browser.signing_in.learning import home_at
from deskhand_browser.storage import credentials
from deskhand_browser.storage.credentials import Account
from deskhand_browser.storage.profiles import Checkout, Profiles
from deskhand_browser.storage.tables import KnownSignIn
from deskhand_contracts.browser import Renewal, RenewalOrder
from deskhand_contracts.client import Unreachable
from deskhand_dhp.policy import origin_of
from deskhand_sentences.catalogue import Say
from deskhand_service.chromium import NoBrowser
from deskhand_service.clock import Clock
from deskhand_service.sites import with_login_hosts

log = logging.getLogger(__name__)

SIGN_IN_SECONDS = 120
TURN_SECONDS = 8
EXTEND_EVERY_SECONDS = 1
WAITS_FOR_A_CODE = timedelta(minutes=15)

_SIGNED_IN, _NOT_NEEDED = Renewal(outcome="signed_in"), Renewal(outcome="not_needed")


class Renewals:
    def __init__(self, clock: Clock, chromium: Chromium, proxies: Proxies, profiles: Profiles) -> None:
        self._clock = clock
        self._chromium = chromium
        self._proxies = proxies
        self._profiles = profiles
        self._at_work = 0
        self._waiting: dict[tuple[str, str], tuple[Attempt, datetime]] = {}
        """Those that wait for a code, by profile and system."""

    @property
    def are_open(self) -> bool:
        return bool(self._at_work or self._waiting)

    async def renew(self, profile: str, order: RenewalOrder) -> Renewal:
        """The turn is short and is extended, so that a process which dies holds nobody up for long."""
        write, vault, until = self._profiles.database.write, self._profiles.vault, None

        async def hold_the_turn_for(seconds: float) -> bool:
            nonlocal until
            until = await write(credentials.take_the_turn, vault, profile, seconds, until)
            return until is not None

        while not await hold_the_turn_for(TURN_SECONDS):  # noqa: ASYNC110
            await asyncio.sleep(0.3)
        self._at_work += 1
        renewing = asyncio.ensure_future(self._outcome_of(profile, order))
        try:
            while not renewing.done():
                if not await hold_the_turn_for(TURN_SECONDS):
                    raise Unreachable("Another replica has taken over the signing in")
                await asyncio.wait([renewing], timeout=EXTEND_EVERY_SECONDS)
            return renewing.result()
        finally:
            renewing.cancel()
            await asyncio.gather(renewing, return_exceptions=True)
            self._at_work -= 1
            await asyncio.shield(hold_the_turn_for(0))

    async def maintain(self, *, everything: bool = False) -> None:
        for key, (attempt, since) in [*self._waiting.items()]:
            if key in self._waiting and (everything or self._clock.now() - since >= WAITS_FOR_A_CODE):
                del self._waiting[key]
                await attempt.close()

    async def _outcome_of(self, profile: str, order: RenewalOrder) -> Renewal:
        chromium = None
        try:
            chromium = await self._chromium.running()
            async with asyncio.timeout(SIGN_IN_SECONDS):
                return await self._renew(await self._profiles.check_out(profile), order)
        except NeedsACode:
            return Renewal(outcome="needs_a_code")
        except NotSignedIn as why:
            failed = Renewal(outcome="needs_the_owner", why=why.args[0])
        except (Error, TimeoutError, NoBrowser) as error:
            log.warning("Signing in again failed: %s", type(error).__name__)  # Its message may quote what was typed.
            failed = Renewal(outcome="needs_the_owner", why=Say.NO_FORM_FOUND()) if order.is_sure else _NOT_NEEDED
        # The owner can do nothing about that. The runner asks again, and a password that was typed stays counted.
        if chromium and not chromium.browser.is_connected():
            raise Unreachable("Chromium crashed while it was signing in")
        return failed

    async def _renew(self, checkout: Checkout, order: RenewalOrder) -> Renewal:
        system = origin_of(order.url)
        known, account = checkout.sign_ins.get(system), _account_for(checkout, system)
        if checkout.version != order.login_version:
            return Renewal(outcome="has_changed")
        if (waiting := self._waiting.get(key := (checkout.id, system))) and account:
            if waiting[0].account.row.sealed == account.row.sealed and waiting[0].checkout.version == checkout.version:
                if not order.code:
                    raise NeedsACode
                with suppress(Refused):
                    return await self._to_its_end(self._waiting.pop(key)[0], system, known, order.code)
                account = waiting[0].account
            else:
                await self._waiting.pop(key)[0].close()
        if not (order.is_sure or await self._has_expired(checkout, order, known, account)):
            return _NOT_NEEDED
        if account is None:
            return Renewal(outcome="needs_the_owner")
        while not account.stopped:
            with suppress(Refused):
                return await self._sign_in(checkout, order, known, account)
            if account.row.tries == 0:  # It never got as far as the password.
                raise NotSignedIn(Say.NO_FORM_FOUND())
        raise NotSignedIn(account.stopped)

    async def _has_expired(
        self, checkout: Checkout, order: RenewalOrder, known: KnownSignIn | None, account: Account | None
    ) -> bool:
        attempt = await self._open(checkout, order, known, account)
        try:
            attempt.pages.http_basic = checkout.http_basic
            seen = await attempt.visit(_home_of(known, account.credentials.url if account else order.url))
            return attempt.has_an_answer and not _is_signed_in(attempt, seen, known)
        finally:
            await attempt.close()

    async def _sign_in(
        self, checkout: Checkout, order: RenewalOrder, known: KnownSignIn | None, account: Account
    ) -> Renewal:
        system, given = origin_of(order.url), account.credentials
        others = {it.row.origin for it in checkout.accounts}
        others.update(origin for sign_in in checkout.sign_ins.values() for origin in sign_in.passed)
        forms = {*known.typed_at} if known else {*order.form_origins} - others
        attempt = await self._open(checkout, order, known, account)
        attempt.begin(
            account,
            Confinement(given, forms, {system, *(known.sent_to if known else [])}),
            partial(self._note, account),
        )
        try:
            own = given.url if given.origin == system else order.url
            for url in dict.fromkeys(filter(None, [known.way_in, own, known.home, system] if known else [own, system])):
                if (await attempt.visit(url)).looks_signed_out or attempt.pages.asks_for_http_basic_at:
                    break
        except BaseException:
            await attempt.close()
            raise
        return await self._to_its_end(attempt, system, known, None)

    async def _to_its_end(self, attempt: Attempt, system: str, known: KnownSignIn | None, code: str | None) -> Renewal:
        is_kept = False
        try:
            is_elsewhere = bool(known and known.typed_at and system not in known.typed_at)
            seen = await attempt.go_on(system, code, prefers_another_service=is_elsewhere)
            if not seen.can_sign_out:  # "Wrong password" may be a page with no form, and must not reset the count.
                seen = await attempt.visit(_home_of(known, attempt.account.credentials.url))
                if not (attempt.has_an_answer and _is_signed_in(attempt, seen, known)):
                    raise Refused(was_the_password=False)
            await self._save(attempt, system, known, seen)
            return _SIGNED_IN
        except Refused as refused:
            await self._note(attempt.account, is_refused=refused.was_the_password)
            raise
        except NeedsACode:
            self._waiting[attempt.checkout.id, system], is_kept = (attempt, self._clock.now()), True
            raise
        finally:
            if not is_kept:
                await attempt.close()

    async def _save(self, attempt: Attempt, system: str, known: KnownSignIn | None, seen: SignInLook) -> None:
        account, now = attempt.account, KnownSignIn(home=home_at(attempt.page.url), can_sign_out=seen.can_sign_out)
        learned = known.model_copy(update=now.model_dump(include={"home", "can_sign_out"})) if known else now
        learned.typed_at = learned.typed_at if known else [*attempt.typed_at]
        if await self._profiles.version_of(attempt.checkout.id) == attempt.checkout.version:  # Else the owner's holds.
            await self._note(account, is_http_basic=account.row.origin in attempt.pages.http_basic)
            visited = [system, account.row.origin, *attempt.typed_at]
            await self._profiles.save_sign_in(attempt.checkout, await attempt.login(), visited, {system: learned})

    async def _open(
        self, checkout: Checkout, order: RenewalOrder, known: KnownSignIn | None, account: Account | None
    ) -> Attempt:
        used = [*(known.passed if known else order.used_origins), *([account.row.origin] if account else [])]
        rules = order.destinations.model_copy(update={"only": None, "named": [*order.destinations.named, *used]})
        rules = with_login_hosts(rules, checkout.hosts)
        return await Attempt.open(await self._chromium.running(), self._proxies.new(), checkout, rules)

    async def _note(self, account: Account, **facts: object) -> None:
        await self._profiles.database.write(credentials.note, account, facts)
        account.row = account.row.model_copy(update=facts)


def _home_of(known: KnownSignIn | None, otherwise: str) -> str:
    url = known.home if known else otherwise
    return origin_of(url) if is_a_sign_in_page(url, "") else url  # Such a page may show its form to anyone.


def _is_signed_in(attempt: Attempt, home: SignInLook, known: KnownSignIn | None) -> bool:
    has_doubts = home.looks_signed_out or attempt.pages.status >= 400 or bool(known and known.can_sign_out)
    return home.can_sign_out or not has_doubts


def _account_for(checkout: Checkout, system: str) -> Account | None:
    """Its own, or else those of the single sign-on service that the owner used for it."""
    by_origin = {account.row.origin: account for account in checkout.accounts}
    typed_at = known.typed_at if (known := checkout.sign_ins.get(system)) else []
    return next((by_origin[origin] for origin in (system, *typed_at) if origin in by_origin), None)
