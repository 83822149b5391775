"""Bytes as text, and text as the rows of a CSV file. Nothing is guessed. No I/O."""

import codecs
import csv
import io
import re

from deskhand_runner.platform.documents.orders import BadFile

_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# What Windows and the web mean by these names.
_WIDER = {"gbk": "gb18030", "gb2312": "gb18030", "iso8859-1": "cp1252", "big5": "cp950", "shift_jis": "cp932"}
_GIVE_ONE = "Give its `encoding`: Excel saves as gbk in Chinese, and as windows-1252 in Western Europe."


def decoded(data: bytes, encoding: str | None) -> str:
    """A byte order mark comes before the encoding that is given."""
    name = next((name for mark, name in _MARKS.items() if data.startswith(mark)), encoding or "utf-8")
    try:
        text = data.decode(_WIDER.get(codecs.lookup(name).name, name))
    except LookupError:
        raise BadFile(f"cannot be read as '{name[:40]}', which is no encoding. {_GIVE_ONE}") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text[:1000]:
        raise BadFile(
            f"is not {encoding} text. {_GIVE_ONE}"
            if encoding
            else f"is not UTF-8 text, and does not say what it is. {_GIVE_ONE}"
        )
    return text


def rows_in(text: str, delimiter: str | None = None) -> list[list[str]]:
    """Excel separates by a comma or, where that is the decimal mark, by a semicolon. The first line shows which."""
    if said := re.match(r'"?sep=(.)"?\r?\n', text):
        text, delimiter = text[said.end() :], delimiter or said[1]
    csv.field_size_limit(len(text) + 1)
    first = re.match(r'\s*((?:"[^"]*"|[^"\r\n])*)', text)
    unquoted = re.sub('"[^"]*"', "", first[1] if first else "")
    tables = {it: _split(text, it) for it in delimiter or [it for it in ",;\t" if it in unquoted]}
    even = [rows for rows in tables.values() if rows and len({len(row) for row in rows if any(row)}) == 1]
    fitting = even or [rows for rows in tables.values() if rows]
    if not tables and not re.search(r"[;\t]|,(?!\d)", re.sub('"[^"]*"', "", text)):  # One column.
        fitting = [rows] if (rows := _split(text, ";")) is not None else []
    if len(fitting) != 1:
        why = "has a quote that is not closed" if tables and not fitting else "does not show what separates its columns"
        raise BadFile(f"{why}. If it is a CSV file, give its `delimiter`.")
    return fitting[0]


def _split(text: str, delimiter: str) -> list[list[str]] | None:
    try:
        return [*csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)]
    except csv.Error:
        return None
