"""A package's text, in pieces that know their file and line."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import regex
import yaml

from deskhand_dhp.files import encoding_of, text_of
from deskhand_dhp.package import Package
from deskhand_dhp.yaml12 import parsable

MAX_READ_BYTES = 4 * 1024 * 1024
MAX_SECONDS_A_PATTERN = 5

_READ_FIRST = (".md", ".js")


@dataclass(frozen=True)
class Passage:
    file: str
    text: str
    line: int | None = None
    """Set for a quoted value whose escapes have been resolved, so that its lines are not the file's."""

    def find(self, pattern: regex.Pattern[str]) -> Iterator[tuple[regex.Match[str], int]]:
        """Each match, with its line. Raises TimeoutError on text that is made to be slow."""
        for match in pattern.finditer(self.text, timeout=MAX_SECONDS_A_PATTERN, concurrent=True):
            yield match, self.line or bisect_left(self._breaks, match.start()) + 1

    @cached_property
    def _breaks(self) -> list[int]:
        return [match.start() for match in regex.finditer(r"\r\n?|\n", self.text)]


@dataclass(frozen=True)
class Reading:
    passages: list[Passage]
    binary: list[str]
    unread: list[str]
    """Text files that lie beyond MAX_READ_BYTES."""


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and encoding_of(data) != "utf-16"


def read_text(package: Package) -> Reading:
    reading, left = Reading([], [], []), MAX_READ_BYTES
    for name in sorted(package.files, key=lambda name: (name != package.spec_file, not name.endswith(_READ_FIRST))):
        data = package.files[name]
        # One NUL must not be enough to keep a script or a README from being read.
        if is_binary(data) and not name.endswith(_READ_FIRST):
            reading.binary.append(name)
        elif len(data) > left:
            reading.unread.append(name)
        else:
            left -= len(data)
            reading.passages.append(Passage(name, text_of(parsable(data))))
    reading.passages.extend(_escaped_values(package))
    return reading


def _escaped_values(package: Package) -> Iterator[Passage]:
    """The model reads "\\u0063url" as curl."""
    text = text_of(parsable(package.files[package.spec_file]))
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent) and event.style == '"':
            start, end = event.start_mark, event.end_mark
            if start and end and "\\" in text[start.index : end.index]:
                yield Passage(package.spec_file, event.value, start.line + 1)
