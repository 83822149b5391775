"""A spreadsheet's sheets, and their text. No I/O."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

MOST_MERGED_NAMED = 20
NO_RESULT = "[a formula with no saved result]"


@dataclass
class Table:
    rows: list[list[str]]
    """From the sheet's first row and column."""
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)
    """The first row and column of each area, and its last."""
    hidden_rows: set[int] = field(default_factory=set)


@dataclass
class Sheet:
    name: str
    is_hidden: bool
    load: Callable[[], Table]


def line_of(cells: Iterable[str]) -> str:
    one_line = ("<br>".join(cell.replace("|", "\\|").splitlines()) for cell in cells)
    return " | ".join(one_line)


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def lines_of(sheet: Sheet) -> list[str]:
    table = sheet.load()
    lines = [f"## Sheet: {sheet.name}{' (hidden)' if sheet.is_hidden else ''}"]
    if repeated := fill_down(table):
        more = " and others" if len(repeated) > MOST_MERGED_NAMED else ""
        lines.append(
            f"(Merged, so that one value is shown in each of its rows: {', '.join(repeated[:MOST_MERGED_NAMED])}{more})"
        )
    for place, row in enumerate(table.rows):
        while row and not row[-1]:
            row.pop()
        if row:
            lines.append(("(hidden) " if place in table.hidden_rows else "") + line_of(row))
    return lines


def fill_down(table: Table) -> list[str]:
    """So that each row is whole by itself. It names the areas."""
    repeated = []
    for top, left, bottom, right in table.merged:
        value = cell_at(table.rows[top], left) if top < len(table.rows) else ""
        for row in table.rows[top : bottom + 1]:  # What a merge has covered is still in the file.
            row[left : right + 1] = [value, *[""] * (min(right + 1, len(row)) - left - 1)] if left < len(row) else []
        if bottom > top and value:
            repeated.append(f"{column_name(left)}{top + 1}:{column_name(right)}{bottom + 1}")
    return repeated


def cell_at(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""
