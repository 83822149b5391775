"""Tickets to the live view. Like the pages that they lead to, they end with the process."""

import secrets
from datetime import datetime, timedelta

from deskhand_browser.live.viewer import Stage
from deskhand_contracts.live import LIVE, Ticket
from deskhand_service.clock import Clock

TICKET_LASTS = timedelta(seconds=60)


class Tickets:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._issued: dict[str, tuple[Stage, datetime]] = {}

    def issue(self, stage: Stage, key: str) -> Ticket:
        """`key` is the session's or the login's, by which another replica finds this one."""
        now, code = self._clock.now(), secrets.token_urlsafe(32)
        self._issued = {code: entry for code, entry in self._issued.items() if entry[1] > now}
        self._issued[code] = stage, now + TICKET_LASTS
        return Ticket(url=f"{LIVE}?for={key}&ticket={code}", expires_at=now + TICKET_LASTS)

    def redeem(self, code: str) -> Stage | None:
        stage, expires_at = self._issued.pop(code, (None, None))
        return stage if expires_at and expires_at > self._clock.now() else None
