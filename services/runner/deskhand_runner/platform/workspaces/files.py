"""A workspace as one Digital Human sees it. Every path that a tool is given comes through here."""

import errno
import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from deskhand_contracts.commands import MAX_FILE_BYTES
from deskhand_dhp.rules import INSTALLED_SKILLS
from deskhand_runner.db.tables import SkillCopy
from deskhand_runner.platform.tools import ToolError
from deskhand_service.settings import Settings


@dataclass
class Staging:
    """Where a rehearsal's files wait: in a folder of the run's, laid out as its workspace is."""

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


@dataclass(frozen=True)
class WorkspaceFiles:
    root: Path
    skills: Mapping[str, SkillCopy]
    folders: Sequence[Path] = ()
    """The owner's, which may be read."""
    writable_skills: list[str] | None = None
    """The only folders of the shelf that may be written to. None is all, for the owner."""
    staging: Staging | None = None
    written: list[tuple[Path, int, int]] = field(default_factory=list)
    """Each file that was written, with the times before and after."""

    def locate(self, name: str) -> Path:
        """Links are followed before the check, so none leads out."""
        path = self._confined(self.root / name.strip().replace("\\", "/"), name)
        shelf = self.root / INSTALLED_SKILLS
        if path != shelf and path.is_relative_to(shelf):
            id, *rest = path.relative_to(shelf).parts
            if id in self.skills:
                return self._confined(shelf.joinpath(self.skills[id].folder, *rest), name)
        return path

    def script_name(self, name: str) -> str:
        """One name for a script, however its path is spelled: the name that its package uses."""
        found = self.name_of(self.locate(name))
        for id, copy in self.skills.items():
            found = found.replace(f"{INSTALLED_SKILLS}{copy.folder}/", f"{INSTALLED_SKILLS}{id}/", 1)
        return found

    def name_of(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def stored(self, name: str) -> Path:
        """Where its content is: in the newest staged copy, or else in its own place."""
        path = self.locate(name)
        copies = [copy for copy in self._staged_copies(path) if copy.is_file()]
        return max(copies, key=lambda copy: copy.stat().st_mtime_ns, default=path)

    def under(self, folder: Path) -> Iterable[Path]:
        """The files in a folder and below it, each by its place in the workspace."""
        staged = {folder / path.relative_to(copy) for copy in self._staged_copies(folder) for path in files_under(copy)}
        return sorted({*files_under(folder), *staged}) if staged else files_under(folder)

    def names_in(self, folder: Path) -> list[str]:
        places = [place for place in (folder, *self._staged_copies(folder)) if place.is_dir()]
        return sorted({child.name for place in places for child in place.iterdir()})

    def read(self, name: str) -> bytes:
        path = self.stored(name)
        if not path.is_file():
            raise ToolError(f"File not found: {name}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ToolError(f"{name} is larger than {MAX_FILE_BYTES >> 20} MB.")
        with self._opened(path, os.O_RDONLY, "rb") as file:
            return file.read(MAX_FILE_BYTES)

    def read_text(self, name: str) -> str:
        try:
            return self.read(name).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ToolError(f"{name} is not UTF-8 text.") from None

    def write(self, name: str, data: bytes) -> str:
        path = self.locate(name)
        if len(data) > MAX_FILE_BYTES:
            raise ToolError(f"A file can hold at most {MAX_FILE_BYTES >> 20} MB.")
        if not path.is_relative_to(self.root):
            raise ToolError(f"Path not allowed: {name} is outside the workspace, where only the shell can write.")
        if self._is_anothers_skill(path):
            raise ToolError(f"Path not allowed: {name} is among the installed skills, which are the owner's to change.")
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise ToolError(f"{name} is not an ordinary file.")
        if self.staging and self.staging.is_on:
            if path.is_dir() or any(parent.is_file() for parent in path.parents):  # It would fail for real.
                fault = errno.EISDIR if path.is_dir() else errno.ENOTDIR
                raise OSError(fault, os.strerror(fault))
            self.staging.folder.mkdir(parents=True, exist_ok=True)
            self._put(self.staging.folder / path.relative_to(self.root), data)
        else:
            began = time.time_ns()
            self._put(path, data)
            self.written.append((path, began, time.time_ns()))
        return self.name_of(path)

    def delete(self, name: str) -> None:
        path, began = self.locate(name), time.time_ns()
        path.unlink()
        self.written.append((path, began, time.time_ns()))

    def close_skills(self) -> None:
        if self.writable_skills:
            self.writable_skills.clear()

    @property
    def _staged_folders(self) -> list[Path]:
        return self.staging.visible if self.staging else []

    def _staged_copies(self, path: Path) -> list[Path]:
        folders = self._staged_folders if path.is_relative_to(self.root) else []
        return [folder / path.relative_to(self.root) for folder in folders]

    def _put(self, path: Path, data: bytes) -> None:
        with self._opened(path, os.O_WRONLY | os.O_CREAT, "wb") as file:
            file.truncate()
            file.write(data)

    def _is_anothers_skill(self, path: Path) -> bool:
        name = self.name_of(path)
        # Some file systems ignore case.
        if self.writable_skills is None or not name.casefold().startswith(INSTALLED_SKILLS):
            return False
        return not any(name.startswith(f"{INSTALLED_SKILLS}{folder}/") for folder in self.writable_skills)

    def _opened(self, path: Path, flags: int, mode: str) -> IO[bytes]:
        """Step by step, since another run's shell may have put a link or a pipe in the way after the check."""
        base = next(filter(path.is_relative_to, (self.root, *self._staged_folders, *self.folders)))
        with ExitStack() as opened:
            opened.callback(os.close, folder := os.open(base, os.O_RDONLY))
            for name in path.relative_to(base).parts[:-1]:
                if flags & os.O_CREAT:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=folder)
                opened.callback(os.close, folder := os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder))
            name = path.name if path != base else "."
            descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise ToolError(f"{self.name_of(path)} is not an ordinary file.")
        return os.fdopen(descriptor, mode)

    def _confined(self, path: Path, name: str) -> Path:
        try:
            real = path.resolve()
        except (OSError, RuntimeError, ValueError):
            raise ToolError(f"Path not allowed: {name!r} is not a usable path.") from None
        if name.startswith("~/") or not any(map(real.is_relative_to, (self.root, *self.folders))):
            raise ToolError(f"Path not allowed: {name} is outside the workspace.")
        return real
