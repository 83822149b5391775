"""Puts bundled skills in a workspace's .claude/skills/.

Packages may bundle different files under one skill id. The first keeps the plain folder. A later one
gets a folder of its own, and its paths are led there (see `WorkspaceFiles.locate`).
"""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from sqlmodel import Session, col, select

from deskhand_dhp.files import Files
from deskhand_dhp.package import digest_of
from deskhand_dhp.rules import INSTALLED_SKILLS
from deskhand_runner.db.tables import AddonRow, DigitalHumanRow, SkillCopy
from deskhand_service.errors import Conflict


class SkillShelf:
    def __init__(self, root: Path, scratch: Path) -> None:
        self._root = root
        self._scratch = scratch
        self._moves: list[tuple[Path, Path]] = []

    def replace(
        self, owner: str, old: Mapping[str, SkillCopy], new: Mapping[str, Files], others: list[SkillCopy]
    ) -> dict[str, SkillCopy]:
        """Swaps one Digital Human's skills. `others` are the copies that its neighbours use."""
        held = {copy.folder.lower(): copy.digest for copy in others}
        copies = {}
        for id, files in new.items():
            digest, before = digest_of(files), old.get(id)
            if id.lower() in held:
                is_free = held[id.lower()] == digest
            else:
                is_free = (before and before.folder == id) or self._has_room(id, files)
            copies[id] = SkillCopy(folder=id if is_free else f"{id}@{owner}", digest=digest, files=list(files))
        for copy in old.values():
            if copy.folder.lower() not in held:
                for name in copy.files:
                    self._set_aside(self._root / copy.folder / name)
        for id, copy in copies.items():
            for name, data in new[id].items():
                self._write(self._root / copy.folder / name, data)
        for copy in old.values():
            _prune(self._root / copy.folder)
        return copies

    def undo(self) -> None:
        for source, target in reversed(self._moves):
            source.parent.mkdir(parents=True, exist_ok=True)
            target.replace(source)

    def _has_room(self, id: str, files: Files) -> bool:
        """What the owner made by hand is neither overwritten nor adopted, since it would go with the package."""
        return not any((self._root / id / name).exists() for name in files)

    def _write(self, path: Path, data: bytes) -> None:
        self._set_aside(path)
        draft = self._scratch / str(len(self._moves))
        draft.write_bytes(data)
        if data.startswith(b"#!"):
            draft.chmod(0o755)
        self._move(draft, path)

    def _set_aside(self, path: Path) -> None:
        if path.exists():
            self._move(path, self._scratch / str(len(self._moves)))

    def _move(self, source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
        self._moves.append((source, target))


def skills_of_others(session: Session, workspace_id: str, id: str) -> list[SkillCopy]:
    """What the workspace's other Digital Humans and add-ons have put on the shelf."""
    bundled = select(DigitalHumanRow.skills).filter_by(workspace_id=workspace_id).where(DigitalHumanRow.id != id)
    alone = select(col(AddonRow.skill)).filter_by(workspace_id=workspace_id).where(AddonRow.id != id)
    return [*(copy for copies in session.exec(bundled) for copy in copies.values()), *filter(None, session.exec(alone))]


@contextmanager
def skill_shelf(workspace: Path) -> Iterator[SkillShelf]:
    """If the block fails, the files are put back as they were."""
    scratch = Path(tempfile.mkdtemp(prefix=".import-", dir=workspace.parent))  # Out of the reach of a shell.
    shelf = SkillShelf(workspace / INSTALLED_SKILLS, scratch)
    try:
        yield shelf
    except BaseException as error:
        shelf.undo()
        if isinstance(error, OSError):
            raise Conflict(f"The skills cannot be put in the workspace: {error}") from None
        raise
    finally:
        shutil.rmtree(scratch)


def _prune(folder: Path) -> None:
    for path in sorted([folder, *folder.rglob("*")], reverse=True):
        if path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
            path.rmdir()
