"""Reads a presentation, slide by slide."""

import io
from collections.abc import Iterator
from typing import Any

import pptx
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from deskhand_runner.platform.documents.cells import shown
from deskhand_runner.platform.documents.orders import BadFile, Contents, Reading
from deskhand_runner.platform.documents.tables import line_of


def read(data: bytes, wanted: Reading) -> Contents:
    slides, lines = [*pptx.Presentation(io.BytesIO(data)).slides], []
    if (wanted.page or 0) > len(slides):
        raise BadFile(f"has {len(slides)} slides.")
    for number, slide in enumerate(slides, 1):
        if wanted.page in (None, number):
            lines += [
                f"## Slide {number}{' (hidden)' if slide.element.get('show') == '0' else ''}",
                *_lines(slide.shapes),
            ]
            notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
            lines += f"Notes: {notes.text}".splitlines() if notes is not None and notes.text.strip() else []
    return Contents(lines=lines)


def _lines(shapes: Any) -> Iterator[str]:
    for shape in sorted(shapes, key=lambda it: (it.top or 0, it.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _lines(shape.shapes)
        elif shape.has_text_frame:
            yield from filter(str.strip, shape.text_frame.text.splitlines())
        elif getattr(shape, "has_table", False):
            yield from (line_of(cell.text for cell in row.cells) for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            for plot in shape.chart.plots:
                yield line_of(["[chart]", *map(str, plot.categories)])
                yield from (line_of([series.name, *map(shown, series.values)]) for series in plot.series)
        elif isinstance(shape, Picture) or hasattr(shape, "has_table"):
            yield "[picture]" if isinstance(shape, Picture) else "[diagram]"
