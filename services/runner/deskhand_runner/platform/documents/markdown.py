"""Markdown's blocks, for the files that are made of it. No I/O."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from deskhand_runner.platform.documents.orders import Cell

# Marks that XML cannot hold.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def blocks_in(text: str) -> list[SyntaxTreeNode]:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return SyntaxTreeNode(parser.parse(storable(text))).children


def runs_in(node: SyntaxTreeNode, styles: frozenset[str] = frozenset()) -> Iterator[tuple[str, frozenset[str]]]:
    """Each piece of text, with the kinds of node that it is in."""
    if node.type in ("softbreak", "hardbreak"):
        yield "\n", styles
    elif node.type in ("text", "code_inline", "fence", "code_block"):
        yield node.content.replace("<br>", "\n").removesuffix("\n"), styles | {node.type}
    for child in node.children:
        yield from runs_in(child, styles | {node.type})
    if node.type == "link" and (address := str(node.attrs["href"])) != "".join(
        it.content for it in node.children if it.token
    ):
        yield f" ({address})", styles


def text_of(node: SyntaxTreeNode) -> str:
    return "".join(text for text, _ in runs_in(node))


def rows_of(table: SyntaxTreeNode) -> list[list[str]]:
    return [[_cell_text(cell) for cell in row.children] for part in table.children for row in part.children]


def storable(value: Cell) -> str:
    return _CONTROLS.sub("", "" if value is None else str(value))


def _cell_text(cell: SyntaxTreeNode) -> str:
    """The stars in =A1*2*B1 are no emphasis."""
    written = cell.children[0].content
    return written if written.startswith("=") else text_of(cell)
