"""Keeps a copy of each store's index, to search, and to show while the store is down."""

import asyncio
import hashlib
import unicodedata
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from pydantic import ValidationError
from sqlmodel import Session, col, delete, insert, select

from deskhand_contracts.stores import OWN_STORE
from deskhand_dhp.store_format import INDEX, TAKEDOWNS, Entry, Takedown, Takedowns
from deskhand_registry.browsing.connection import Connection, StoreFailure, connected
from deskhand_registry.context import Registry
from deskhand_registry.tables import OfferRow, RemovedStoreRow, StoreRow
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.errors import NotFound

MAX_ENTRIES = 50_000
RETRY_AFTER = timedelta(minutes=1)

_ROWS_AT_ONCE = 500


class Snapshot(NamedTuple):
    etag: str | None
    offers: dict[str, dict[str, Any]]
    takedowns: list[Takedown]


def folded(text: str) -> str:
    """Case and full-width forms do not matter to a search."""
    return unicodedata.normalize("NFKC", text).casefold()


def get_store(session: Session, id: str) -> StoreRow:
    if (row := session.get(StoreRow, id)) is None:
        url = session.exec(select(RemovedStoreRow.url).filter_by(id=id)).first()
        raise NotFound(Say.STORE_WAS_REMOVED(url=url) if url else Say.NO_SUCH_STORE())
    return row


def all_stores(session: Session) -> list[StoreRow]:
    return sorted(session.exec(select(StoreRow)), key=lambda store: (store.id != OWN_STORE, store.id))


async def refresh_all(registry: Registry) -> list[StoreRow]:
    async def unless_removed(store: StoreRow) -> None:
        with suppress(NotFound):
            await refresh(registry, store.id)

    await asyncio.gather(*map(unless_removed, await registry.database.read(all_stores)))
    return await registry.database.read(all_stores)


async def refresh(registry: Registry, id: str, *, at_once: bool = False) -> StoreRow:
    """A failure is noted on the row. A store that has failed is left alone for a while, so that it slows no page."""
    async with registry.refreshing[id]:
        store = await registry.database.read(get_store, id)
        if store.failed_at and registry.clock.now() < store.failed_at + RETRY_AFTER and not at_once:
            return store
        try:
            async with connected(registry, store) as connection:
                snapshot = await read_index(connection, store.etag)
        except StoreFailure as failure:
            store.problem, store.failed_at = str(failure), registry.clock.now()
            return await registry.database.write(_note, store, None)
        if snapshot is None and store.problem is None:
            return store
        store.problem = store.failed_at = None
        return await registry.database.write(_note, store, snapshot)


async def read_index(connection: Connection, etag: str | None) -> Snapshot | None:
    """None if it has not changed."""
    reply = await connection.send("GET", INDEX, headers={"If-None-Match": etag} if etag else {})
    if reply.status == 304 and etag:
        return None
    if reply.status == 401 or reply.status >= 429:
        raise connection.failure(reply)
    apps = (await asyncio.to_thread(reply.json)).get("apps")
    if reply.status != 200 or not isinstance(apps, list):
        said = connection.error_in(reply) if reply.status == 403 else Say.STORE_ADDRESS()
        raise StoreFailure(joined(Say.STORE_HAS_NO_INDEX(store=connection.name, url=f"{connection.url}/{INDEX}"), said))
    if len(apps) > MAX_ENTRIES:
        raise StoreFailure(f"{connection.name} lists more than {MAX_ENTRIES:,} packages.")
    takedowns: list[Takedown] = []
    with suppress(ValidationError):
        takedowns = Takedowns.model_validate_json(await connection.file(TAKEDOWNS) or b"").takedowns
    is_usable = reply.etag and reply.etag.isascii() and reply.etag.isprintable()
    return Snapshot(reply.etag if is_usable else None, await asyncio.to_thread(_offers, apps), takedowns)


def keep(session: Session, store: StoreRow, snapshot: Snapshot) -> None:
    """Writes only the entries that have changed."""
    store.etag, store.takedowns = snapshot.etag, snapshot.takedowns
    own = col(OfferRow.store_id) == store.id
    had = dict(session.exec(select(OfferRow.slug, OfferRow.fingerprint).where(own)).all())
    stale = [slug for slug, mark in had.items() if snapshot.offers.get(slug, {}).get("fingerprint") != mark]
    for start in range(0, len(stale), _ROWS_AT_ONCE):
        session.exec(delete(OfferRow).where(own, col(OfferRow.slug).in_(stale[start : start + _ROWS_AT_ONCE])))
    fresh = [
        row | {"store_id": store.id} for slug, row in snapshot.offers.items() if had.get(slug) != row["fingerprint"]
    ]
    if fresh:
        session.exec(insert(OfferRow), params=fresh)


def _note(session: Session, read: StoreRow, snapshot: Snapshot | None) -> StoreRow:
    session.get(StoreRow, read.id, with_for_update=True)
    store = get_store(session, read.id)
    store.problem, store.failed_at = read.problem, read.failed_at
    if snapshot:
        keep(session, store, snapshot)
    return store


def _offers(apps: list[Any]) -> dict[str, dict[str, Any]]:
    """One entry that cannot be read does not cost the others."""
    offers = {}
    for app in apps:
        with suppress(ValueError):
            entry = Entry.model_validate(app)
            publisher = entry.meta.get("publisher")
            entry.meta = {"publisher": publisher} if isinstance(publisher, str) else {}
            names = [entry.slug, entry.name, *(words.name or "" for words in entry.i18n.values())]
            words = [
                entry.description,
                entry.author,
                *entry.tags,
                *(it.description or "" for it in entry.i18n.values()),
            ]
            offers[entry.slug] = {
                "slug": entry.slug,
                "entry": entry,
                "fingerprint": hashlib.sha256(entry.model_dump_json().encode()).hexdigest(),
                "type": entry.type,
                "category": entry.category,
                "names": folded("\n".join(names)),
                "words": folded("\n".join(names + words)),
            }
    return offers
