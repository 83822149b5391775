"""The API for the files of a workspace."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from deskhand_contracts.commands import MAX_FILE_BYTES
from deskhand_contracts.common import Page, well_formed
from deskhand_contracts.files import FileEntry, FilePath, FolderPaging
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_runner.platform.workspaces.queries import find_workspace, folder_of
from deskhand_service.app import API
from deskhand_service.errors import Conflict, Invalid, NotFound
from deskhand_service.routes import Attachment, Routes, Upload

Result = TypeVar("Result")

route = Routes(f"{API}/workspaces", "Workspaces")


@route("GET", "/{id}/files")
async def list_files(context: Context, id: str, query: FolderPaging) -> Page[FileEntry]:
    """One folder: its folders and then its files, each by name."""

    def page(files: WorkspaceFiles) -> Page[FileEntry]:
        children = sorted(_existing(files, query.path).iterdir(), key=lambda path: (path.is_file(), path.name.lower()))
        start, items = int(query.after or 0), []
        for child in children[start : start + query.limit]:
            with suppress(OSError):  # It has just been deleted.
                items.append(_entry(files, child))
        return Page(items=items, next=str(start + query.limit) if len(children) > start + query.limit else None)

    return await _in_workspace(context, id, page)


@route("GET", "/{id}/file")
async def get_file(context: Context, id: str, query: FilePath) -> Attachment:
    """A file's bytes."""

    def read(files: WorkspaceFiles) -> Attachment:
        return Attachment(_existing(files, query.path).name, files.read(query.path), "application/octet-stream")

    return await _in_workspace(context, id, read)


@route("PUT", "/{id}/file", max_body_bytes=MAX_FILE_BYTES)
async def put_file(context: Context, id: str, query: FilePath, upload: Upload) -> FileEntry:
    """Makes or replaces a file, with the bytes of the body."""
    return await _in_workspace(
        context, id, lambda files: _entry(files, files.root / files.write(query.path, upload.data))
    )


@route("DELETE", "/{id}/file")
async def delete_file(context: Context, id: str, query: FilePath) -> None:
    """Deletes a file, or a folder that is empty."""

    def delete(files: WorkspaceFiles) -> None:
        if (path := _existing(files, query.path)) == files.root:
            raise Conflict("The workspace's own folder cannot be deleted.")
        (path.rmdir if path.is_dir() else path.unlink)()

    await _in_workspace(context, id, delete)


async def _in_workspace(context: Context, id: str, work: Callable[[WorkspaceFiles], Result]) -> Result:
    workspace = await context.db.read(find_workspace, id)
    try:
        return await asyncio.to_thread(work, WorkspaceFiles(folder_of(context.settings, workspace.id), {}))
    except ToolError as error:
        raise Invalid(str(error)) from None
    except OSError as error:
        raise Conflict(f"{error.strerror}.") from None


def _existing(files: WorkspaceFiles, name: str) -> Path:
    if not (path := files.locate(name)).exists():
        raise NotFound(f"There is no file or folder '{name}'.")
    return path


def _entry(files: WorkspaceFiles, path: Path) -> FileEntry:
    facts = path.lstat()
    return FileEntry(
        path=str(well_formed(files.name_of(path))),
        is_folder=path.is_dir(),
        size=facts.st_size,
        changed_at=datetime.fromtimestamp(facts.st_mtime, UTC),
    )
