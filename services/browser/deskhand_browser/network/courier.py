"""Sends a request on a page's behalf, once.

Chromium resends a POST by itself when a reused connection closes with no reply, and nothing on
its side can see that. So a write that may leave is sent from here, and the page is given the answer.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import httpx

from deskhand_browser.network.proxy import NOT_SENT_HEADER, Proxy
from deskhand_contracts.commands import MAX_FILE_BYTES
from deskhand_contracts.requests import WebRequest
from deskhand_service.outbound import trusted
from deskhand_service.web import read_at_most

REPLY_SECONDS = 120

_OF_THE_TRANSFER = ("accept-encoding", "content-encoding", "content-length", "transfer-encoding", "connection")


class NotSent(Exception):
    """No byte of the request reached the site."""


class NoReply(Exception):
    """The request may have arrived."""


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx.Headers
    body: bytes


async def deliver(proxy: Proxy, request: WebRequest, headers: Mapping[str, str]) -> Answer:
    transport = httpx.AsyncHTTPTransport(
        proxy=f"http://127.0.0.1:{proxy.port}",
        # With a company's authority, it is the proxy that checks the certificate.
        verify=False if proxy.outbound.settings.ca_file else trusted(None),
    )
    sent = {name: value.encode() for name, value in headers.items() if name.lower() not in _OF_THE_TRANSFER}
    try:
        async with (
            httpx.AsyncClient(
                transport=transport, timeout=REPLY_SECONDS, headers={"Accept-Encoding": "gzip"}
            ) as client,
            client.stream(request.method, request.url, content=request.body, headers=sent) as response,  # type: ignore[arg-type]
        ):
            if NOT_SENT_HEADER in response.headers:
                raise NotSent
            if (body := await read_at_most(response, MAX_FILE_BYTES)) is None:
                raise NoReply(f"the answer is larger than {MAX_FILE_BYTES >> 20} MB")
    except (httpx.ProxyError, httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
        raise NotSent(str(error)) from None
    except httpx.HTTPError:
        raise NoReply("the connection was lost before an answer came") from None
    kept = [(name, value) for name, value in response.headers.raw if name.decode().lower() not in _OF_THE_TRANSFER]
    return Answer(response.status_code, httpx.Headers(kept), body)
