"""The difference between two versions' files, for a reviewer."""

import difflib
from collections.abc import Iterator

from deskhand_contracts.publishing import SubmittedFile
from deskhand_dhp.files import Files, text_of
from deskhand_dhp.inspection.passages import is_binary

# difflib's time grows with the square of a file's lines.
MAX_LINES_A_FILE = 3_000
MAX_LINES = 20_000
MAX_BYTES = 2 * 1024 * 1024


def compared(old: Files, new: Files) -> Iterator[SubmittedFile]:
    lines_left, bytes_left = MAX_LINES, MAX_BYTES
    for path in sorted(old | new, key=lambda path: (path.count("/"), not path.startswith("spec."), path)):
        before, after = old.get(path, b""), new.get(path, b"")
        if old.get(path) == new.get(path):
            yield SubmittedFile(path=path, size=len(after), change="same", difference=None)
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
        yield SubmittedFile(
            path=path,
            size=len(after),
            change="added" if path not in old else "changed" if path in new else "removed",
            difference=difference,
        )
