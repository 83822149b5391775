"""What a watched folder holds, and what has changed in it. No link is followed."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import watchfiles

from deskhand_dhp.patterns import compiled_glob

MAX_ENTRIES = 200_000
BEFORE_ANY_FILE = 0

_TOOLS_FOLDERS = {*watchfiles.DefaultFilter.ignore_dirs, ".claude"}
_LITTER_BEGINS = (".#", "~$", ".~", ".DS_Store")
_LITTER_ENDS = ("~", ".swp", ".swx", ".pyc")


class Change(NamedTuple):
    path: str
    action: str
    at_ns: int


class _Stamp(NamedTuple):
    content: tuple[int, int, int]
    changed_at_ns: int


@dataclass
class Listing:
    at_ns: int
    files: dict[str, _Stamp] = field(default_factory=dict)
    folders: dict[str, int] = field(default_factory=dict)
    """With when each last changed."""

    @classmethod
    def of(cls, root: str, pattern: str) -> Self:
        listing, wanted = cls(time.time_ns()), compiled_glob(pattern if "/" in pattern else f"**/{pattern}")
        listing.folders[root] = Path(root).stat().st_ctime_ns
        for number, entry in enumerate(_entries(root)):
            if number >= MAX_ENTRIES:
                raise OSError(f"it holds more than {MAX_ENTRIES:,} files")
            with suppress(OSError):  # It has gone since, or the pattern took too long.
                if entry.is_dir(follow_symlinks=False):
                    listing.folders[entry.path] = entry.stat().st_ctime_ns
                elif wanted.fullmatch(entry.path[len(root) + 1 :], timeout=0.2):
                    it = entry.stat()
                    listing.files[entry.path] = _Stamp((it.st_ino, it.st_size, it.st_mtime_ns), it.st_ctime_ns)
        return listing

    def changes_after(self, moment_ns: int) -> list[Change]:
        """For a time that nobody watched, of which no listing is left."""
        action = "created" if moment_ns == BEFORE_ANY_FILE else "modified"
        return [Change(path, action, at) for path, (_, at) in sorted(self.files.items()) if at > moment_ns]

    def changes_since(self, before: Self) -> Iterator[Change]:
        for path in sorted(self.files.keys() | before.files.keys()):
            old, new = before.files.get(path), self.files.get(path)
            above = (folder for folder in map(str, Path(path).parents) if folder in self.folders)
            if new is None:
                yield Change(path, "deleted", self.folders[next(above)])
            elif old is None:
                # One that was moved with its folder has not changed by itself.
                moved = (self.folders[folder] for folder in above if folder not in before.folders)
                is_older = new.changed_at_ns < before.at_ns
                yield Change(path, "created", max([new.changed_at_ns, *(moved if is_older else ())]))
            elif new.content != old.content:
                yield Change(path, "modified", new.changed_at_ns)


def _entries(root: str) -> Iterator[os.DirEntry[str]]:
    left = [root]
    while left:
        with suppress(OSError), os.scandir(left.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and entry.name not in _TOOLS_FOLDERS:
                    left.append(entry.path)
                    yield entry
                elif entry.is_file(follow_symlinks=False) and not _is_litter(entry.name):
                    yield entry


def _is_litter(name: str) -> bool:
    return name.startswith(_LITTER_BEGINS) or name.endswith(_LITTER_ENDS)
