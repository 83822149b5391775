"""The public API from inside: the same routes, checks and audit trail, under a token that has no secret to leak."""

from datetime import datetime

import httpx
from starlette.types import ASGIApp, Receive, Scope, Send

from deskhand_contracts import access
from deskhand_contracts.api import Deskhand
from deskhand_runner.db.tables import TokenRow

INSIDER = "deskhand.insider"
"""A key of the ASGI scope, which nothing that comes over the network can set."""


def limited_token(
    id: str, name: str, scopes: list[access.Scope], now: datetime, tied_to: str | None = None
) -> TokenRow:
    return TokenRow(id=id, kind="token", name=name, scopes=scopes, tied_to=tied_to, created_at=now)


class OwnApi:
    app: ASGIApp

    def client(self, token: TokenRow, *, address: str = "", idempotency_key: str | None = None) -> Deskhand:
        more = [(b"idempotency-key", idempotency_key.encode())] if idempotency_key else []

        async def under_the_token(scope: Scope, receive: Receive, send: Send) -> None:
            await self.app({**scope, INSIDER: token, "headers": [*scope["headers"], *more]}, receive, send)

        return Deskhand("http://deskhand", "none", httpx.ASGITransport(under_the_token, client=(address, 0)))
