"""A spreadsheet's sheets as text, or one of them as rows. No I/O."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count, pairwise

from deskhand_runner.platform.documents.orders import BadFile, Contents, Reading

MOST_MERGED_NAMED = 20
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|[合总小]\s*计)[:：]?", re.IGNORECASE)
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


def contents_of(sheets: list[Sheet], wanted: Reading) -> Contents:
    names = ", ".join(f"'{sheet.name}'" for sheet in sheets)
    if wanted.sheet and not (
        sheets := [it for it in sheets if it.name.strip().casefold() == wanted.sheet.strip().casefold()]
    ):
        raise BadFile(f"has no sheet '{wanted.sheet}'. Its sheets are {names}.")
    if not wanted.as_rows:
        return Contents(lines=[line for sheet in sheets for line in _lines(sheet)])
    tables = [sheet.load() for sheet in sheets if wanted.sheet or not sheet.is_hidden]
    if len(filled := [table for table in tables if any(map(any, table.rows))]) > 1:
        raise BadFile(f"has several sheets. Give `sheet`: one of {names}.")
    return rows_of(filled[0] if filled else Table([]))


def rows_of(table: Table) -> Contents:
    """Each by the headings. Those are the first row that is more than a title."""
    _fill_down(table)
    rows = [row for place, row in enumerate(table.rows) if any(row) and place not in table.hidden_rows]
    width = max((sum(map(bool, row)) for row in rows[:20]), default=0)
    first = next((place for place, row in enumerate(rows) if sum(map(bool, row)) > min(width - 1, 1)), 0)
    if any(NO_RESULT in row for row in rows):
        raise BadFile("has formulas with no saved result. Open it in a spreadsheet program, and save it.")
    used = [column for column in range(max(map(len, rows), default=0)) if any(_at(row, column) for row in rows[first:])]
    above = rows[first] if rows and _names_groups(rows[first:], used) else []
    first += bool(above)
    headings: dict[str, int] = {}
    for column in used:
        name = " ".join((_at(rows[first], column) or _at(above, column)).split()) or column_name(column)
        headings[next(it for n in count(1) if (it := name if n == 1 else f"{name} {n}") not in headings)] = column
    hidden = sum(any(table.rows[place]) for place in table.hidden_rows if place < len(table.rows))
    notes = [f"{hidden} hidden rows were left out."] if hidden else []
    if (body := rows[first + 1 :]) and _TOTAL.fullmatch(next(filter(None, body[-1]))):
        notes.append(f"The last row is a total, and was left out: {line_of(filter(None, body.pop()))}")
    return Contents(rows=[{name: _at(row, column) for name, column in headings.items()} for row in body], notes=notes)


def _names_groups(rows: list[list[str]], used: list[int]) -> bool:
    """Whether the headings take two rows: the first has gaps, which the second fills with words above numbers."""
    if len(rows) < 3:
        return False
    upper, lower, data = ([_at(row, column) for column in used] for row in rows[:3])
    has_a_gap = any(left and not cell for left, cell in pairwise(upper))
    is_whole = all(one or other for one, other in zip(upper, lower, strict=True))
    return has_a_gap and is_whole and not re.search(r"\d", "".join(lower)) and bool(re.search(r"\d", "".join(data)))


def line_of(cells: Iterable[str]) -> str:
    one_line = ("<br>".join(cell.replace("|", "\\|").splitlines()) for cell in cells)
    return " | ".join(one_line)


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def _lines(sheet: Sheet) -> list[str]:
    table = sheet.load()
    lines = [f"## Sheet: {sheet.name}{' (hidden)' if sheet.is_hidden else ''}"]
    if repeated := _fill_down(table):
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


def _fill_down(table: Table) -> list[str]:
    """So that each row is whole by itself. It names the areas."""
    repeated = []
    for top, left, bottom, right in table.merged:
        value = _at(table.rows[top], left) if top < len(table.rows) else ""
        for row in table.rows[top : bottom + 1]:  # What a merge has covered is still in the file.
            row[left : right + 1] = [value, *[""] * (min(right + 1, len(row)) - left - 1)] if left < len(row) else []
        if bottom > top and value:
            repeated.append(f"{column_name(left)}{top + 1}:{column_name(right)}{bottom + 1}")
    return repeated


def _at(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""
