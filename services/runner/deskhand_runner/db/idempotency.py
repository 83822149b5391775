"""Makes a repeated request harmless: the second time, it gets what the first one made."""

from collections.abc import Callable
from datetime import datetime

from sqlmodel import Session

from deskhand_runner.db.tables import IdempotencyKeyRow
from deskhand_service.access import hashed
from deskhand_service.errors import Invalid


def once(session: Session, scope: str, key: str | None, request: str, now: datetime, make: Callable[[], str]) -> str:
    """The id that `make` returns, now or on an earlier call with this key."""
    if key is None:
        return make()
    key, fingerprint = hashed(f"{scope} {key}"), hashed(request)
    receipt = session.get(IdempotencyKeyRow, key)
    if receipt is None:
        receipt = IdempotencyKeyRow(key=key, fingerprint=fingerprint, made_id=make(), at=now)
        session.add(receipt)
    elif receipt.fingerprint != fingerprint:
        raise Invalid("This Idempotency-Key was used for a different request.")
    return receipt.made_id


def made(session: Session, scope: str, key: str) -> str | None:
    receipt = session.get(IdempotencyKeyRow, hashed(f"{scope} {key}"))
    return receipt.made_id if receipt else None
