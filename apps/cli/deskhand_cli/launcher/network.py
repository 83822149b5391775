"""Puts an app on the network, and takes it off cleanly."""

import asyncio
import signal
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deskhand_cli.failure import Failure
from deskhand_service.background import first_of
from deskhand_service.errors import problem
from deskhand_service.reach import web_address
from deskhand_service.settings import Settings

MAX_SOCKET_MESSAGE_BYTES = 256 * 1024


def listen(host: str, port: int) -> socket.socket:
    """Comes before all else, so that a second Deskhand started by mistake touches no data."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Failure(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None
    # Accepted connections inherit this. Without it, each reply on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, *, tls: bool = False) -> str:
    host, port = listener.getsockname()[:2]
    return web_address({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port, tls=tls)


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket, outward: Settings | None = None) -> AsyncIterator[None]:
    """A port for users is given the settings, for its certificate and for the proxies that it believes."""
    stopping = asyncio.Event()
    options: dict[str, Any] = {"proxy_headers": False}
    if outward:
        options = {"forwarded_allow_ips": outward.trusted_proxies}
        options |= {"ssl_certfile": outward.tls_cert, "ssl_keyfile": outward.tls_key} if outward.tls_cert else {}
    config = uvicorn.Config(
        _until(stopping, app),
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=5,
        ws_max_size=MAX_SOCKET_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        **options,
    )
    try:
        config.load()
    except ssl.SSLError:
        raise Failure(
            "DESKHAND_TLS_CERT and DESKHAND_TLS_KEY must be a certificate and its key, in PEM form."
        ) from None
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        asyncio.get_running_loop().call_later(1, stopping.set)
        await task


def stop_signal() -> asyncio.Event:
    """Set at Ctrl-C or SIGTERM. A second one ends the process at once."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop.set)

    signal.signal(signal.SIGINT, handle)
    signal.signal(signal.SIGTERM, handle)
    return stop


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """A process has several servers, so signals are left to `stop_signal`."""
        yield


def _until(stopping: asyncio.Event, app: ASGIApp) -> ASGIApp:
    """A held reply, such as one to `?wait` or a stream of updates, does not keep the server from stopping."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        if await first_of(app(scope, receive, send_and_note), stopping.wait()) == 1 and scope["type"] == "http":
            if has_begun:
                await send({"type": "http.response.body"})
            else:
                await problem(503, "Deskhand is stopping. Runs go on when it starts again.")(scope, receive, send)

    return serve
