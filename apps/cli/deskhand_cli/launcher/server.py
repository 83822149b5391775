"""Puts services on the network, and takes them off cleanly."""

import asyncio
import signal
import socket
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from deskhand_cli.failure import Failure
from deskhand_cli.launcher.wiring import SERVICES, running
from deskhand_service.app import INTERNAL, is_under
from deskhand_service.background import first_of
from deskhand_service.clock import Clock
from deskhand_service.database import DatabaseUnusable
from deskhand_service.encryption import WrongKey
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
    settings.listening_on.add(public.getsockname()[1])
    with _alone_in(settings.folder()):
        async with _services(SERVICES, settings, clock) as apps, serving(_public(apps["runner"]), public):
            yield


@asynccontextmanager
async def one_service(
    name: str, settings: Settings, clock: Clock, public: socket.socket, internal: socket.socket
) -> AsyncIterator[None]:
    settings.listening_on.update(listener.getsockname()[1] for listener in (public, internal))
    async with (
        _services((name,), settings, clock) as apps,
        serving(apps[name], internal),
        serving(_public(apps[name]), public),
    ):
        yield


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    stopping = asyncio.Event()

    async def until_stopping(scope: Scope, receive: Receive, send: Send) -> None:
        """A held reply, such as one to `?wait`, does not keep the server from stopping."""
        if await first_of(app(scope, receive, send), stopping.wait()) == 1:
            with suppress(RuntimeError):  # Its reply had begun.
                await problem(503, "Deskhand is stopping. Runs go on when it starts again.")(scope, receive, send)

    config = uvicorn.Config(
        until_stopping,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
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


@asynccontextmanager
async def _services(names: tuple[str, ...], settings: Settings, clock: Clock) -> AsyncIterator[dict[str, ASGIApp]]:
    try:
        async with running(names, settings, clock) as apps:
            yield dict(apps)
    except WrongKey as error:
        raise Failure(str(error)) from None
    except DatabaseUnusable as error:
        raise Failure(f"The database {error}") from None


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with its process however that ends."""
    with closing(sqlite3.connect(folder / "lock", timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise Failure(f"Another Deskhand is running on {folder}. Stop it, or give this one --data.") from None
        yield


def _public(app: ASGIApp) -> ASGIApp:
    async def public(scope: Scope, receive: Receive, send: Send) -> None:
        await (problem(404, "Not Found") if is_under(scope["path"], INTERNAL) else app)(scope, receive, send)

    return public
