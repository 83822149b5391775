"""Puts services on the network, and takes them off cleanly."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from deskhand_cli.failure import Failure
from deskhand_cli.launcher.wiring import SERVICES, running
from deskhand_service.app import INTERNAL, is_under
from deskhand_service.clock import Clock
from deskhand_service.database import DatabaseUnusable
from deskhand_service.errors import problem
from deskhand_service.settings import Settings


def listen(host: str, port: int) -> socket.socket:
    """Comes before all else, so that a second Deskhand started by mistake touches no data."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Failure(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None
    # Accepted connections inherit this. Without it, each reply on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def up(settings: Settings, clock: Clock, public: socket.socket) -> AsyncIterator[None]:
    async with _services(SERVICES, settings, clock) as apps, serving(_public(apps["runner"]), public):
        yield


@asynccontextmanager
async def one_service(
    name: str, settings: Settings, clock: Clock, public: socket.socket, internal: socket.socket
) -> AsyncIterator[None]:
    async with (
        _services((name,), settings, clock) as apps,
        serving(apps[name], internal),
        serving(_public(apps[name]), public),
    ):
        yield


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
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


@asynccontextmanager
async def _services(names: tuple[str, ...], settings: Settings, clock: Clock) -> AsyncIterator[dict[str, ASGIApp]]:
    try:
        async with running(names, settings, clock) as apps:
            yield dict(apps)
    except DatabaseUnusable as error:
        raise Failure(f"The database {error}") from None


def _public(app: ASGIApp) -> ASGIApp:
    async def public(scope: Scope, receive: Receive, send: Send) -> None:
        await (problem(404, "Not Found") if is_under(scope["path"], INTERNAL) else app)(scope, receive, send)

    return public
