"""Undoes the Content-Encodings that Chromium asks for, in bounded memory."""

import mmap
import zlib
from contextlib import suppress

# With the package `brotli` installed, httpx would accept that coding everywhere, and unpack it with no bound.
import cramjam

# Servers mean either of two formats by "deflate".
_ZLIB_FORMATS = {"gzip": [31], "x-gzip": [31], "deflate": [15, -15]}


class Undecodable(Exception):
    pass


def decompress(data: bytes, coding: str, most: int) -> bytes:
    """The first `most` bytes. Like Chromium, it leaves the data as it is if the coding is unknown."""
    if data and coding in _ZLIB_FORMATS:
        for window_bits in _ZLIB_FORMATS[coding]:
            with suppress(zlib.error):
                return zlib.decompressobj(window_bits).decompress(data, most)
        raise Undecodable
    if data and coding in ("br", "zstd"):
        decompress_into = cramjam.brotli.decompress_into if coding == "br" else cramjam.zstd.decompress_into
        with mmap.mmap(-1, most) as buffer:  # It takes memory only as it is filled.
            try:
                return buffer[: decompress_into(data, buffer)]
            except cramjam.DecompressionError as error:
                if "whole buffer" in str(error):  # It has no other way to say that the buffer is full.
                    return buffer[:]
                raise Undecodable from None
    return data
