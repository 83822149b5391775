"""What stands before the routes under a prefix."""

import hashlib
import hmac
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from starlette.requests import HTTPConnection

from deskhand_service.errors import Unauthorized
from deskhand_service.routes import Endpoint

Arguments = Mapping[str, Any]


class Access:
    """Open to all. Subclasses narrow it."""

    async def identify(self, request: HTTPConnection) -> Arguments:
        """Comes before anything else, even whether the path exists. Handlers may name what it returns."""
        return {}

    async def admit(self, request: HTTPConnection, endpoint: Endpoint) -> None:
        """Comes before the body is read."""

    async def witness(
        self, request: HTTPConnection, endpoint: Endpoint, arguments: Arguments, handle: Callable[[], Awaitable[Any]]
    ) -> Any:
        return await handle()


class SharedKey(Access):
    def __init__(self, key: str) -> None:
        self._key = key

    async def identify(self, request: HTTPConnection) -> Arguments:
        if not is_same(bearer_of(request), self._key):
            raise Unauthorized
        return {}


def bearer_of(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def hashed(secret: str) -> str:
    """A plain hash is enough: a random secret cannot be guessed from it."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
