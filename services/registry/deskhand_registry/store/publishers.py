"""Publishers and their tokens, of which only the hash is kept."""

import secrets

from sqlmodel import Session, select

from deskhand_contracts.common import Page, Paging
from deskhand_contracts.publishing import IssuedPublisher, NewPublisher, Publisher
from deskhand_registry.context import Registry
from deskhand_registry.store import catalogue
from deskhand_registry.tables import OWNER, PublisherRow
from deskhand_service.access import hashed
from deskhand_service.app import INTERNAL
from deskhand_service.errors import Conflict, NotFound
from deskhand_service.ids import new_id
from deskhand_service.paging import newest_first
from deskhand_service.routes import Routes

route = Routes(INTERNAL, "Publishers")


@route("POST", "/publishers", 201)
async def add_publisher(registry: Registry, body: NewPublisher) -> IssuedPublisher:
    def add(session: Session) -> IssuedPublisher:
        catalogue.lock(session)
        if body.name.casefold() in map(str.casefold, session.exec(select(PublisherRow.name))):
            raise Conflict(f"There already is a publisher '{body.name}'. To replace a lost token, renew it.")
        row = PublisherRow(id=new_id("pub"), name=body.name, token_hash=None, created_at=registry.clock.now())
        session.add(row)
        return _with_new_token(row)

    return await registry.database.write(add)


@route("GET", "/publishers")
async def list_publishers(registry: Registry, query: Paging) -> Page[Publisher]:
    others = select(PublisherRow).where(PublisherRow.id != OWNER)
    rows, next = await registry.database.read(newest_first, others, PublisherRow.id, query)
    return Page(items=list(map(_view, rows)), next=next)


@route("POST", "/publishers/{id}/token")
async def renew_publishers_token(registry: Registry, id: str) -> IssuedPublisher:
    return await registry.database.write(lambda session: _with_new_token(_get(session, id)))


@route("DELETE", "/publishers/{id}/token")
async def revoke_publishers_token(registry: Registry, id: str) -> None:
    def revoke(session: Session) -> None:
        _get(session, id).token_hash = None

    await registry.database.write(revoke)


def _get(session: Session, id: str) -> PublisherRow:
    if id == OWNER or (row := session.get(PublisherRow, id)) is None:
        raise NotFound(f"There is no publisher '{id}'.")
    return row


def _with_new_token(row: PublisherRow) -> IssuedPublisher:
    token = f"dhp_{secrets.token_urlsafe(32)}"
    row.token_hash = hashed(token)
    return IssuedPublisher(**dict(_view(row)), token=token)


def _view(row: PublisherRow) -> Publisher:
    return Publisher(id=row.id, name=row.name, created_at=row.created_at, has_token=row.token_hash is not None)
