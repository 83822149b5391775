"""The browser service's routes and wiring."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import WebSocketRoute

from deskhand_browser.chromium.process import Chromium, diagnose_browser
from deskhand_browser.forwarding import Forwarding
from deskhand_browser.live.views import Views
from deskhand_browser.live.watching import WatchedRun
from deskhand_browser.network.proxy import Proxies
from deskhand_browser.sessions.pool import Sessions
from deskhand_browser.signing_in.renewals import Renewals
from deskhand_browser.storage import credentials
from deskhand_browser.storage.profiles import Profiles
from deskhand_browser.storage.session_owners import SessionOwners
from deskhand_contracts.browser import (
    BrowserCall,
    BrowserReply,
    Closing,
    EndingLogins,
    FinishedView,
    FinishOrder,
    Journal,
    Renewal,
    RenewalOrder,
    SignInOrder,
)
from deskhand_contracts.commands import MAX_FILE_BYTES
from deskhand_contracts.common import Diagnosis
from deskhand_contracts.live import LIVE, LiveView, Ticket
from deskhand_contracts.logins import MAX_LOGIN_BYTES, Credentials, CredentialsFilter, Login, StorageState
from deskhand_dhp.policy import origin_of
from deskhand_service.access import SharedKey
from deskhand_service.app import INTERNAL, service_app
from deskhand_service.background import PeriodicTask
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault
from deskhand_service.routes import Routes
from deskhand_service.settings import Settings

route = Routes(INTERNAL)


@dataclass(frozen=True)
class BrowserService:
    settings: Settings
    clock: Clock
    profiles: Profiles
    sessions: Sessions
    views: Views
    renewals: Renewals


@route("POST", "/sessions/{id}/calls", max_body_bytes=2 * MAX_FILE_BYTES)
async def call(service: BrowserService, id: str, body: BrowserCall) -> BrowserReply:
    return await service.sessions.call(id, body)


@route("DELETE", "/sessions/{id}")
async def close_session(service: BrowserService, id: str, query: Closing) -> Journal:
    """Stops the session's scripts, saves what it changed of its login, and gives its whole journal."""
    return await service.sessions.release(id, for_good=query.for_good)


@route("PUT", "/profiles/{id}", max_body_bytes=2 * MAX_LOGIN_BYTES)
async def save_login(service: BrowserService, id: str, body: StorageState) -> Login:
    await service.profiles.replace(id, body)
    return await service.profiles.describe(id)


@route("GET", "/profiles/{id}")
async def get_login(service: BrowserService, id: str) -> Login:
    return await service.profiles.describe(id)


@route("DELETE", "/profiles/{id}")
async def forget_login(service: BrowserService, id: str) -> None:
    await service.views.close(id)
    await service.profiles.forget(id)


@route("PUT", "/profiles/{id}/credentials")
async def save_credentials(service: BrowserService, id: str, body: Credentials) -> None:
    await service.profiles.database.write(credentials.put, service.profiles.vault, id, body)


@route("DELETE", "/profiles/{id}/credentials")
async def forget_credentials(service: BrowserService, id: str, query: CredentialsFilter) -> None:
    await service.profiles.database.write(credentials.forget, id, query.url and origin_of(query.url))


@route("POST", "/profiles/{id}/renewal")
async def renew_login(service: BrowserService, id: str, body: RenewalOrder) -> Renewal:
    return await service.renewals.renew(id, body)


@route("GET", "/ending-logins")
async def list_ending_logins(service: BrowserService) -> EndingLogins:
    return EndingLogins(logins=await service.profiles.ending())


@route("POST", "/profiles/{id}/views")
async def open_view(service: BrowserService, id: str, body: SignInOrder) -> LiveView:
    return LiveView(id=await service.views.open(id, body))


@route("POST", "/profiles/{id}/views/{view}/tickets")
async def add_view_ticket(service: BrowserService, id: str, view: str) -> Ticket:
    return service.views.tickets.issue(service.views.find(id, view), id)


@route("POST", "/profiles/{id}/views/{view}/recording")
async def record_view(service: BrowserService, id: str, view: str) -> None:
    service.views.record(id, view)


@route("POST", "/profiles/{id}/views/{view}/finish")
async def finish_view(service: BrowserService, id: str, view: str, body: FinishOrder) -> FinishedView:
    """Saves the login, and says what signing in used and what was recorded."""
    return await service.views.finish(id, view, body)


@route("DELETE", "/profiles/{id}/views/{view}")
async def close_view(service: BrowserService, id: str, view: str) -> None:
    await service.views.close(id, view)


@route("POST", "/sessions/{id}/tickets")
async def add_session_ticket(service: BrowserService, id: str) -> Ticket:
    return service.views.tickets.issue(WatchedRun(service.sessions, id), id)


@route("GET", "/diagnosis")
async def diagnose(service: BrowserService) -> Diagnosis:
    return await diagnose_browser(service.settings)


def create_app(settings: Settings, clock: Clock) -> Starlette:
    database = Database(settings.database_for("browser"))
    database.migrate("browser", Path(__file__).parent / "migrations")
    vault = Vault(settings.key("secret_key"))
    profiles = Profiles(database, vault, clock)
    chromium, proxies = Chromium(settings), Proxies(settings)
    owners = SessionOwners(database, clock, settings.replica_url) if settings.may_have_replicas else None
    sessions = Sessions(clock, database, vault, chromium, proxies, profiles, owners)
    views = Views(clock, chromium, proxies, profiles)
    renewals = Renewals(clock, chromium, proxies, profiles)
    forwarding = Forwarding(settings.key("service_key"), owners, sessions, views) if owners else None

    async def maintain() -> None:
        await views.maintain()
        await renewals.maintain()
        await sessions.maintain(is_chromium_needed=views.are_open or renewals.are_open)
        if owners:
            await owners.delete_expired()

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        with closing(database):
            try:
                async with PeriodicTask(clock, timedelta(seconds=30)).doing(maintain):
                    yield
            finally:
                await views.maintain(everything=True)
                await renewals.maintain(everything=True)
                await sessions.close_all()
                if forwarding:
                    await forwarding.aclose()

    service = BrowserService(settings, clock, profiles, sessions, views, renewals)
    access = {INTERNAL: forwarding or SharedKey(settings.key("service_key"))}
    return service_app(
        "browser",
        [service],
        [route],
        database=database,
        access=access,
        lifespan=lifespan,
        others=[WebSocketRoute(LIVE, forwarding.admit_viewer if forwarding else views.admit)],
    )
