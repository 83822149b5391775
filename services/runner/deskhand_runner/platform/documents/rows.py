"""Tells a sheet's items from its titles, headings and totals. No I/O."""

import re
from itertools import count

from deskhand_runner.platform.documents.orders import BadFile, Contents, Reading
from deskhand_runner.platform.documents.tables import (
    NO_RESULT,
    Sheet,
    Table,
    cell_at,
    column_name,
    fill_down,
    line_of,
    lines_of,
)

Rows = dict[int, list[str]]
"""Those that are shown and not empty, by their place in the sheet."""

_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|[合总小]\s*计)[:：]?", re.IGNORECASE)
_LABEL = re.compile(r"[^:：\d]{1,20}[:：](?!//)")
_UNCLEAR = "does not show which row has its headings. Give `heading_row`."


def contents_of(sheets: list[Sheet], wanted: Reading) -> Contents:
    names = ", ".join(f"'{sheet.name}'" for sheet in sheets)
    if wanted.sheet and not (
        sheets := [it for it in sheets if it.name.strip().casefold() == wanted.sheet.strip().casefold()]
    ):
        raise BadFile(f"has no sheet '{wanted.sheet}'. Its sheets are {names}.")
    if not wanted.as_rows:
        return Contents(lines=[line for sheet in sheets for line in lines_of(sheet)])
    tables = [sheet.load() for sheet in sheets if wanted.sheet or not sheet.is_hidden]
    if len(filled := [table for table in tables if any(map(any, table.rows))]) > 1:
        raise BadFile(f"has several sheets. Give `sheet`: one of {names}.")
    return rows_of(filled[0] if filled else Table([]), wanted.heading_row)


def rows_of(table: Table, heading_row: int | None) -> Contents:
    """Each by the headings. A note names whatever else is left out."""
    fill_down(table)
    rows = {place: row for place, row in enumerate(table.rows) if any(row) and place not in table.hidden_rows}
    if any(NO_RESULT in row for row in rows.values()):
        raise BadFile("has formulas with no saved result. Open it in a spreadsheet program, and save it.")
    if heading_row and heading_row - 1 not in rows:
        raise BadFile(f"has no headings in row {heading_row}.")
    if not rows:
        return Contents()
    first = heading_row - 1 if heading_row else _below_the_titles(table, rows)
    last = first if heading_row else _last_of_the_headings(table, rows, first)
    body = {place: row for place, row in rows.items() if place > last}
    totals = _totals_in(body)
    items = [row for place, row in body.items() if place not in totals]
    headings = _headings([row for place, row in rows.items() if first <= place <= last], items)
    hidden = sum(any(table.rows[place]) for place in table.hidden_rows if place < len(table.rows))
    notes = [f"{hidden} hidden rows were left out."] if hidden else []
    for what, places in (("a title", [place for place in rows if place < first]), ("a total", totals)):
        if places:
            notes.append(f"Left out as {what}: {'; '.join(line_of(_filled(rows[it])) for it in places)}"[:500])
    return Contents(rows=[{name: cell_at(row, at) for name, at in headings.items()} for row in items], notes=notes)


def _below_the_titles(table: Table, rows: Rows) -> int:
    top = [*rows][:20]
    width = max(len(_filled(rows[place])) for place in top)
    first = next((place for place in top if not _is_a_title(_filled(rows[place]), width)), top[0])
    is_set_apart = first - 1 not in rows or any(it[0] == first - 1 and it[3] > it[1] for it in table.merged)
    below = [len(_filled(rows[place])) > 1 for place in top if place > first]
    # It may as well be one column of names, with a remark beside one of them.
    if not is_set_apart and sum(below) * 2 <= len(below):
        raise BadFile(_UNCLEAR)
    return first


def _is_a_title(cells: list[str], width: int) -> bool:
    """Such as "Claims", or "Date:" and a date."""
    labels = [cell.endswith((":", "：")) for cell in cells]
    return (len(cells) < width and (len(cells) == 1 or bool(_LABEL.match(cells[0])))) or (labels[0] and not all(labels))


def _last_of_the_headings(table: Table, rows: Rows, first: int) -> int:
    merged = [area for area in table.merged if area[0] == first]
    if (last := max((bottom for _, _, bottom, _ in merged), default=first)) > first:
        return last
    upper, lower = rows[first], rows.get(first + 1, [])
    under_gaps = [column for column, cell in enumerate(lower) if cell and not cell_at(upper, column)]
    if not under_gaps or re.search(r"\d", "".join(lower)):
        return first
    starts_empty = not cell_at(lower, upper.index(_filled(upper)[0]))
    if starts_empty or any(left < column <= right for _, left, _, right in merged for column in under_gaps):
        return first + 1
    if any(upper[under_gaps[0] :]):  # A column with no heading at the far end is for remarks.
        raise BadFile(_UNCLEAR)
    return first


def _headings(rows: list[list[str]], items: list[list[str]]) -> dict[str, int]:
    """The column of each. The lowest of several rows names a column."""
    headings: dict[str, int] = {}
    everything = rows + items
    for column in range(max(map(len, everything))):
        if any(cell_at(row, column) for row in everything):
            words = next(filter(None, (cell_at(row, column) for row in reversed(rows))), "")
            name = " ".join(words.split()) or column_name(column)
            headings[next(it for n in count(1) if (it := name if n == 1 else f"{name} {n}") not in headings)] = column
    return headings


def _totals_in(body: Rows) -> dict[int, None]:
    """With what is signed under the last, such as "Prepared by: Li"."""
    totals = {place: None for place, row in body.items() if _is_a_total(row)}
    footer = [place for place in body if place > next(reversed(totals))] if totals else []
    return totals | dict.fromkeys(footer if all(_LABEL.match(_filled(body[it])[0]) for it in footer) else [])


def _is_a_total(row: list[str]) -> bool:
    """A supplier may be called Total, and its row then has more than numbers."""
    return bool(_TOTAL.fullmatch(next(filter(None, row)))) and all(re.search(r"\d", it) for it in _filled(row)[1:])


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]
