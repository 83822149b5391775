"""Sends a request on a page's behalf, once.

Chromium resends a POST by itself when a reused connection closes with no reply, and nothing on
its side can see that. So a write that may leave is sent from here, and the page is given the answer.
"""

import asyncio
from collections.abc import Mapping
from contextlib import ExitStack
from urllib.parse import urlsplit

from deskhand_browser.network.answers import HEAD_BYTES, Answer, BadAnswer, read_answer, read_head
from deskhand_browser.network.proxy import NOT_SENT_HEADER, Proxy
from deskhand_browser.network.request_headers import is_trustworthy
from deskhand_browser.network.site_tls import describe_failure, through_own_proxy
from deskhand_contracts.requests import WebRequest
from deskhand_dhp.policy import origin_of
from deskhand_service.outbound import Streams, host_and_port, place_of

REPLY_SECONDS = 120

_PROXY_REFUSED = "the site could not be reached"
_OF_THE_TRANSFER = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding")


class NotSent(Exception):
    """No byte of the request reached the site."""


class NoReply(Exception):
    """The request may have arrived."""


async def deliver(proxy: Proxy, request: WebRequest, headers: Mapping[str, bytes]) -> Answer:
    """The address must be encoded as a browser encodes it. It is sent as it is."""
    with ExitStack() as cleanup:
        reader, writer = await _connect(proxy, request.url, cleanup)
        writer.write(_head(request, headers) + request.body)
        try:
            async with asyncio.timeout(REPLY_SECONDS):
                answer = await read_answer(reader, request.method)
        except TimeoutError:
            raise NoReply(f"no whole answer came within {REPLY_SECONDS} s") from None
        except BadAnswer as error:
            raise NoReply(str(error)) from None
        except OSError as error:
            raise NoReply(f"the connection was lost: {str(error) or type(error).__name__}") from None
    if NOT_SENT_HEADER in answer.headers:
        raise NotSent(proxy.obstacle_to(request.url) or _PROXY_REFUSED)
    return answer


async def _connect(proxy: Proxy, url: str, cleanup: ExitStack) -> Streams:
    try:
        async with asyncio.timeout(REPLY_SECONDS):
            reader, writer = await asyncio.open_connection("127.0.0.1", proxy.port, limit=HEAD_BYTES)
            cleanup.callback(lambda: writer.transport.abort())
            if urlsplit(url).scheme == "https":
                place = place_of(url)
                writer.write(f"CONNECT {host_and_port(place)} HTTP/1.1\r\n\r\n".encode())
                if (await read_head(reader))[0].split()[1] != "200":
                    raise NotSent(proxy.obstacle_to(url) or _PROXY_REFUSED)
                await writer.start_tls(through_own_proxy(proxy.outbound.settings.ca_file), server_hostname=place[0])
            return reader, writer
    except (OSError, EOFError, ValueError) as error:
        raise NotSent(proxy.obstacle_to(url) or f"{origin_of(url)} {describe_failure(error)}.") from None


def _head(request: WebRequest, given: Mapping[str, bytes]) -> bytes:
    address = urlsplit(request.url)
    host = address.netloc.rpartition("@")[2]
    path = request.url.partition("#")[0][len(f"{address.scheme}://{address.netloc}") :]
    # Plain HTTP is read by the proxy, which needs the whole address.
    target = path if address.scheme == "https" else f"http://{host}{path}"
    headers = {"Host": host.encode(), "Connection": b"keep-alive"}
    if request.body or request.method in ("POST", "PUT"):
        headers["Content-Length"] = b"%d" % len(request.body)
    headers |= {name: value for name, value in given.items() if name.lower() not in _OF_THE_TRANSFER}
    headers["Accept-Encoding"] = b"gzip, deflate, br, zstd" if is_trustworthy(request.url) else b"gzip, deflate"
    lines = [f"{request.method} {target} HTTP/1.1".encode(), *(b"%s: %s" % (n.encode(), v) for n, v in headers.items())]
    return b"\r\n".join([*lines, b"", b""])
