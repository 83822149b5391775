"""What the registry's routes are handed."""

import asyncio
import secrets
from collections import defaultdict
from dataclasses import dataclass, field

import httpx

from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings

PACKAGES_AT_ONCE = 2


@dataclass(frozen=True)
class Registry:
    settings: Settings
    clock: Clock
    database: Database
    vault: Vault
    to_itself: httpx.AsyncBaseTransport
    """Our own store is browsed, and submitted to, by the same client as any other."""
    owners_pass: str = field(default_factory=secrets.token_urlsafe, repr=False)
    """The token that this client sends. It never leaves the process."""
    unpacking: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(PACKAGES_AT_ONCE))
    """Held while a submission is unpacked, which may take 200 MB."""
    refreshing: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
