"""The routes that look at what the stores offer."""

import asyncio
from contextlib import suppress

from sqlmodel import Session

from deskhand_contracts.registry import Installed, UpdateCheck, UpdateCheckResult
from deskhand_contracts.stores import Named, OfferDetail, OfferQuery, Offers, Provenance, Search, StoreStatus
from deskhand_dhp.files import SPEC_NAMES
from deskhand_dhp.findings import PackageError
from deskhand_dhp.package import Package
from deskhand_dhp.powers import powers_of
from deskhand_dhp.rules import IF_ALONE
from deskhand_dhp.store_format import Entry
from deskhand_dhp.versions import supersedes
from deskhand_registry import packages
from deskhand_registry.browsing import index_cache
from deskhand_registry.browsing.connection import StoreFailure, connected
from deskhand_registry.browsing.fetching import fetch
from deskhand_registry.browsing.search import offer_of, search
from deskhand_registry.context import Registry
from deskhand_registry.store.reading_routes import STORE
from deskhand_registry.tables import OfferRow, StoreRow
from deskhand_service.app import INTERNAL
from deskhand_service.errors import Conflict, NotFound
from deskhand_service.routes import MAX_BATCH_BYTES, Routes

MAX_README_CHARACTERS = 100_000

route = Routes(INTERNAL)


@route("GET", "/offers")
async def list_offers(registry: Registry, query: Search) -> Offers:
    stores = (
        [await index_cache.refresh(registry, query.store_id)]
        if query.store_id
        else await index_cache.refresh_all(registry)
    )
    return await registry.database.read(search, stores, query)


@route("GET", "/stores/{id}/offer")
async def get_offer(registry: Registry, id: str, query: OfferQuery) -> OfferDetail:
    detail, _ = await _look_at(registry, id, query.slug, query.locale)
    return detail


@route("POST", "/stores/{id}/downloads")
async def download(registry: Registry, id: str, body: Named) -> OfferDetail:
    detail, package = await _look_at(registry, id, body.slug, "")
    if package and detail.provenance:
        await packages.keep(registry, package)
    return detail


@route("POST", "/stores/{id}/installs")
async def count_an_install(registry: Registry, id: str, body: Named) -> None:
    """A Deskhand's store counts the one download that is not marked as a look. Other stores are not told."""
    store, entry = await registry.database.read(lambda it: (it.get(StoreRow, id), _entry(it, id, body.slug)))
    if store and entry and (store.url or STORE).endswith(STORE):
        with suppress(StoreFailure):
            async with connected(registry, store, installs=True) as connection:
                await connection.file(f"{entry.path}/{SPEC_NAMES[0]}")


@route("POST", "/news", max_body_bytes=MAX_BATCH_BYTES)
async def news(registry: Registry, body: UpdateCheck) -> UpdateCheckResult:
    """Nothing about what is installed is sent to a store."""
    stores = await index_cache.refresh_all(registry)

    def of_all(session: Session) -> UpdateCheckResult:
        return UpdateCheckResult(
            news={id: _news(session, stores, installed) for id, installed in body.installed.items()}
        )

    return await registry.database.read(of_all)


async def _look_at(registry: Registry, id: str, slug: str, locale: str) -> tuple[OfferDetail, Package | None]:
    async def look_up(wanted: str) -> Entry | None:
        return await registry.database.read(_entry, id, wanted)

    store = await index_cache.refresh(registry, id, at_once=True)
    if store.problem:
        raise StoreFailure(store.problem)
    if (entry := await look_up(slug)) is None:
        raise NotFound(f"The store '{store.name}' does not list '{slug}'.")
    detail = OfferDetail(**dict(offer_of(store, entry, locale)))
    try:
        async with connected(registry, store) as connection:
            fetched = await fetch(connection, entry, look_up)
    except (Conflict, PackageError) as error:
        detail.obstacle = str(error).replace(IF_ALONE, "")
        return detail, None
    package = fetched.package
    detail.checksum, detail.warnings = fetched.checksum, package.warnings
    detail.readme = package.readme and package.readme[:MAX_README_CHARACTERS]
    detail.powers = await asyncio.to_thread(powers_of, package)
    where = {"store_id": id, "slug": slug, "version": entry.version}
    detail.provenance = Provenance(**where, digest=package.digest, skills=fetched.skills)
    return detail, package


def _entry(session: Session, store_id: str, slug: str) -> Entry | None:
    row = session.get(OfferRow, (store_id, slug))
    return row.entry if row else None


def _news(session: Session, stores: list[StoreRow], installed: Installed) -> StoreStatus:
    """A package that came as a file is known by its digest."""
    found, source = StoreStatus(), installed.provenance
    if (
        source
        and (entry := _entry(session, source.store_id, source.slug))
        and supersedes(entry.version, source.version)
    ):
        found.later_version = entry.version
    # Its own store comes last, so that it is the one that is named if a mirror says the same.
    for store in sorted(stores, key=lambda store: source is not None and store.id == source.store_id):
        parts = {source.slug: source.version, **source.skills} if source and source.store_id == store.id else {}
        for taken in store.takedowns:
            if taken.digest == installed.digest or parts.get(taken.slug) == taken.version:
                found.takedown = f"{taken.slug} {taken.version} ({store.name}): {taken.reason[:2000]}"
    return found
