"""Runs services, with the console beside the runner."""

import socket
import sqlite3
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from pathlib import Path

import httpx
from starlette.types import ASGIApp

from deskhand_cli.demo.practice import practice
from deskhand_cli.failure import Failure
from deskhand_cli.launcher.front import front, public
from deskhand_cli.launcher.network import serving
from deskhand_cli.launcher.watchdog import killed_if_it_hangs
from deskhand_cli.launcher.wiring import SERVICES, running
from deskhand_contracts.api import Deskhand
from deskhand_service.clock import Clock
from deskhand_service.database import DatabaseUnusable
from deskhand_service.encryption import WrongKey
from deskhand_service.reach import address_for_others
from deskhand_service.settings import Settings

USUAL_LIVE_URL = "http://127.0.0.1:8471"
USUAL_HOOKS_URL = "http://127.0.0.1:8472"


@asynccontextmanager
async def up(settings: Settings, clock: Clock, listener: socket.socket) -> AsyncIterator[Deskhand]:
    """Yields the API, as the owner."""
    settings.bind_to(*listener.getsockname()[:2])
    with alone_in(settings.folder()):
        async with (
            _services(SERVICES, settings, clock) as apps,
            _console(settings, clock, apps["runner"]) as console,
            serving(front(settings, apps, console), listener, settings),
        ):
            yield Deskhand("http://api", settings.key("token"), httpx.ASGITransport(apps["runner"]))


@asynccontextmanager
async def one_service(
    name: str, settings: Settings, clock: Clock, listener: socket.socket, internal: socket.socket
) -> AsyncIterator[None]:
    settings.bind_to(*listener.getsockname()[:2])
    settings.listening_on.add(internal.getsockname()[1])
    settings.replica_url = settings.replica_url or address_for_others(*internal.getsockname()[:2])
    settings.live_url = settings.live_url or settings.public_url or USUAL_LIVE_URL
    settings.hooks_url = settings.hooks_url or settings.public_url or USUAL_HOOKS_URL
    async with AsyncExitStack() as stack:
        apps = await stack.enter_async_context(_services((name,), settings, clock))
        others = apps[name]
        if name == "runner":
            others = await stack.enter_async_context(_console(settings, clock, apps[name]))
        await stack.enter_async_context(serving(apps[name], internal))
        await stack.enter_async_context(serving(front(settings, apps, others), listener, settings))
        if settings.may_have_replicas and sys.platform == "linux":
            await stack.enter_async_context(killed_if_it_hangs())
        yield


@asynccontextmanager
async def _console(settings: Settings, clock: Clock, runner: ASGIApp) -> AsyncIterator[ASGIApp]:
    from deskhand_console.app import create_app  # Only the runner's process needs its libraries.

    async with practice(settings, clock) as office:
        yield create_app(public(runner), clock, office.install_sample, settings.live_url)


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
def alone_in(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with its process however that ends."""
    with closing(sqlite3.connect(folder / "lock", timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise Failure(f"Another Deskhand is running on {folder}. Stop it, or give this one --data.") from None
        yield
