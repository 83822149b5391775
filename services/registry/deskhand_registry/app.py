"""The registry's wiring."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import httpx
from starlette.applications import Starlette
from starlette.types import Receive, Scope, Send

from deskhand_registry import packages
from deskhand_registry.browsing import offers, publishing, stores
from deskhand_registry.context import Registry
from deskhand_registry.store import publishers, publishing_routes, reading_routes, reviewing, static_copy
from deskhand_registry.store.authenticator import ChosenToken, StoreAuthenticator
from deskhand_service.access import SharedKey
from deskhand_service.app import API, INTERNAL, service_app
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings

# A registry that runs alone has no runner to pass these on, so it serves them as the public API does.
_RUNNING_A_STORE = [publishers.route, reviewing.route, static_copy.route]

ROUTES = [
    reading_routes.route,
    publishing_routes.route,
    packages.route,
    stores.route,
    offers.route,
    publishing.route,
    *_RUNNING_A_STORE,
    *(table.under(API) for table in _RUNNING_A_STORE),
]


def create_app(settings: Settings, clock: Clock) -> Starlette:
    database = Database(settings.database_for("registry"))
    database.migrate("registry", Path(__file__).parent / "migrations")

    async def itself(scope: Scope, receive: Receive, send: Send) -> None:
        await app(scope, receive, send)

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        with closing(database):
            yield

    registry = Registry(settings, clock, database, Vault(settings.key("secret_key")), httpx.ASGITransport(itself))
    access = {
        INTERNAL: SharedKey(settings.key("service_key")),
        "/api": ChosenToken(settings.key("token"), clock),
        reading_routes.STORE: StoreAuthenticator(registry),
    }
    app = service_app("registry", [registry], ROUTES, database=database, access=access, lifespan=lifespan)
    return app
