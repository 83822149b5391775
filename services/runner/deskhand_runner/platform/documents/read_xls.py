"""Reads Excel's old format."""

import io
from datetime import timedelta
from functools import partial
from typing import Any

import xlrd

from deskhand_runner.platform.documents.cells import shown
from deskhand_runner.platform.documents.orders import BadFile, Contents, Reading
from deskhand_runner.platform.documents.rows import contents_of
from deskhand_runner.platform.documents.tables import Sheet, Table


def read(data: bytes, wanted: Reading) -> Contents:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise BadFile("has a password. Ask for a copy without one.") from None
        raise
    return contents_of([Sheet(it.name, bool(it.visibility), partial(_table, book, it)) for it in book.sheets()], wanted)


def _table(book: Any, sheet: Any) -> Table:
    return Table(
        rows=[[_text(book, cell) for cell in row] for row in sheet.get_rows()],
        merged=[(top, left, bottom - 1, right - 1) for top, bottom, left, right in sheet.merged_cells],
        hidden_rows={place for place, row in sheet.rowinfo_map.items() if row.hidden},
    )


def _text(book: Any, cell: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code[cell.value])
    code = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
    if cell.ctype == xlrd.XL_CELL_DATE and (cell.value < 1 or "[h" in (code or "").lower()):
        return shown(timedelta(cell.value))
    if cell.ctype == xlrd.XL_CELL_DATE:
        return shown(xlrd.xldate_as_datetime(cell.value, book.datemode))
    return shown(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value, code)
