"""The HTTP client that the providers' libraries are given."""

from collections.abc import AsyncIterator

import httpx2

from deskhand_service.outbound import place_of, proxy_for, trusted
from deskhand_service.settings import Settings

REQUEST_SECONDS = 300
MAX_REPLY_BYTES = 32 * 1024 * 1024


class EndlessReply(Exception):
    pass


def http_client(url: str, settings: Settings) -> httpx2.AsyncClient:
    """The owner chose this address, so the destination rules do not apply. The company's proxy and authority do."""
    return httpx2.AsyncClient(
        proxy=proxy_for(place_of(url)[0], settings),
        verify=trusted(settings.ca_file),
        timeout=REQUEST_SECONDS,
        event_hooks={"response": [_bound]},
    )


async def _bound(response: httpx2.Response) -> None:
    if isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    """The libraries keep all that a server sends, and a broken one may never stop."""

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise EndlessReply(f"it is larger than {MAX_REPLY_BYTES >> 20} MB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
