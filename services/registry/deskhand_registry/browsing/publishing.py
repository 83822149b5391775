"""The routes with which the owner publishes to a store, ours or another."""

from typing import Any

from pydantic import ValidationError

from deskhand_contracts.common import Page
from deskhand_contracts.publishing import Publication, Publications, Receipt
from deskhand_contracts.stores import OWN_STORE, Named
from deskhand_dhp.files import MAX_PACKED_BYTES
from deskhand_registry.browsing.connection import SECONDS_A_REQUEST, Reply, StoreFailure, connected
from deskhand_registry.browsing.index_cache import get_store
from deskhand_registry.context import Registry
from deskhand_service.app import INTERNAL
from deskhand_service.errors import Conflict
from deskhand_service.routes import Routes, Upload

_NOT_UNDERSTOOD = "The store's answer is not one of the store protocol. A static store takes no submissions."

route = Routes(f"{INTERNAL}/stores/{{id}}/publications")


@route("POST", "", max_body_bytes=MAX_PACKED_BYTES)
async def submit_package(registry: Registry, id: str, upload: Upload) -> Receipt:
    form = {"dhpkg": ("package.dhpkg", upload.data, "application/zip")}
    reply = await _as_publisher(registry, id, "POST", "apps", files=form, timeout=SECONDS_A_REQUEST)
    try:
        receipt = Receipt.model_validate_json(reply.data)
    except ValidationError:
        raise StoreFailure(_NOT_UNDERSTOOD) from None
    if not receipt.model_fields_set & {"verdict", "report"}:
        raise Conflict(receipt.error) if receipt.error else StoreFailure(_NOT_UNDERSTOOD)
    return receipt


@route("GET", "")
async def list_publications(registry: Registry, id: str) -> Page[Publication]:
    reply = await _as_publisher(registry, id, "GET", "my/publications")
    try:
        return Page(items=Publications.model_validate_json(reply.data).publications)
    except ValidationError:
        raise StoreFailure(_NOT_UNDERSTOOD) from None


@route("POST", "/unpublish")
async def unpublish(registry: Registry, id: str, body: Named) -> None:
    await _as_publisher(registry, id, "POST", f"my/publications/{body.slug}/unpublish")


@route("POST", "/relist")
async def relist(registry: Registry, id: str, body: Named) -> None:
    await _as_publisher(registry, id, "POST", f"my/publications/{body.slug}/relist")


async def _as_publisher(registry: Registry, id: str, method: str, path: str, **options: Any) -> Reply:
    store = await registry.database.read(get_store, id)
    if id != OWN_STORE and not store.sealed_token:
        raise Conflict(f"Publishing to '{store.name}' needs a publisher's token. Set it on the store.")
    async with connected(registry, store) as connection:
        reply = await connection.send(method, path, **options)
    if reply.status < 300 or reply.status == 422:
        return reply
    if reply.status != 401 and reply.status < 500 and (said := connection.error_in(reply)):
        raise Conflict(said)
    raise StoreFailure(_NOT_UNDERSTOOD) if reply.status in (404, 405, 501) else connection.failure(reply)
