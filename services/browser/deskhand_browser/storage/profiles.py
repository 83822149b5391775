"""Login profiles, encrypted at rest.

Runs may share a profile, so each saves only the entries that it changed, and none at all if
the owner has signed in since the run began.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from sqlmodel import Session

from deskhand_browser.storage.tables import ProfileRow
from deskhand_contracts.logins import Login, OriginStorage, StorageState
from deskhand_service.database import Database
from deskhand_service.encryption import Vault

Entries = dict[tuple[str, ...], Any]
"""A storage state, flat: one key for each cookie, stored item and database."""

_STORES = ("local_storage", "session_storage", "indexed_db")


@dataclass
class Checkout:
    """A profile as one run last saw it."""

    id: str
    version: int
    state: StorageState
    hosts: list[str]
    may_delete: bool = True


class Profiles:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault

    async def replace(self, id: str, state: StorageState, signed_in_at: datetime | None) -> None:
        await self._replace(id, state, signed_in_at, _hosts(state))

    async def save_sign_in(self, checkout: Checkout, state: StorageState, visited: list[str], now: datetime) -> None:
        """It began with the saved login, which may hold cookies of sites that only a run has visited."""
        seen = [*checkout.hosts, *(urlsplit(origin).hostname for origin in visited)]
        hosts = [host for host in _hosts(state) if any(f".{other}".endswith(f".{host}") for other in seen)]
        await self._replace(checkout.id, state, now, hosts)

    async def _replace(self, id: str, state: StorageState, signed_in_at: datetime | None, hosts: list[str]) -> None:
        def replace(session: Session) -> None:
            row = session.get(ProfileRow, id, with_for_update=True) or ProfileRow(id=id, sealed_state="")
            row.sealed_state = self._vault.seal(state.model_dump_json())
            row.version += 1
            row.signed_in_at, row.hosts = signed_in_at, hosts
            session.add(row)

        await self._database.write(replace)

    async def describe(self, id: str) -> Login:
        row = await self._database.read(lambda session: session.get(ProfileRow, id))
        return Login(signed_in_at=row.signed_in_at, hosts=row.hosts) if row else Login()

    async def check_out(self, id: str) -> Checkout:
        row = await self._database.read(lambda session: session.get(ProfileRow, id))
        return Checkout(id, row.version if row else 0, self._state(row), row.hosts if row else [])

    async def save_changes(self, checkout: Checkout, state: StorageState) -> None:
        before, after = _entries(checkout.state), _entries(state)

        def merge(session: Session) -> None:
            row = session.get(ProfileRow, checkout.id, with_for_update=True)
            if row and row.version != checkout.version:
                return
            entries = _entries(self._state(row))
            entries |= {key: value for key, value in after.items() if before.get(key) != value}
            for key in before.keys() - after.keys() if checkout.may_delete else ():
                # What another run has renewed meanwhile is not this run's to delete.
                if _value(entries.get(key)) == _value(before[key]):
                    del entries[key]
            row = row or ProfileRow(id=checkout.id, sealed_state="", hosts=[])
            row.sealed_state = self._vault.seal(_assemble(entries).model_dump_json())
            session.add(row)

        if before != after:
            await self._database.write(merge)
            checkout.state = state

    def _state(self, row: ProfileRow | None) -> StorageState:
        if row is None:
            return StorageState(cookies=[])
        return StorageState.model_validate_json(self._vault.open(row.sealed_state))


def _hosts(state: StorageState) -> list[str]:
    hosts = {cookie.domain.lstrip(".") for cookie in state.cookies}
    return sorted(hosts | {urlsplit(storage.origin).hostname or "" for storage in state.origins})


def _value(entry: Any) -> Any:
    return getattr(entry, "value", entry)


def _entries(state: StorageState) -> Entries:
    entries: Entries = {("cookie", c.domain, c.path, c.name, c.partition_key or ""): c for c in state.cookies}
    for storage in state.origins:
        for store in _STORES:
            for item in getattr(storage, store):
                entries[store, storage.origin, str(dict(item).get("name"))] = item
    return entries


def _assemble(entries: Entries) -> StorageState:
    origins: dict[str, OriginStorage] = {}
    for (store, origin, *_), item in entries.items():
        if store in _STORES:
            getattr(origins.setdefault(origin, OriginStorage(origin=origin)), store).append(item)
    cookies = [item for key, item in entries.items() if key[0] == "cookie"]
    return StorageState(cookies=cookies, origins=list(origins.values()))
