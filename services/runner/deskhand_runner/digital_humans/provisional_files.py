"""Files that rehearsals with `act_when` put in the workspace, with what is needed to take them out again."""

import shutil
from contextlib import suppress
from pathlib import Path

from deskhand_runner.platform.tools import ToolError
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_runner.platform.workspaces.staging import names_under


class ProvisionalFiles:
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


def _keep(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
