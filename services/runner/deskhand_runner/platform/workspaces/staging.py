"""Where a rehearsal's files wait: in a folder of the run's, laid out as its workspace is."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from deskhand_service.settings import Settings


@dataclass
class Staging:
    folder: Path
    teammates: Sequence[Path] = ()
    """The folders of those that share its team's run and its workspace."""
    is_on: bool = False

    @property
    def visible(self) -> list[Path]:
        return [self.folder, *self.teammates] if self.is_on else []


def staging_root(settings: Settings) -> Path:
    """Beside the workspaces, so that replicas share it and a backup holds it, but no tool or trigger reaches it."""
    return settings.folder("workspaces").resolve() / "staged"


def files_under(start: Path) -> Iterator[Path]:
    """Links are not followed: they may lead out of the workspace."""
    for folder, folders, names in os.walk(start):
        folders[:] = sorted(set(folders) - {".git"})
        yield from (path for path in (Path(folder, name) for name in sorted(names)) if not path.is_symlink())


def names_under(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
