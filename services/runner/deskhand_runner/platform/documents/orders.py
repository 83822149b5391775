"""What the server and the process that handles a file say to each other."""

from dataclasses import dataclass, field

Cell = str | int | float | bool | None


class BadFile(Exception):
    """Its message names the cause, and follows the file's name."""


@dataclass
class Reading:
    """What is wanted of a file."""

    suffix: str
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    page: int | None = None
    as_rows: bool = False
    offset: int = 0
    """How many lines, or rows, to pass over."""
    limit: int = 10**9
    heading_row: int | None = None


@dataclass
class Contents:
    lines: list[str] = field(default_factory=list)
    rows: list[dict[str, str]] = field(default_factory=list)
    total: int = 0
    """Of the lines or the rows, before any were passed over."""
    notes: list[str] = field(default_factory=list)
    picture: str | None = None
    """Of a scanned page: a JPEG, in Base64."""


@dataclass
class Writing:
    suffix: str
    text: str = ""
    """Markdown or, for a spreadsheet, also CSV."""
    rows: list[list[Cell]] | None = None
