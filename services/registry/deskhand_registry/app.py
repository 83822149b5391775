"""The registry's routes and wiring."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.exc import IntegrityError
from starlette.applications import Starlette

from deskhand_contracts.registry import StoredPackage
from deskhand_dhp.files import MAX_PACKED_BYTES, read_zip
from deskhand_dhp.package import read_package
from deskhand_registry.tables import PackageRow
from deskhand_service.access import SharedKey
from deskhand_service.app import INTERNAL, service_app
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.errors import NotFound
from deskhand_service.routes import Attachment, Routes, Upload
from deskhand_service.settings import Settings

route = Routes(INTERNAL)


@dataclass(frozen=True)
class Registry:
    database: Database
    clock: Clock


@route("POST", "/packages", max_body_bytes=MAX_PACKED_BYTES)
async def store_package(registry: Registry, upload: Upload) -> StoredPackage:
    """Keeps a package under the hash of its files. Storing the same files again changes nothing."""
    package = await asyncio.to_thread(lambda: read_package(read_zip(upload.data)))
    stored = StoredPackage(digest=package.digest, name=package.spec.name, version=package.spec.version)
    row = PackageRow(**stored.model_dump(), archive=upload.data, stored_at=registry.clock.now())
    with suppress(IntegrityError):
        await registry.database.write(lambda session: session.add(row))
    return stored


@route("GET", "/packages/{digest}")
async def get_package(registry: Registry, digest: str) -> Attachment:
    row = await registry.database.read(lambda session: session.get(PackageRow, digest))
    if row is None:
        raise NotFound(f"The registry has no package {digest}. Import it again.")
    return Attachment(f"{digest}.dhpkg", row.archive)


def create_app(settings: Settings, clock: Clock) -> Starlette:
    database = Database(settings.database_for("registry"))
    database.migrate("registry", Path(__file__).parent / "migrations")

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        with closing(database):
            yield

    access = {INTERNAL: SharedKey(settings.key("service_key"))}
    return service_app(
        "registry", Registry(database, clock), [route], database=database, access=access, lifespan=lifespan
    )
