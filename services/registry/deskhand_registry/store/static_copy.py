"""The store as a folder that any web server can serve."""

import asyncio
import io
import zipfile

from sqlmodel import Session

from deskhand_dhp.store_format import ARCHIVE, folder_of, path_of
from deskhand_registry import packages
from deskhand_registry.context import Registry
from deskhand_registry.store import catalogue
from deskhand_registry.store.reading_routes import INDEXES, index_file
from deskhand_registry.tables import SubmissionRow
from deskhand_service.app import INTERNAL
from deskhand_service.errors import Conflict
from deskhand_service.routes import Attachment, Routes

MAX_COPY_BYTES = 1024 * 1024 * 1024

route = Routes(INTERNAL, "Review")


@route("GET", "/static-store")
async def get_static_store(registry: Registry) -> Attachment:
    def read(session: Session) -> tuple[dict[str, bytes], list[SubmissionRow]]:
        catalogue.lock(session)  # So that the indexes agree with each other and with the files.
        return {name: index_file(session, registry.settings, name) for name in INDEXES}, catalogue.listed(session)

    indexes, listed = await registry.database.write(read)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as copy:
        for name, data in indexes.items():
            copy.writestr(name, data)
        for row in listed:
            archive = await registry.database.read(packages.archive_of, row.digest or "")
            await asyncio.to_thread(_add, copy, path_of(row.slug, row.version), archive)
            if buffer.tell() > MAX_COPY_BYTES:
                raise Conflict(f"A copy of the store would be larger than {MAX_COPY_BYTES >> 30} GB.")
    return Attachment("store.zip", buffer.getvalue())


def _add(copy: zipfile.ZipFile, path: str, archive: bytes) -> None:
    for name, data in (folder_of(packages.unpacked(archive)) | {ARCHIVE: archive}).items():
        copy.writestr(f"{path}/{name}", data)
