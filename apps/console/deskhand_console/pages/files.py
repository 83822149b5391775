"""The files of a workspace, as a Digital Human's tab or on their own."""

from posixpath import basename, dirname, join
from urllib.parse import urlencode

from starlette.responses import Response

from deskhand_console.downloads import as_text, download, picture_type
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.uploads import uploaded_files
from deskhand_console.visit import Visit, local_path
from deskhand_contracts.commands import MAX_FILE_BYTES
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_service.errors import NotFound

page = Pages()


@page("GET", "/digital-humans/{id}/files", is_live=True)
async def files_tab(visit: Visit, id: str) -> Response:
    it = await visit.digital_human(id)
    return await _browse(visit, "digital_human/files.html", it.workspace_id, it)


@page("GET", "/workspaces/{id}/files", is_live=True)
async def files_page(visit: Visit, id: str) -> Response:
    return await _browse(visit, "server/files.html", id, None)


@page("GET", "/workspaces/{id}/file")
async def get_file(visit: Visit, id: str) -> Response:
    if not (path := visit.query("path")):
        raise NotFound(_("There is no page at this address."))
    return download(basename(path), await visit.api.file(id, path))


@page("POST", "/workspaces/{id}/upload", max_form_bytes=MAX_FILE_BYTES)
async def upload(visit: Visit, id: str) -> Response:
    for name, data in await uploaded_files(visit):
        await visit.api.put_file(id, join(visit.text("path"), basename(name)), data)
    return visit.done(_("Saved."))


@page("POST", "/workspaces/{id}/delete-file")
async def delete_file(visit: Visit, id: str) -> Response:
    await visit.api.delete_file(id, visit.text("path"))
    here = local_path(visit.text("next")).partition("?")[0]
    return visit.done(_("Deleted."), to=f"{here}?{urlencode({'path': dirname(visit.text('path'))})}")


async def _browse(visit: Visit, template: str, workspace: str, it: DigitalHuman | None) -> Response:
    file, listing, text = visit.query("file"), None, None
    if file is None:
        listing = await visit.api.files(workspace, visit.query("path") or "", visit.query("after"))
    elif not picture_type(file):
        text = as_text(await visit.api.file(workspace, file))
    path = file or visit.query("path") or ""
    return await visit.show(
        template, it=it, workspace=workspace, path=path, listing=listing, text=text, is_picture=picture_type(path)
    )
