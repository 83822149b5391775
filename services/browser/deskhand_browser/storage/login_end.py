"""When a login runs out, as far as its cookies and tokens say. No I/O."""

import base64
import re
from datetime import UTC, datetime, timedelta

from deskhand_contracts.logins import StorageState

LONGEST_NOTICE = timedelta(days=3)

_SIGNS_IN = re.compile(r"sess|auth|token|logged|sid\b|remember|jwt", re.IGNORECASE)
_IS_NO_LOGIN = re.compile(r"[cx]srf|lang|locale|theme|consent|redirect|flash|form_token|^_", re.IGNORECASE)
_JWT = re.compile(r"eyJ[\w-]+\.(eyJ[\w-]+)\.[\w-]*", re.ASCII)
_NEVER = 4_000_000_000


def end_of(state: StorageState) -> datetime | None:
    """The latest end among what could be its key, since a long-lived one may renew the others."""
    keys = [
        cookie
        for cookie in state.cookies
        if (cookie.http_only or _SIGNS_IN.search(cookie.name))
        and not _IS_NO_LOGIN.search(re.sub("^__(Host|Secure)-", "", cookie.name))
    ]
    stored = [item for origin in state.origins for item in (*origin.local_storage, *origin.session_storage)]
    if any("refresh" in f"{item.name}{item.value}".lower() for item in stored):
        return None
    ends = [_end_of_token(cookie.value) or cookie.expires for cookie in keys]
    latest = max([*ends, *(_end_of_token(item.value) or 0 for item in stored)], default=0)
    return datetime.fromtimestamp(latest, UTC) if 0 < latest < _NEVER else None


def time_to_warn(end: datetime, now: datetime) -> datetime:
    """Late enough that a login which the site renews with each run is seldom warned of."""
    return end - min(LONGEST_NOTICE, (end - now) / 4)


def _end_of_token(text: str) -> int | None:
    claims = (found := _JWT.search(text)) and found[1][: len(found[1]) - (len(found[1]) % 4 == 1)]
    end = re.search(rb'"exp":\s*(\d{10})\b', base64.urlsafe_b64decode(f"{claims}==")) if claims else None
    return int(end[1]) if end else None
