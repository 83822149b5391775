"""Writes a Word document from Markdown, or from rows as one table."""

import io
from typing import Any

import docx
from markdown_it.tree import SyntaxTreeNode

from deskhand_runner.platform.documents.markdown import blocks_in, rows_of, runs_in, storable, text_of
from deskhand_runner.platform.documents.orders import Writing


def write(wanted: Writing) -> bytes:
    document = docx.Document()
    document.core_properties.author, document.core_properties.comments = "Deskhand", ""
    for block in blocks_in(wanted.text):
        _add(document, block)
    if wanted.rows:
        _add_table(document, [[*map(storable, row)] for row in wanted.rows])
    document.save(data := io.BytesIO())
    return data.getvalue()


def _add(document: Any, block: SyntaxTreeNode, style: str | None = None, depth: int = 0, prefix: str = "") -> None:
    if block.type == "heading":
        document.add_heading(text_of(block), int(block.tag[1]))
    elif block.type == "table":
        _add_table(document, rows_of(block))
    elif block.type.endswith("_list"):
        # Word's own numbering would count on from one list to the next.
        is_numbered, level = block.type == "ordered_list", f" {min(depth + 1, 3)}" if depth else ""
        for number, item in enumerate(block.children, int(block.attrs.get("start", 1))):
            for place, child in enumerate(item.children):
                own = "List Continue" if place else "List" if is_numbered else "List Bullet"
                _add(document, child, own + level, depth + 1, f"{number}. " if is_numbered and not place else "")
    elif block.type == "blockquote":
        for child in block.children:
            _add(document, child, "Quote", depth)
    else:
        paragraph = document.add_paragraph(prefix, style)
        for text, kinds in runs_in(block):
            font = paragraph.add_run(text).font
            font.bold, font.italic, font.strike = (it in kinds or None for it in ("strong", "em", "s"))
            font.name = "Courier New" if kinds & {"code_inline", "fence", "code_block"} else None


def _add_table(document: Any, rows: list[list[str]]) -> None:
    table = document.add_table(0, max(map(len, rows)), "Table Grid")
    for place, row in enumerate(rows):
        for cell, text in zip(table.add_row().cells, row, strict=False):
            cell.paragraphs[0].add_run(text).bold = place == 0 or None
    document.add_paragraph()  # Or the next table would join it.
