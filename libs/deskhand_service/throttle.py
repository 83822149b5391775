"""Counts wrong credentials, by the address that they came from."""

from collections import deque
from datetime import datetime, timedelta

from deskhand_service.access import is_same
from deskhand_service.reach import is_loopback

SHORTEST_UNGUESSABLE = 20
MAX_FAILURES = 10
WINDOW = timedelta(minutes=10)
MAX_ADDRESSES = 10_000


class Throttle:
    def __init__(self) -> None:
        self._failures: dict[str, deque[datetime]] = {}

    def wait_for(self, address: str, now: datetime) -> timedelta | None:
        """How long until this address may guess again. None if it may now."""
        failures = self._failures.get(address, deque())
        if len(failures) == MAX_FAILURES and failures[0] + WINDOW > now:
            return failures[0] + WINDOW - now
        return None

    def accepts(self, given: str, secret: str, address: str, now: datetime) -> bool:
        """What cannot be guessed always works, so no stranger's failures can lock its holder out."""
        is_safe = len(secret) >= SHORTEST_UNGUESSABLE or is_loopback(address) or not self.wait_for(address, now)
        return is_safe and is_same(given, secret)

    def count(self, address: str, now: datetime) -> None:
        # Put back last, so that the address that is forgotten is the one that has been quiet longest.
        self._failures[address] = failures = self._failures.pop(address, deque(maxlen=MAX_FAILURES))
        failures.append(now)
        if len(self._failures) > MAX_ADDRESSES:
            del self._failures[next(iter(self._failures))]
