"""The routes that add, change and remove stores."""

from urllib.parse import urlsplit

from sqlmodel import Session, func, select

from deskhand_contracts.common import Page
from deskhand_contracts.stores import OWN_STORE, NewStore, Store, StoreChange
from deskhand_dhp.policy import origin_of
from deskhand_dhp.store_format import INDEX
from deskhand_registry.browsing import index_cache
from deskhand_registry.browsing.connection import StoreFailure, connected
from deskhand_registry.context import Registry
from deskhand_registry.tables import OfferRow, RemovedStoreRow, StoreRow
from deskhand_service.app import INTERNAL
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.ids import new_id
from deskhand_service.routes import Routes

MAX_STORES = 20

route = Routes(INTERNAL)


@route("GET", "/stores")
async def list_stores(registry: Registry) -> Page[Store]:
    stores = await index_cache.refresh_all(registry)
    return Page(items=await registry.database.read(lambda session: [_view(session, store) for store in stores]))


@route("POST", "/stores", 201)
async def add_store(registry: Registry, body: NewStore) -> Store:
    url, token = _folder(body.url), registry.vault.seal(body.token) if body.token else None
    store = StoreRow(id=new_id("sto"), name=body.name or urlsplit(url).netloc, url=url, sealed_token=token)
    try:
        async with connected(registry, store) as connection:
            snapshot = await index_cache.read_index(connection, None)
    except StoreFailure as failure:
        raise Invalid(str(failure)) from None

    def add(session: Session) -> Store:
        others = _check_unique(session, store.id, store.name)
        if url in (other.url for other in others):
            raise Conflict(f"{url} is already among your stores.")
        if len(others) >= MAX_STORES:
            raise Conflict(f"There can be at most {MAX_STORES} stores.")
        if removed := session.get(RemovedStoreRow, url):
            store.id = removed.id
        session.add(store)
        session.flush()
        if snapshot:
            index_cache.keep(session, store, snapshot)
        return _view(session, store)

    return await registry.database.write(add)


@route("PATCH", "/stores/{id}")
async def change_store(registry: Registry, id: str, body: StoreChange) -> Store:
    def change(session: Session) -> None:
        store = index_cache.get_store(session, id)
        if body.name:
            _check_unique(session, id, body.name)
            store.name = body.name
        if body.token is not None:
            if id == OWN_STORE:
                raise Invalid("This Deskhand's own store needs no token from you.")
            store.sealed_token = registry.vault.seal(body.token) if body.token else None

    await registry.database.write(change)
    return await registry.database.read(_view, await index_cache.refresh(registry, id, at_once=True))


@route("DELETE", "/stores/{id}")
async def remove_store(registry: Registry, id: str) -> None:
    if id == OWN_STORE:
        raise Conflict("This Deskhand's own store cannot be removed.")

    def remove(session: Session) -> None:
        store = index_cache.get_store(session, id)
        session.merge(RemovedStoreRow(url=store.url or "", id=id))
        session.delete(store)

    await registry.database.write(remove)


def _folder(url: str) -> str:
    try:
        address, origin = urlsplit(url), origin_of(url)
    except ValueError as error:
        raise Invalid(f"That is not a usable address: {error}") from None
    if address.username or address.query or not address.path.isprintable():
        raise Invalid("A store's address has no user name and no query. Give a token as the store's token.")
    return origin + address.path.removesuffix(INDEX).rstrip("/")


def _check_unique(session: Session, id: str, name: str) -> list[StoreRow]:
    """Returns the other stores. Locking our own makes such checks take turns."""
    session.get(StoreRow, OWN_STORE, with_for_update=True)
    others = [store for store in index_cache.all_stores(session) if store.id != id]
    if name.casefold() in (store.name.casefold() for store in others):
        raise Conflict(f"There already is a store named '{name}'. Give this one another name.")
    return others


def _view(session: Session, store: StoreRow) -> Store:
    return Store(
        id=store.id,
        name=store.name,
        url=store.url,
        has_token=store.sealed_token is not None,
        packages=session.exec(select(func.count()).where(OfferRow.store_id == store.id)).one(),
        problem=store.problem,
    )
