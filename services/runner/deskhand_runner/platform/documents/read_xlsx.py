"""Reads xlsx. calamine gives the values quickly, and the number formats that it leaves out are looked up here."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache, partial
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from deskhand_runner.platform.documents.cells import BUILT_IN, shown
from deskhand_runner.platform.documents.orders import BadFile, Contents, Reading
from deskhand_runner.platform.documents.rows import contents_of
from deskhand_runner.platform.documents.tables import NO_RESULT, Sheet, Table

_PLACE = re.compile(rb"""\br=["']([A-Z]*)(\d+)""")
_ERROR = re.compile(rb"""<(?:\w+:)?c (?=[^>]*\bt=["']e["'])([^>]*)>.{0,9000}?<(?:\w+:)?v>([^<]*)""", re.DOTALL)
_FORMULA_ALONE = re.compile(rb"(?:</f>|<f\b[^>]*/>)(?:<v ?/>|<v></v>)?</c>")
_FORMULA_WITH_0 = re.compile(rb"(?:</f>|<f\b[^>]*/>)<v>0</v>")
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row (?=[^>]*\bhidden=["'][1t])([^>]*)""")


def read(data: bytes, wanted: Reading) -> Contents:
    archive, book = zipfile.ZipFile(io.BytesIO(data)), CalamineWorkbook.from_filelike(io.BytesIO(data))
    parts, formats = _parts_of_sheets(archive), _formats(archive)
    sheets = [
        Sheet(
            it.name,
            it.visible != SheetVisibleEnum.Visible,
            partial(_table, book, it.name, archive, parts[it.name], formats),
        )
        for it in book.sheets_metadata
        if it.typ == SheetTypeEnum.WorkSheet
    ]
    return contents_of(sheets, wanted)


def _table(book: CalamineWorkbook, name: str, archive: zipfile.ZipFile, part: str, formats: dict[bytes, str]) -> Table:
    try:
        sheet, xml = book.get_sheet_by_name(name, load_merged_cells=True), archive.read(part)
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise BadFile(f"is too large: the cells of '{name}' span over 100,000,000 places.") from None
        raise
    values: list[list[object]] = [[*row] for row in sheet.to_python(skip_empty_area=False)]
    for row, column, number_format in _formatted(xml, formats):
        if row < len(values) and column < len(values[row]):
            values[row][column] = shown(values[row][column], number_format)
    rows = [[*map(shown, row)] for row in values]
    for attributes, text in _without_a_value(xml, b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")):
        row, column = _place_in(attributes)
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = text
    hidden = _HIDDEN_ROW.findall(xml) if b"hidden=" in xml else []
    merged = [(*first, *last) for first, last in sheet.merged_cell_ranges or []]
    return Table(rows, merged, {_place_in(attributes)[0] for attributes in hidden})


def _formatted(xml: bytes, formats: dict[bytes, str]) -> Iterator[tuple[int, int, str]]:
    cell = rb"""<(?:\w+:)?c ([^>]*?\bs=["'](%s)["'][^>]*)""" % b"|".join(formats)
    for found in re.finditer(cell, xml) if formats else []:
        yield *_place_in(found[1]), formats[found[2]]


def _without_a_value(xml: bytes, is_calculated_on_opening: bool) -> Iterator[tuple[bytes, str]]:
    """calamine gives these as empty, or as the 0 that some programs save for every formula."""
    for attributes, error in _ERROR.findall(xml) if b">#" in xml else []:
        yield attributes, error.decode()
    formulas = xml.count(b"<f>") + xml.count(b"<f ")
    has_only_zeros = formulas and is_calculated_on_opening and len(_FORMULA_WITH_0.findall(xml)) == formulas
    for found in (_FORMULA_WITH_0 if has_only_zeros else _FORMULA_ALONE).finditer(xml) if formulas else []:
        attributes = xml[xml.rfind(b"<c ", 0, found.start()) : found.start()].partition(b">")[0]
        if b't="str"' not in attributes:  # Its result is an empty text.
            yield attributes, NO_RESULT


def _place_in(attributes: bytes) -> tuple[int, int]:
    if (found := _PLACE.search(attributes)) is None:
        raise ValueError("a cell has no address")
    return int(found[2]) - 1, _column(found[1])


@cache
def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _parts_of_sheets(archive: zipfile.ZipFile) -> dict[str, str]:
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {it.attrib["Id"]: posixpath.join("/xl", it.attrib["Target"]).lstrip("/") for it in relations}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    return {it.attrib["name"]: targets[id] for it in sheets for key, id in it.items() if key.endswith("}id")}


def _formats(archive: zipfile.ZipFile) -> dict[bytes, str]:
    """By the number of a cell's style. Only those that are for numbers."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {int(it.attrib["numFmtId"]): it.attrib["formatCode"] for it in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = ((BUILT_IN | own).get(int(it.get("numFmtId", 0)), "") for it in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % place: code for place, code in enumerate(codes) if re.search("[0#]", code)}
