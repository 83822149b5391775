"""Writes xlsx and CSV. A text never becomes a formula or a link."""

import csv
import io
import json
import re
from contextlib import suppress
from datetime import datetime
from itertools import count
from typing import Any
from unicodedata import east_asian_width

import xlsxwriter

from deskhand_runner.platform.documents.markdown import blocks_in, rows_of, storable, text_of
from deskhand_runner.platform.documents.orders import BadFile, Cell, Writing
from deskhand_runner.platform.documents.text import rows_in

# A longer one is a phone number or an id, and a leading zero must stay.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8}|[1-9]\d{0,2}(,\d{3}){1,3})(\.\d{1,6})?", re.ASCII)
_DATE = re.compile(r"(19[1-9]|[2-9]\d\d)\d-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?", re.ASCII)
_WIDEST = 60

Rows = list[list[Cell]]


def write(wanted: Writing) -> bytes:
    if wanted.suffix == ".csv":
        csv.writer(text := io.StringIO()).writerows(map(_inert, row) for row in wanted.rows or [])
        return text.getvalue().encode("utf-8-sig", errors="replace")  # Excel takes it for UTF-8 only by that mark.
    book = _Book()
    for name, rows in [("", wanted.rows)] if wanted.rows is not None else _sheets_in(wanted.text):
        book.add(name, rows, reads_numbers=wanted.rows is None)
    return book.saved()


def _inert(cell: Cell) -> Cell:
    is_a_formula = isinstance(cell, str) and cell.lstrip()[:1] in (*"=+-@",) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_a_formula else cell


def _sheets_in(text: str) -> list[tuple[str, Rows]]:
    """Each table of Markdown is a sheet, named by its heading. Other words go on a last one."""
    blocks = blocks_in(text)
    if not any(block.type == "table" for block in blocks):
        with suppress(ValueError):
            if isinstance(json.loads(text), list):
                raise BadFile("was not written: give a list of rows as `rows`, and not as `content`.")
        return [("", [[*row] for row in rows_in(text)])]
    sheets: list[tuple[str, Rows]] = []
    notes: Rows = []
    for block in blocks:
        before, after = block.previous_sibling, block.next_sibling
        if block.type == "table":
            title = text_of(before) if before and before.type == "heading" else ""
            sheets.append((title, [[*row] for row in rows_of(block)]))
        elif not (block.type == "heading" and after and after.type == "table"):
            notes += [[text_of(part)] for part in (block.children if block.type.endswith("list") else [block])]
    return sheets + ([("Notes", notes)] if notes else [])


class _Book:
    def __init__(self) -> None:
        self._data = io.BytesIO()
        self._book = xlsxwriter.Workbook(self._data, {"in_memory": True})
        self._formats: dict[str, Any] = {}
        self._bold = self._book.add_format({"bold": True})

    def add(self, title: str, rows: Rows, *, reads_numbers: bool) -> None:
        plain = re.sub(r"[][:*?/\\]", " ", title)[:27].strip(" '") or f"Sheet{len(self._book.worksheets()) + 1}"
        taken = {sheet.name.casefold() for sheet in self._book.worksheets()}
        names = (plain if n == 1 else f"{plain} {n}" for n in count(1))
        sheet, widths = (
            self._book.add_worksheet(next(it for it in names if it.casefold() not in taken)),
            dict[int, int](),
        )
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if cell not in (None, "") and self._put(sheet, row, column, cell, reads_numbers=reads_numbers):
                    raise BadFile(
                        "was not written: a sheet holds 1,048,576 rows, 16,384 columns and 32,767 characters in a cell."
                    )
                width = _width_of(cell) if row < 200 else 0
                widths[column] = max(widths.get(column, 8), width)
        for column, width in widths.items():
            sheet.set_column(column, column, min(width + 2, _WIDEST))
        sheet.freeze_panes(1, 0)

    def saved(self) -> bytes:
        self._book.close()
        return self._data.getvalue()

    def _put(self, sheet: Any, row: int, column: int, cell: Cell, *, reads_numbers: bool) -> Any:
        """Not 0 if it does not fit."""
        text = storable(cell)
        if row == 0 and isinstance(cell, str):
            return sheet.write_string(row, column, text, self._bold)
        if isinstance(cell, bool) or (isinstance(cell, int | float) and abs(cell) < 1e15):  # Excel keeps 15 digits.
            return sheet.write(row, column, cell, self._format("0") if isinstance(cell, int) else None)
        if reads_numbers and (number := _NUMBER.fullmatch(text)):
            code = ("#,##0" if "," in text else "0") + re.sub(r"\d", "0", number[3] or "")
            return sheet.write_number(row, column, float(text.replace(",", "")), self._format(code))
        with suppress(ValueError):
            if _DATE.fullmatch(text):
                code = "yyyy-mm-dd hh:mm:ss"[: len(text)]
                return sheet.write_datetime(row, column, datetime.fromisoformat(text), self._format(code))
        return sheet.write_string(row, column, text)

    def _format(self, code: str) -> Any:
        if code not in self._formats:
            self._formats[code] = self._book.add_format({"num_format": code})
        return self._formats[code]


def _width_of(cell: Cell) -> int:
    return sum(2 if east_asian_width(it) in "WF" else 1 for it in storable(cell)[:_WIDEST])
