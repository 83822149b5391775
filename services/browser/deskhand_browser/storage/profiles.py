"""Login profiles, encrypted at rest.

Runs may share a profile, so each saves only the entries that it changed, and none at all if
there has been a sign-in since the run began.
"""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from sqlmodel import Session, col, select, update

from deskhand_browser.storage import credentials
from deskhand_browser.storage.credentials import Account
from deskhand_browser.storage.login_end import end_of, time_to_warn
from deskhand_browser.storage.tables import CredentialsRow, KnownSignIn, ProfileRow
from deskhand_contracts.browser import EndingLogin
from deskhand_contracts.logins import Login, OriginStorage, StorageState
from deskhand_service.clock import Clock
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
    sign_ins: dict[str, KnownSignIn]
    accounts: list[Account]
    may_delete: bool = True

    @property
    def http_basic(self) -> dict[str, str]:
        """The credentials that go with each request, by its origin."""
        working = (it for it in self.accounts if it.row.is_http_basic and not it.stopped)
        return {it.row.origin: it.credentials.as_http_basic for it in working}


class Profiles:
    def __init__(self, database: Database, vault: Vault, clock: Clock) -> None:
        self.database = database
        self.vault = vault
        self._clock = clock

    async def replace(self, id: str, state: StorageState) -> None:
        """With a login that the owner has made elsewhere."""

        def replace(session: Session) -> None:
            row = self._signed_in(session, id, state, None)
            row.signed_in_at, row.hosts = self._clock.now(), _hosts(state)

        await self.database.write(replace)

    async def forget(self, id: str) -> None:
        def forget(session: Session) -> None:
            row = self._signed_in(session, id, StorageState(cookies=[]), [])
            row.signed_in_at, row.hosts, row.sign_ins = None, [], {}
            credentials.forget(session, id)

        await self.database.write(forget)

    async def save_sign_in(
        self, checkout: Checkout, state: StorageState, visited: list[str], learned: dict[str, KnownSignIn]
    ) -> None:
        """It began with the saved login, which may hold cookies of sites that only a run has visited."""
        seen = [*checkout.hosts, *(urlsplit(origin).hostname for origin in visited)]

        def save(session: Session) -> None:
            row = self._signed_in(session, checkout.id, state, visited)
            row.hosts = [host for host in _hosts(state) if any(f".{other}".endswith(f".{host}") for other in seen)]
            row.signed_in_at, row.sign_ins = self._clock.now(), row.sign_ins | learned

        await self.database.write(save)

    async def describe(self, id: str) -> Login:
        row, accounts = await self.database.read(self._read, id)
        facts = row.model_dump(include={"signed_in_at", "ends_at", "hosts"}) if row else {}
        return Login(**facts, credentials=[account.described() for account in accounts])

    async def check_out(self, id: str) -> Checkout:
        row, accounts = await self.database.read(self._read, id)
        row = row or ProfileRow(id=id, sealed_state="", hosts=[])
        return Checkout(id, row.version, self._state(row), row.hosts, row.sign_ins, accounts)

    async def version_of(self, id: str) -> int:
        return await self.database.read(lambda it: it.exec(select(ProfileRow.version).filter_by(id=id)).first()) or 0

    async def ending(self) -> list[EndingLogin]:
        """Those that will soon run out, and that Deskhand cannot renew."""

        def ending(session: Session) -> list[EndingLogin]:
            now = self._clock.now()
            rows = session.exec(select(ProfileRow).where(col(ProfileRow.warn_at) <= now, col(ProfileRow.ends_at) > now))
            return [
                EndingLogin(profile=row.id, signed_in_at=row.signed_in_at, ends_at=row.ends_at)
                for row in rows.all()
                if row.signed_in_at and row.ends_at
                if all(account.stopped for account in credentials.accounts_of(session, self.vault, row.id))
            ]

        return await self.database.read(ending)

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
            self._put(row, _assemble(entries))
            session.add(row)

        if before != after:
            await self.database.write(merge)
            checkout.state = state

    def _read(self, session: Session, id: str) -> tuple[ProfileRow | None, list[Account]]:
        return session.get(ProfileRow, id), credentials.accounts_of(session, self.vault, id)

    def _signed_in(self, session: Session, id: str, state: StorageState, origins: list[str] | None) -> ProfileRow:
        """A sign-in that works clears the site's own count of wrong tries, and so ours."""
        row = session.get(ProfileRow, id, with_for_update=True) or ProfileRow(id=id, sealed_state="", hosts=[])
        row.version += 1
        self._put(row, state)
        session.add(row)
        used = update(CredentialsRow).filter_by(profile=id)
        session.exec((used if origins is None else used.where(col(CredentialsRow.origin).in_(origins))).values(tries=0))
        return row

    def _put(self, row: ProfileRow, state: StorageState) -> None:
        row.sealed_state = self.vault.seal(state.model_dump_json())
        if (end := end_of(state)) != row.ends_at:
            row.ends_at, row.warn_at = end, end and time_to_warn(end, self._clock.now())

    def _state(self, row: ProfileRow | None) -> StorageState:
        if row is None or not row.sealed_state:
            return StorageState(cookies=[])
        return StorageState.model_validate_json(self.vault.open(row.sealed_state))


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
