"""The API for workspaces and their files."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from sqlmodel import Session, col, select, update

from deskhand_contracts.commands import MAX_FILE_BYTES
from deskhand_contracts.common import Page, Paging, well_formed
from deskhand_contracts.digital_humans import NewWorkspace, Workspace
from deskhand_contracts.files import FileEntry, FilePath, FolderPaging
from deskhand_runner.api.paging import page_of
from deskhand_runner.db.tables import DigitalHumanRow, TeamRow, WorkspaceRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_runner.platform.workspaces.queries import DEFAULT, find_workspace, folder_of
from deskhand_service.app import API
from deskhand_service.errors import Conflict, Invalid, NotFound
from deskhand_service.ids import new_id
from deskhand_service.routes import Attachment, Routes, Upload

route = Routes(API, "Workspaces")
Result = TypeVar("Result")


@route("GET", "/workspaces")
async def list_workspaces(context: Context, query: Paging) -> Page[Workspace]:
    return await page_of(context, select(WorkspaceRow), WorkspaceRow.id, query, lambda _, row: _view(context, row))


@route("POST", "/workspaces", 201)
async def add_workspace(context: Context, body: NewWorkspace) -> Workspace:
    def add(session: Session) -> WorkspaceRow:
        find_workspace(session, DEFAULT, lock=True)  # One at a time, so that the check below holds.
        with suppress(NotFound):
            raise Conflict(f"There is a workspace '{find_workspace(session, body.name).name}' already.")
        row = WorkspaceRow(id=new_id("ws"), name=body.name)
        session.add(row)
        return row

    return _view(context, await context.db.write(add))


@route("DELETE", "/workspaces/{id}")
async def delete_workspace(context: Context, id: str) -> None:
    """Deletes a workspace that has no Digital Humans. Its folder stays on disk."""

    def delete(session: Session) -> None:
        row = find_workspace(session, id, lock=True)
        if row.id == DEFAULT:
            raise Conflict("The default workspace cannot be deleted.")
        for table in (DigitalHumanRow, TeamRow):
            archived = update(table).filter_by(workspace_id=row.id).where(col(table.archived_at).is_not(None))
            session.exec(archived.values(workspace_id=DEFAULT))
        if it := session.exec(select(DigitalHumanRow).filter_by(workspace_id=row.id).limit(1)).first():
            if it.conversation_id:
                raise Conflict(f"The conversation {it.conversation_id} is in this workspace. Delete it first.")
            raise Conflict(f"'{it.name}' works in this workspace. Delete its Digital Humans first.")
        if name := session.exec(select(TeamRow.name).where(TeamRow.workspace_id == row.id)).first():
            raise Conflict(f"The team '{name}' works in this workspace. Dissolve it first.")
        session.delete(row)

    await context.db.write(delete)


@route("GET", "/workspaces/{id}/files")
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


@route("GET", "/workspaces/{id}/file")
async def get_file(context: Context, id: str, query: FilePath) -> Attachment:
    """A file's bytes."""

    def read(files: WorkspaceFiles) -> Attachment:
        return Attachment(_existing(files, query.path).name, files.read(query.path), "application/octet-stream")

    return await _in_workspace(context, id, read)


@route("PUT", "/workspaces/{id}/file", max_body_bytes=MAX_FILE_BYTES)
async def put_file(context: Context, id: str, query: FilePath, upload: Upload) -> FileEntry:
    """Makes or replaces a file, with the bytes of the body."""
    return await _in_workspace(context, id, lambda it: _entry(it, it.root / it.write(query.path, upload.data)))


@route("DELETE", "/workspaces/{id}/file")
async def delete_file(context: Context, id: str, query: FilePath) -> None:
    """Deletes a file, or a folder that is empty."""

    def delete(files: WorkspaceFiles) -> None:
        if (path := _existing(files, query.path)) == files.root:
            raise Conflict("The workspace's own folder cannot be deleted.")
        (path.rmdir if path.is_dir() else path.unlink)()

    await _in_workspace(context, id, delete)


def _view(context: Context, row: WorkspaceRow) -> Workspace:
    return Workspace(id=row.id, name=row.name, folder=str(folder_of(context.settings, row.id)))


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
