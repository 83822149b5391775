"""Reads CSV, and what systems export under a spreadsheet's name: text with tabs, or a web page with a table."""

import re

from deskhand_runner.platform.documents.orders import BadFile, Contents, Reading
from deskhand_runner.platform.documents.rows import rows_of
from deskhand_runner.platform.documents.tables import Table
from deskhand_runner.platform.documents.text import decoded, rows_in


def read(data: bytes, wanted: Reading) -> Contents:
    declared = re.search(rb"""<meta[^>]+charset=["']?([\w-]+)""", data[:2000], re.IGNORECASE)
    text = decoded(data, wanted.encoding or (declared[1].decode() if declared else None))
    if not wanted.as_rows:
        return Contents(lines=text.splitlines())
    if text.lstrip().startswith("<"):
        raise BadFile("holds a web page, and no rows. Read it as text.")
    # Systems write ="007" to keep Excel from dropping the zeros.
    rows = [[re.sub(r'^="(.*)"$', r"\1", cell).strip() for cell in row] for row in rows_in(text, wanted.delimiter)]
    return rows_of(Table(rows), wanted.heading_row)
