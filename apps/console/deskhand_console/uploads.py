"""A package as a browser sends it: one archive or spec, or the files of a folder."""

import asyncio
import io
import zipfile
from typing import NamedTuple

from starlette.datastructures import UploadFile
from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.visit import Visit
from deskhand_contracts.stores import PackagePreview
from deskhand_dhp.files import Files, read_file, read_zip, write_zip
from deskhand_dhp.findings import Finding, PackageError
from deskhand_service.errors import Invalid

_SHOWN_FINDINGS = 20


class Excerpt(NamedTuple):
    finding: Finding
    lines: list[tuple[int, str]]


async def uploaded_files(visit: Visit) -> list[tuple[str, bytes]]:
    sent = [part for part in visit.form.getlist("files") if isinstance(part, UploadFile) and part.filename]
    if not sent:
        raise Invalid(_("Choose a file first."))
    return [(str(part.filename), await part.read()) for part in sent]


async def uploaded_package(visit: Visit) -> Files:
    return await asyncio.to_thread(as_package, await uploaded_files(visit))


async def update_or_ask(visit: Visit, id: str, files: Files, *, edit: bool = False) -> Response | None:
    """None if it was replaced. If the package may do more, or would undo edits, the form gets a button to consent."""
    reply = await visit.api.update_or_preview(
        id, await asyncio.to_thread(write_zip, files), visit.value("consent"), edit=edit
    )
    return await visit.outcome("consent.html", 409, id=id, preview=reply) if isinstance(reply, PackagePreview) else None


async def point_at_lines(visit: Visit, refusal: PackageError, files: Files) -> Response:
    def lines_around(finding: Finding) -> list[tuple[int, str]]:
        lines = files.get(finding.file or "", b"").decode(errors="replace").splitlines() if finding.line else []
        return [(n, line[:200]) for n, line in enumerate(lines, 1) if abs(n - (finding.line or 0)) <= 2]

    excerpts = [Excerpt(finding, lines_around(finding)) for finding in refusal.errors[:_SHOWN_FINDINGS]]
    return await visit.outcome("package_errors.html", 422, excerpts=excerpts, more=len(refusal.errors) - len(excerpts))


def as_package(sent: list[tuple[str, bytes]]) -> Files:
    if len(sent) == 1 and "/" not in sent[0][0]:
        return read_file(*sent[0])
    # As a zip, a folder gets the checks of names and sizes that any package gets.
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in dict(sent).items():
            archive.writestr(name, data)
    return read_zip(buffer.getvalue())
