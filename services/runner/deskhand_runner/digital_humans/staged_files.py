"""What becomes of a rehearsal's files: they are applied, or stay with their run until its transcript goes."""

import logging
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlmodel import Session, col, select

from deskhand_contracts.writes import Mode
from deskhand_runner.db.tables import DigitalHumanRow, RunRow, TeamRunRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.triggers import own_writes
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.platform.workspaces.files import WorkspaceFiles, names_under, staging_root
from deskhand_runner.platform.workspaces.queries import folder_of
from deskhand_service.settings import Settings

log = logging.getLogger(__name__)

FOLDERS_AT_ONCE = 500


class StagedFile(NamedTuple):
    run_id: str
    name: str
    copy: Path


def staged_by(settings: Settings, run_ids: Iterable[str]) -> list[StagedFile]:
    """In the order in which they were written."""
    root = staging_root(settings)
    found = [StagedFile(id, name, root / id / name) for id in run_ids for name in names_under(root / id)]
    return sorted(found, key=lambda file: _changed_at(file.copy))


def apply(settings: Settings, session: Session, run_ids: list[str]) -> None:
    """In the transaction that ends the runs, so no later run finds the files missing. It can be repeated."""
    due = []
    for file in staged_by(settings, run_ids):
        run = session.get_one(RunRow, file.run_id)
        row = session.get_one(DigitalHumanRow, run.digital_human_id)
        # Whoever has changed the file since has the last word.
        if _changed_at(folder_of(settings, row.workspace_id) / file.name) <= _changed_at(file.copy):
            due.append((run, row, file))
    for run, row, file in due:
        try:
            _apply_one(session, settings, run, row, file)
        except (ToolError, OSError) as error:
            log.warning("A rehearsal's file could not be applied, and stays with its run: %s", type(error).__name__)


def take_back(session: Session, settings: Settings, row: DigitalHumanRow) -> None:
    """Undoes what rehearsals with `act_when` did to the workspace."""
    workspace = _workspace_of(settings, row)
    _ProvisionalFiles(staging_root(settings) / row.id, workspace).take_back()
    if workspace.written:
        own_writes.note(session, own_writes.watchers_among(session, [row.id]), workspace.written)


def delete_expired(session: Session, settings: Settings) -> None:
    """A run's folder goes with its transcript, and a Digital Human's with it."""
    root = staging_root(settings)
    ids = [folder.name for folder in root.glob("*")]
    for start in range(0, len(ids), FOLDERS_AT_ONCE):
        batch = ids[start : start + FOLDERS_AT_ONCE]
        runs = session.exec(select(RunRow.id).filter_by(has_steps=True).where(col(RunRow.id).in_(batch))).all()
        present = select(DigitalHumanRow.id).filter_by(archived_at=None)
        digital_humans = session.exec(present.where(col(DigitalHumanRow.id).in_(batch))).all()
        for id in {*batch} - {*runs, *digital_humans}:
            shutil.rmtree(root / id, ignore_errors=True)


class _ProvisionalFiles:
    """Files that rehearsals with `act_when` put in the workspace, with what is needed to take them out again."""

    def __init__(self, folder: Path, workspace: WorkspaceFiles) -> None:
        self._folder = folder
        self._before = folder / "before"
        self._after = folder / "after"
        self._workspace = workspace

    def write(self, name: str, data: bytes) -> None:
        if not self._is_as_rehearsed(name):
            (self._before / name).unlink(missing_ok=True)
            if self._workspace.locate(name).exists():
                _keep(self._before / name, self._workspace.read(name))
        _keep(self._after / name, data)
        self._workspace.write(name, data)

    def take_back(self) -> None:
        """A file that somebody has changed since is theirs, and stays."""
        for name in filter(self._is_as_rehearsed, names_under(self._after)):
            if (self._before / name).exists():
                self._workspace.write(name, (self._before / name).read_bytes())
            else:
                self._workspace.delete(name)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _is_as_rehearsed(self, name: str) -> bool:
        with suppress(ToolError, OSError):
            return (self._after / name).read_bytes() == self._workspace.read(name)
        return False


def _apply_one(session: Session, settings: Settings, run: RunRow, row: DigitalHumanRow, file: StagedFile) -> None:
    workspace = _workspace_of(settings, row)
    # With `act_when`, a package holds its work back by itself, so the network sees none to hold.
    if effective.policy(row).act_when is None:
        workspace.write(file.name, file.copy.read_bytes())
        file.copy.unlink()
    # A conversation's trial of a package never leaves `rehearse`, so nothing would take its files back.
    elif row.mode == Mode.REHEARSE and not row.conversation_id:
        _ProvisionalFiles(staging_root(settings) / row.id, workspace).write(file.name, file.copy.read_bytes())
    targets = [row.id, session.get_one(TeamRunRow, run.team_run_id).team_id] if run.team_run_id else [row.id]
    own_writes.note(session, own_writes.watchers_among(session, targets), workspace.written)


def _workspace_of(settings: Settings, row: DigitalHumanRow) -> WorkspaceFiles:
    return WorkspaceFiles(folder_of(settings, row.workspace_id), {})


def _changed_at(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


def _keep(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
