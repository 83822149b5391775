"""Who may read the store, who may publish to it, and who may run it where there is no runner."""

from sqlmodel import Session, select
from starlette.requests import HTTPConnection

from deskhand_registry.context import Registry
from deskhand_registry.tables import OWNER, PublisherRow
from deskhand_service.access import Access, Arguments, bearer_of, hashed, is_same
from deskhand_service.clock import Clock
from deskhand_service.errors import Unauthorized
from deskhand_service.reach import address_of_caller
from deskhand_service.routes import IDENTIFIED, Endpoint
from deskhand_service.throttle import Throttle


class ChosenToken(Access):
    """A token that a person chose, and that may be short enough to guess."""

    def __init__(self, token: str, clock: Clock) -> None:
        self._token = token
        self._clock = clock
        self._throttle = Throttle()

    async def identify(self, request: HTTPConnection) -> Arguments:
        given, address, now = bearer_of(request), address_of_caller(request), self._clock.now()
        if self._throttle.accepts(given, self._token, address, now):
            return {}
        if given and not self._throttle.wait_for(address, now):
            self._throttle.count(address, now)
        raise Unauthorized


class StoreAuthenticator(Access):
    """A publisher may always read."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        token = registry.settings.store_read_token
        self._readers = ChosenToken(token, registry.clock) if token else Access()

    async def identify(self, request: HTTPConnection) -> Arguments:
        token = bearer_of(request)
        publisher = await self._registry.database.read(self._publisher_with, token) if token else None
        if publisher is None:
            await self._readers.identify(request)
        return {"publisher": publisher}

    async def admit(self, request: HTTPConnection, endpoint: Endpoint) -> None:
        if "publisher" in endpoint.hints and request.scope[IDENTIFIED]["publisher"] is None:
            raise Unauthorized(
                "Send a publisher's token, as 'Authorization: Bearer TOKEN'. The store's owner makes them."
            )

    def _publisher_with(self, session: Session, token: str) -> PublisherRow | None:
        if is_same(token, self._registry.owners_pass):
            return session.get(PublisherRow, OWNER)
        return session.exec(select(PublisherRow).where(PublisherRow.token_hash == hashed(token))).first()
