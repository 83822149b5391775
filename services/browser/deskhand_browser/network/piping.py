"""Copies bytes between connections."""

import asyncio

from deskhand_service.background import first_of
from deskhand_service.outbound import Streams


async def pipe_one_way(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(256 * 1024):
        writer.write(data)
        await writer.drain()


async def pipe_both_ways(one: Streams, other: Streams) -> None:
    """Until either side closes."""
    await first_of(pipe_one_way(one[0], other[1]), pipe_one_way(other[0], one[1]))
