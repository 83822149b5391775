"""The API for workspaces."""

from contextlib import suppress

from sqlmodel import Session, select

from deskhand_contracts.common import Page, Paging
from deskhand_contracts.digital_humans import NewWorkspace, Workspace
from deskhand_runner.api.paging import page_of
from deskhand_runner.db.tables import DigitalHumanRow, TeamRow, WorkspaceRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.workspaces.queries import DEFAULT, find_workspace, folder_of
from deskhand_service.app import API
from deskhand_service.errors import Conflict, NotFound
from deskhand_service.ids import new_id
from deskhand_service.routes import Routes

route = Routes(API, "Workspaces")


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
        if it := session.exec(select(DigitalHumanRow).filter_by(workspace_id=row.id).limit(1)).first():
            if it.conversation_id:
                raise Conflict(f"The conversation {it.conversation_id} is in this workspace. Delete it first.")
            raise Conflict(f"'{it.name}' works in this workspace. Delete its Digital Humans first.")
        if name := session.exec(select(TeamRow.name).where(TeamRow.workspace_id == row.id)).first():
            raise Conflict(f"The team '{name}' works in this workspace. Dissolve it first.")
        session.delete(row)

    await context.db.write(delete)


def _view(context: Context, row: WorkspaceRow) -> Workspace:
    return Workspace(id=row.id, name=row.name, folder=str(folder_of(context.settings, row.id)))
