"""The difference between two versions' files."""

import difflib
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field

from deskhand_dhp.files import Files, text_of
from deskhand_dhp.inspection.passages import is_binary

# difflib's time grows with the square of a file's lines.
MAX_LINES_A_FILE = 3_000
MAX_LINES = 20_000
MAX_BYTES = 2 * 1024 * 1024


class ComparedFile(BaseModel):
    path: str
    size: int
    change: Literal["added", "changed", "removed", "same"]
    difference: str | None = Field(description="A unified diff. Null if it is the same, binary or too long.")


def compared(old: Files, new: Files) -> Iterator[ComparedFile]:
    lines_left, bytes_left = MAX_LINES, MAX_BYTES
    for path in sorted(old | new, key=lambda path: (path.count("/"), not path.startswith("spec."), path)):
        before, after = old.get(path, b""), new.get(path, b"")
        if old.get(path) == new.get(path):
            yield ComparedFile(path=path, size=len(after), change="same", difference=None)
            continue
        difference = None
        if len(before + after) <= bytes_left and not is_binary(before) and not is_binary(after):
            sides = [
                text_of(data).replace("\r\n", "\n").removesuffix("\n").split("\n") if data else []
                for data in (before, after)
            ]
            if (lines := max(map(len, sides))) <= min(lines_left, MAX_LINES_A_FILE):
                lines_left, bytes_left = lines_left - lines, bytes_left - len(before + after)
                difference = "\n".join(list(difflib.unified_diff(sides[0], sides[1], lineterm=""))[2:])
        yield ComparedFile(
            path=path,
            size=len(after),
            change="added" if path not in old else "changed" if path in new else "removed",
            difference=difference,
        )
