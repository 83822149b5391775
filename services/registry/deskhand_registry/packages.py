"""Package versions, by the hash of their files."""

import asyncio
import io
import zipfile
from contextlib import suppress
from datetime import datetime

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, select

from deskhand_contracts.registry import StoredPackage
from deskhand_dhp.files import MAX_PACKED_BYTES, read_zip, write_zip
from deskhand_dhp.findings import refusal
from deskhand_dhp.package import Package, read_package
from deskhand_registry.context import Registry
from deskhand_registry.tables import PackageRow
from deskhand_service.app import INTERNAL
from deskhand_service.errors import NotFound
from deskhand_service.routes import Attachment, Routes, Upload

route = Routes(INTERNAL)


@route("POST", "/packages", max_body_bytes=MAX_PACKED_BYTES)
async def store_package(registry: Registry, upload: Upload) -> StoredPackage:
    """Keeps a package under the hash of its files. Storing the same files again changes nothing."""
    package = await asyncio.to_thread(unpacked, upload.data)
    await keep(registry, package)
    return StoredPackage(digest=package.digest, name=package.spec.name, version=package.spec.version)


@route("GET", "/packages/{digest}")
async def get_package(registry: Registry, digest: str) -> Attachment:
    return Attachment(f"{digest}.dhpkg", await registry.database.read(archive_of, digest))


async def keep(registry: Registry, package: Package) -> None:
    row = await asyncio.to_thread(row_of, package, registry.clock.now())
    with suppress(IntegrityError):
        await registry.database.write(add, row)


def add(session: Session, row: PackageRow) -> None:
    if not session.exec(select(PackageRow.digest).where(PackageRow.digest == row.digest)).first():
        session.add(row)
        session.flush()


def row_of(package: Package, now: datetime) -> PackageRow:
    archive, spec = write_zip(package.files), package.spec
    if len(archive) > MAX_PACKED_BYTES:
        raise refusal(f"the package is larger than {MAX_PACKED_BYTES >> 20} MB when packed")
    return PackageRow(digest=package.digest, name=spec.name, version=spec.version, archive=archive, stored_at=now)


def archive_of(session: Session, digest: str) -> bytes:
    archive = session.exec(select(PackageRow.archive).where(PackageRow.digest == digest)).first()
    if archive is None:
        raise NotFound(f"The registry has no package {digest}. Import it again.")
    return archive


def unpacked(archive: bytes) -> Package:
    return read_package(read_zip(archive))


def file_of(session: Session, digest: str, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(archive_of(session, digest))) as archive:
        try:
            return archive.read(name)
        except KeyError:
            raise NotFound("The package has no such file.") from None
