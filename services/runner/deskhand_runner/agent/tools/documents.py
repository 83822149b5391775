"""`Read` and `Write`, for text and for office files."""

import asyncio
import base64
from pathlib import PurePosixPath
from typing import Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from deskhand_contracts.common import well_formed
from deskhand_contracts.events import Call, Event, Returned
from deskhand_runner.platform.documents import process
from deskhand_runner.platform.documents.kinds import SUFFIXES
from deskhand_runner.platform.documents.orders import BadFile, Cell, Contents, Reading, Writing
from deskhand_runner.platform.documents.text import decoded
from deskhand_runner.platform.tools import ToolError, returned
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_service.access import hashed

MAX_ROWS = 50_000
LINES_AT_ONCE = 2_000
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")


class Read(BaseModel, coerce_numbers_to_str=True):
    """Read a file of the workspace, with line numbers: text, CSV, xlsx, xls, docx, pptx, PDF or a picture."""

    file_path: str
    offset: int = Field(1, ge=0, description="First line")
    limit: int | None = Field(None, ge=1)
    sheet: str | None = None
    page: int | None = Field(None, ge=1)
    encoding: str | None = None
    rows: bool = Field(False, description="Give a spreadsheet as objects")
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    heading_row: int | None = Field(None, ge=1)


class Write(BaseModel):
    """Write a file in the workspace, replacing any that is there. xlsx and docx are made from Markdown, or rows."""

    file_path: str
    content: str | None = None
    rows: list[dict[str, Cell]] | list[list[Cell]] | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.content is None and self.rows is None) or (self.content and self.rows):
            raise ValueError("give either `content` or `rows`")
        return self


async def read(files: WorkspaceFiles, call: Call, args: Read) -> list[Event]:
    name, suffix = args.file_path, suffix_of(args.file_path)
    data = await asyncio.to_thread(files.read, name)
    if suffix in PICTURE_SUFFIXES:
        return [Returned(call_id=call.id, value=f"A picture of {len(data)} bytes.", image=name)]
    start, limit = max(args.offset, 1), min(args.limit or (MAX_ROWS if args.rows else LINES_AT_ONCE), MAX_ROWS)
    if args.rows or process.is_a_document(suffix, data):
        wanted = Reading(
            suffix, args.encoding, args.delimiter, args.sheet, args.page, args.rows, start - 1, limit, args.heading_row
        )
        contents = await process.read(name, data, wanted)
    else:
        lines = text_in(name, data, args.encoding).splitlines()
        contents = Contents(lines=lines[start - 1 : start - 1 + limit], total=len(lines))
    has_more = start - 1 + limit < contents.total
    if args.rows and has_more and (args.limit or 0) != limit:  # A list of work must never end early unnoticed.
        raise ToolError(f"{name} has {contents.total:,} rows. Read at most {MAX_ROWS:,} at once, with `limit`.")
    shown = [f"{n}\t{line}" for n, line in enumerate(contents.lines, start)]
    shown += [f"[The file has {contents.total} lines.]"] if has_more or not shown else []
    value: JsonValue = well_formed(contents.rows if args.rows else "\n".join(shown))
    return [Returned(call_id=call.id, value=value, notes=contents.notes, image=await kept_picture(files, contents))]


async def write(files: WorkspaceFiles, call: Call, args: Write) -> list[Event]:
    name, suffix = args.file_path, suffix_of(args.file_path)
    if suffix in (".xlsx", ".docx") or (suffix == ".csv" and args.rows is not None):
        data = await process.write(name, Writing(suffix, args.content or "", _as_lists(args.rows)))
    elif suffix in SUFFIXES or args.rows is not None:
        raise ToolError(f"{name} cannot be made{' of rows' if args.rows else ''}. Write an xlsx, a docx or a CSV file.")
    else:
        data = (args.content or "").encode()
    return returned(call, f"Wrote {await asyncio.to_thread(files.write, name, data)}.")


def suffix_of(name: str) -> str:
    return PurePosixPath(name.strip()).suffix.lower()


def text_in(name: str, data: bytes, encoding: str | None) -> str:
    try:
        return decoded(data, encoding)
    except BadFile as fault:
        raise ToolError(f"{name} {fault}") from None


async def kept_picture(files: WorkspaceFiles, contents: Contents) -> str | None:
    if contents.picture is None:
        return None
    name = f"screenshots/page-{hashed(contents.picture)[:16]}.jpg"
    return await asyncio.to_thread(files.write, name, base64.b64decode(contents.picture))


def _as_lists(rows: list[dict[str, Cell]] | list[list[Cell]] | None) -> list[list[Cell]] | None:
    """Objects get a first row of their keys."""
    keys = [*dict.fromkeys(key for row in rows or [] if isinstance(row, dict) for key in row)]
    lists = [[row.get(key) for key in keys] if isinstance(row, dict) else row for row in rows or []]
    return None if rows is None else [[*keys], *lists] if keys else lists
