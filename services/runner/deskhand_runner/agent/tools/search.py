"""Finds files, by name and by content."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

import regex
from pydantic import BaseModel, Field

from deskhand_dhp.patterns import compiled, compiled_glob
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.platform.workspaces.files import WorkspaceFiles

MAX_MATCHES = 500
SEARCH_SECONDS = 5


class Glob(BaseModel):
    """List the workspace's files that match a pattern, such as **/*.md."""

    pattern: str = Field(max_length=500)
    path: str = "."


class Grep(BaseModel):
    """Search the workspace's files for a regular expression."""

    pattern: str = Field(max_length=2000)
    path: str = "."
    glob: str | None = Field(None, max_length=500)
    type: str = Field("*", max_length=20, description="File extension")
    output_mode: Literal["files_with_matches", "content", "count"] = "files_with_matches"
    ignore_case: bool = Field(False, alias="-i")
    after: int = Field(0, alias="-A", ge=0)
    before: int = Field(0, alias="-B", ge=0)
    around: int = Field(0, alias="-C", ge=0)
    multiline: bool = False
    head_limit: int = Field(MAX_MATCHES, ge=0)


def glob(files: WorkspaceFiles, args: Glob) -> str:
    files.locate(args.pattern.partition("*")[0])  # A pattern that starts outside is refused, like any path.
    root = next((root for root in (files.root, *files.folders) if args.pattern.startswith(f"{root}/")), None)
    pattern = args.pattern.removeprefix(f"{root}/").removeprefix("./")
    return _listed(map(files.name_of, _walk(files, root or files.locate(args.path), pattern)), MAX_MATCHES)


def grep(files: WorkspaceFiles, args: Grep) -> str:
    return _listed(_hits(files, args), min(args.head_limit or MAX_MATCHES, MAX_MATCHES))


def _hits(files: WorkspaceFiles, args: Grep) -> Iterator[str]:
    flags = regex.MULTILINE | (regex.IGNORECASE * args.ignore_case) | (regex.DOTALL * args.multiline)
    pattern = compiled(args.pattern, flags)
    names = args.glob or ("*" if args.type == "*" else f"*.{args.type}")
    deadline = time.monotonic() + SEARCH_SECONDS
    for path in _walk(files, files.locate(args.path), names if "/" in names else f"**/{names}"):
        name, text = files.name_of(path), ""
        with suppress(ToolError):  # Not text, or too large.
            text = files.read_text(name).replace("\r\n", "\n")
        hit: set[int] = set()
        line = position = 0
        for match in pattern.finditer(text, timeout=max(deadline - time.monotonic(), 0.001), concurrent=True):
            line, position = line + text.count("\n", position, match.start()), match.start()
            hit.add(line)
        if text and hit and args.output_mode == "content":
            before, after = max(args.before, args.around), max(args.after, args.around)
            lines, shown_to = text.split("\n"), 0
            for n in sorted(hit):
                shown = range(max(n - before, shown_to), min(n + after + 1, len(lines)))
                yield from (f"{name}:{i + 1}:{lines[i][:500]}" for i in shown)
                shown_to = shown.stop
        elif text and hit:
            yield f"{name}:{len(hit)}" if args.output_mode == "count" else name


def _walk(files: WorkspaceFiles, start: Path, pattern: str) -> Iterator[Path]:
    if files.stored(str(start)).is_file():
        yield start
        return
    wanted = compiled_glob(pattern)
    for path in files.under(start):
        if wanted.fullmatch(path.relative_to(start).as_posix(), timeout=1):
            yield path


def _listed(lines: Iterator[str], limit: int) -> str:
    try:
        found = list(islice(lines, limit + 1))
    except ValueError as error:
        raise ToolError(f"The search cannot be made: {error}.") from None
    except TimeoutError:
        raise ToolError(f"The search took over {SEARCH_SECONDS} s. Simplify the pattern, or give a path.") from None
    more = [f"[Only the first {limit} are shown.]"] if len(found) > limit else []
    return "\n".join(found[:limit] + more) or "Nothing matches."
