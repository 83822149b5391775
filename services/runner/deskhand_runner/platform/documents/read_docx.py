"""Reads a Word document as it reads once its tracked changes are accepted."""

import io
from collections import Counter
from collections.abc import Iterator
from typing import Any

import docx
from lxml import etree

from deskhand_runner.platform.documents.orders import Contents, Reading
from deskhand_runner.platform.documents.tables import line_of

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "blip": "[picture]", "chart": "[chart]"}
_UNREAD = ("del", "moveFrom", "Fallback", "pPr")
_BESIDE_THE_TEXT = {
    "header": "Header",
    "footer": "Footer",
    "footnotes": "Footnotes",
    "endnotes": "Endnotes",
    "comments": "Comments",
}


def read(data: bytes, _: Reading) -> Contents:
    document = docx.Document(io.BytesIO(data))
    text = _Text(document)
    lines = [*text.lines(document.element.body)]
    for relation in document.part.rels.values():
        if title := _BESIDE_THE_TEXT.get(relation.reltype.rpartition("/")[2]):
            part = etree.fromstring(relation.target_part.blob, etree.XMLParser(resolve_entities=False))
            lines += [f"## {title}", *own] if (own := [*text.lines(part)]) else []
    return Contents(lines=lines)


class _Text:
    """The library's own text leaves out insertions, content controls and text boxes."""

    def __init__(self, document: Any) -> None:
        self._styles = {style.style_id: style for style in document.styles}
        relations = (it for it in document.part.rels.values() if it.reltype.endswith("/numbering"))
        self._numbering = next((it.target_part.element for it in relations), None)
        self._counts: Counter[tuple[str, int]] = Counter()

    def lines(self, box: Any) -> Iterator[str]:
        for child in box.iterchildren("*"):
            if child.tag == f"{_W}p":
                if words := self._words(child).strip():
                    yield from (self._prefix(child) + words).splitlines()
            elif child.tag == f"{_W}tbl":
                yield from self._rows(child)
            elif etree.QName(child).localname not in _UNREAD:
                yield from self.lines(child)

    def _words(self, element: Any) -> str:
        name = etree.QName(element).localname
        if name == "t":
            return str(element.text or "")
        if name in _UNREAD or (element.find(f"{_W}rPr/{_W}vanish") is not None and name == "r"):
            return ""
        if name == "txbxContent":
            return "\n".join(["", *self.lines(element), ""])
        if name == "checkBox":  # Of an old form. The newer kind holds its own sign.
            state = (
                element.find(f"{_W}checked")
                if element.find(f"{_W}checked") is not None
                else element.find(f"{_W}default")
            )
            return "☒" if state is not None and state.get(f"{_W}val", "1") in ("1", "true") else "☐"
        return _MARKS.get(name) or "".join(map(self._words, element.iterchildren("*")))

    def _rows(self, table: Any) -> Iterator[str]:
        above: list[str] = []
        for row in (it for it in table.iter(f"{_W}tr") if next(it.iterancestors(f"{_W}tbl")) is table):
            cells: list[str] = []
            for cell in (it for it in row.iter(f"{_W}tc") if next(it.iterancestors(f"{_W}tr")) is row):
                merge = cell.find(f"{_W}tcPr/{_W}vMerge")
                goes_on = merge is not None and merge.get(f"{_W}val") != "restart" and len(cells) < len(above)
                cells.append(above[len(cells)] if goes_on else "\n".join(self.lines(cell)))
                cells += [""] * (int(_value(cell, f"{_W}tcPr/{_W}gridSpan") or 1) - 1)
            if any(above := cells):
                yield line_of(cells)

    def _prefix(self, paragraph: Any) -> str:
        style = self._styles.get(_value(paragraph, f"{_W}pPr/{_W}pStyle"))
        name = (style.name or "").lower() if style else ""
        heading = "#" * int(name[-1]) + " " if name[:-1] == "heading " and name[-1].isdigit() else ""
        own = paragraph if paragraph.find(f"{_W}pPr/{_W}numPr") is not None or not style else style.element
        return heading + self._number(
            _value(own, f"{_W}pPr/{_W}numPr/{_W}numId"), int(_value(own, f"{_W}pPr/{_W}numPr/{_W}ilvl") or 0)
        )

    def _number(self, list_id: str, depth: int) -> str:
        """Letters and Roman numerals come as plain numbers."""
        if self._numbering is None or not list_id.isdecimal() or list_id == "0":
            return ""
        kind = _value(self._numbering, f"{_W}num[@{_W}numId='{list_id}']/{_W}abstractNumId")
        level = f"{_W}abstractNum[@{_W}abstractNumId='{int(kind or -1)}']/{_W}lvl[@{_W}ilvl='{{}}']/{_W}"
        if (form := _value(self._numbering, level.replace("{}", str(depth)) + "numFmt")) in ("bullet", "none", ""):
            return "" if form == "none" else "  " * depth + "- "
        self._counts = Counter({key: n for key, n in self._counts.items() if key[0] != list_id or key[1] <= depth})
        self._counts[list_id, depth] += 1
        text = _value(self._numbering, level.replace("{}", str(depth)) + "lvlText")
        for above in range(depth + 1):
            first = int(_value(self._numbering, level.replace("{}", str(above)) + "start") or 1)
            text = text.replace(f"%{above + 1}", str(first + max(self._counts[list_id, above], 1) - 1))
        return f"{'  ' * depth}{text} "


def _value(element: Any, path: str) -> str:
    found = element.find(path)
    return "" if found is None else str(found.get(f"{_W}val", ""))
