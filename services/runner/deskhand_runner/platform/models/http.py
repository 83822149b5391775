"""The HTTP client that the vendors' libraries are given. It deals with answers that those libraries do not expect."""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import httpx2

from deskhand_service.outbound import place_of, proxy_for, trusted
from deskhand_service.settings import Settings

REQUEST_SECONDS = 300
MAX_REPLY_BYTES = 32 * 1024 * 1024

_replayed: ContextVar[bytes | None] = ContextVar("replayed", default=None)
_expects_a_stream: ContextVar[bool] = ContextVar("expects_a_stream", default=False)


class EndlessReply(Exception):
    pass


class NotAStream(Exception):
    """A request for a stream was answered with one JSON document."""

    def __init__(self, body: bytes) -> None:
        super().__init__("it is no stream")
        self.body = body


class ErrorAsReply(Exception):
    """An error that came with HTTP 200, as OpenRouter and MiniMax send them."""

    def __init__(self, body: object) -> None:
        super().__init__("it is an error")
        self.body = body
        code = str(body.get("code") if isinstance(body, dict) else "")
        self.status_code = int(code) if code.isdecimal() and 400 <= int(code) < 600 else None


def http_client(url: str, settings: Settings) -> httpx2.AsyncClient:
    """The owner chose this address, so the destination rules do not apply. The company's proxy and authority do."""
    proxy = proxy_for(place_of(url)[0], settings)
    return _Client(proxy=proxy, verify=trusted(settings.ca_file), timeout=REQUEST_SECONDS)


def expecting_a_stream() -> AbstractContextManager[None]:
    """Has this task's requests raise `NotAStream` if they get none."""
    return _setting(_expects_a_stream, True)


def replaying(body: bytes) -> AbstractContextManager[None]:
    """Answers this task's requests with `body` and sends nothing, so a library can read a reply that we have."""
    return _setting(_replayed, body)


@contextmanager
def _setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


class _Client(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, *, stream: bool = False, **options: Any) -> httpx2.Response:
        if (body := _replayed.get()) is not None:
            return httpx2.Response(200, content=body, headers={"Content-Type": "application/json"}, request=request)
        sent = await super().send(request, stream=True, **options)
        try:
            content = _Content(sent)
            headers = [pair for pair in sent.headers.raw if pair[0].lower() != b"content-encoding"]
            response = httpx2.Response(sent.status_code, headers=headers, stream=content, request=request)
            # The content type is no guide: gateways get it wrong both ways.
            if sent.is_success and await content.starts_as_json():
                _raise_if_an_error(await response.aread())
                if _expects_a_stream.get():
                    raise NotAStream(response.content)
            if not stream:
                await response.aread()
        except BaseException:
            await sent.aclose()
            raise
        return response


class _Content(httpx2.AsyncByteStream):
    """A response's decoded body, with a bound: the libraries keep all of it, and a broken server may never stop."""

    def __init__(self, response: httpx2.Response) -> None:
        self._response = response
        self._chunks = self._bounded()
        self._start = b""

    async def starts_as_json(self) -> bool:
        async for chunk in self._chunks:
            if start := chunk.lstrip():
                self._start = start
                break
        return self._start.startswith(b"{")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self._start
        async for chunk in self._chunks:
            yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()

    async def _bounded(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._response.aiter_bytes():
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise EndlessReply(f"it is larger than {MAX_REPLY_BYTES >> 20} MB")
            yield chunk


def _raise_if_an_error(body: bytes) -> None:
    with suppress(ValueError):
        document = json.loads(body)
        error = document.get("error") or document.get("base_resp")
        if error and not document.get("choices") and not document.get("output"):
            raise ErrorAsReply(error)
