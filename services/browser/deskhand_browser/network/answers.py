"""Reads a site's HTTP/1 answer, and forgives what Chromium forgives.

The parsers of httpx and of the standard library refuse or misread answers that browsers take, and a write whose
answer cannot be read is in doubt.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass

import httpx

from deskhand_browser.network.decompression import Undecodable, decompress
from deskhand_contracts.commands import MAX_FILE_BYTES

HEAD_BYTES = 256 * 1024
"""The longest status line and headers that Chromium takes."""

_STATUS_LINE = re.compile(r".{0,4}?HTTP(?:/(?P<version>\d\.\d))?\S*\s*(?P<status>\d{3})?\s*(?P<phrase>.*)", re.I)
_HEADER_LINE = re.compile(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.ASCII)
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(;.*)?\r?\n")
_OF_THE_TRANSFER = (b"content-encoding", b"content-length", b"transfer-encoding", b"connection")


class BadAnswer(Exception):
    """Its text says what was wrong."""


@dataclass(frozen=True)
class Answer:
    status: int
    phrase: str
    headers: httpx.Headers
    body: bytes


async def read_answer(reader: asyncio.StreamReader, method: str) -> Answer:
    try:
        first, *lines = await read_final_head(reader)
    except asyncio.IncompleteReadError as error:
        when = "in the middle of the answer's headers" if error.partial else "before an answer came"
        raise BadAnswer(f"the connection was lost {when}") from None
    except ValueError:
        raise BadAnswer(f"the answer's headers are larger than {HEAD_BYTES >> 10} KB") from None
    if not (line := _STATUS_LINE.match(first)):
        raise BadAnswer("the answer is not HTTP")
    status, headers = int(line["status"] or 200), _headers(lines)
    body = b""
    if method != "HEAD" and status not in (204, 205, 304):
        try:
            body = await _read_body(reader, headers, may_be_chunked=(line["version"] or "1.0") >= "1.1")
        except BadAnswer as error:
            raise BadAnswer(f"the site answered HTTP {status}, but {error}") from None
    kept = [(name, value) for name, value in headers.raw if name.lower() not in _OF_THE_TRANSFER]
    return Answer(status, line["phrase"].strip() if line["status"] else "OK", httpx.Headers(kept), body)


async def read_final_head(reader: asyncio.StreamReader) -> list[str]:
    """Passes over interim answers, such as 103 Early Hints."""
    while True:
        head = await read_head(reader)
        line = _STATUS_LINE.match(head[0])
        if not (line and (line["status"] or "").startswith("1")):
            return head


async def read_head(reader: asyncio.StreamReader) -> list[str]:
    """The lines before the empty one. Raises IncompleteReadError, or ValueError if they are too long."""
    head = bytearray()
    while not (head.endswith((b"\n\n", b"\n\r\n")) and head.strip()):
        head += (line := await reader.readline())
        if len(head) > HEAD_BYTES:
            raise ValueError("the headers are too long")
        if not line.endswith(b"\n"):
            raise asyncio.IncompleteReadError(bytes(head), None)
    return lines_of(bytes(head))


def lines_of(head: bytes) -> list[str]:
    return re.split(r"[\r\n]+", head.strip().decode("latin-1"))


def _headers(lines: list[str]) -> httpx.Headers:
    """A line that begins with a space continues the one before it. One that is no header is dropped."""
    unfolded = re.sub(r"\n[ \t]+", " ", "\n".join(lines)).split("\n")
    found = filter(None, map(_HEADER_LINE.fullmatch, unfolded))
    return httpx.Headers([(it[1].encode(), it[2].strip(" \t").encode("latin-1")) for it in found])


async def _read_body(reader: asyncio.StreamReader, headers: httpx.Headers, *, may_be_chunked: bool) -> bytes:
    def values(name: str) -> list[str]:
        return [value.lower() for value in headers.get_list(name, split_commas=True)]

    if may_be_chunked and "chunked" in values("transfer-encoding"):
        pieces = _chunks(reader)
    elif len(lengths := set(values("content-length"))) > 1:
        raise BadAnswer("it gave several lengths")
    else:
        length = next(iter(lengths), "")
        pieces = _pieces(reader, int(length) if re.fullmatch(r"[0-9]{1,18}", length) else None)
    body = bytearray()
    async for piece in pieces:
        body += piece
        _check_size(body)
    decoded = bytes(body)
    try:
        for coding in reversed(values("content-encoding")):
            _check_size(decoded := await asyncio.to_thread(decompress, decoded, coding, MAX_FILE_BYTES + 1))
    except Undecodable:
        raise BadAnswer(f"its body is not valid {coding}") from None
    return decoded


def _check_size(body: bytes | bytearray) -> None:
    if len(body) > MAX_FILE_BYTES:
        raise BadAnswer(f"its body is larger than {MAX_FILE_BYTES >> 20} MB")


async def _pieces(reader: asyncio.StreamReader, length: int | None) -> AsyncIterator[bytes]:
    """With no length, until the connection closes."""
    while length != 0 and (piece := await reader.read(min(length or HEAD_BYTES, HEAD_BYTES))):
        yield piece
        length = length and length - len(piece)
    if length:
        raise BadAnswer("its body was cut short")


async def _chunks(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while size := await _chunk_size(reader):
        async for piece in _pieces(reader, size):
            yield piece
        if (await _chunk_line(reader)).strip():
            raise BadAnswer("a chunk is longer than it says")


async def _chunk_size(reader: asyncio.StreamReader) -> int:
    if not (size := _CHUNK_SIZE.fullmatch(await _chunk_line(reader))):
        raise BadAnswer("a chunk has no size")
    return int(size[1], 16)


async def _chunk_line(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.readuntil(b"\n")
    except asyncio.IncompleteReadError:
        raise BadAnswer("its body was cut short") from None
    except asyncio.LimitOverrunError:
        raise BadAnswer("a chunk has no size") from None


def asks_for_http_basic(status: int, headers: Mapping[str, str]) -> bool:
    return status == 401 and bool(re.search(r"(?im)(^|,\s*)basic\b", headers.get("www-authenticate", "")))
