"""Finds and makes workspaces."""

from pathlib import Path

from sqlmodel import Session, or_, select

from deskhand_runner.db.tables import WorkspaceRow
from deskhand_service.errors import NotFound
from deskhand_service.settings import Settings

DEFAULT = "default"


def find_workspace(session: Session, id_or_name: str | None, *, lock: bool = False) -> WorkspaceRow:
    wanted = id_or_name or DEFAULT
    rows = select(WorkspaceRow).where(or_(WorkspaceRow.id == wanted, WorkspaceRow.name == wanted))
    row = session.exec(rows.with_for_update() if lock else rows).first()
    if row is None:
        raise NotFound(f"There is no workspace '{wanted}'.")
    return row


def folder_of(settings: Settings, workspace_id: str) -> Path:
    return settings.folder("workspaces", workspace_id).resolve()
