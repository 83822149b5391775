"""Hands each service its settings, clock and clients."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module

import httpx
from starlette.applications import Starlette
from starlette.types import ASGIApp, Receive, Scope, Send

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.client import Client
from deskhand_contracts.registry import RegistryClient
from deskhand_contracts.scheduler import RunnerClient, SchedulerClient
from deskhand_service.clock import Clock
from deskhand_service.round_robin import RoundRobinTransport
from deskhand_service.settings import Settings

# In the order in which they start. They stop in reverse, so each outlives those that call it for a run.
SERVICES = ("registry", "browser", "runner", "scheduler")

_CALLS: dict[str, dict[str, type[Client]]] = {
    "registry": {},
    "browser": {},
    "runner": {"browser": BrowserClient, "scheduler": SchedulerClient, "registry": RegistryClient},
    "scheduler": {"runner": RunnerClient},
}


@asynccontextmanager
async def running(names: tuple[str, ...], settings: Settings, clock: Clock) -> AsyncIterator[dict[str, Starlette]]:
    """Runs these services here. They call each other in memory, and the rest over the network."""
    apps: dict[str, Starlette] = {}

    def transport(name: str) -> httpx.AsyncBaseTransport:
        return httpx.ASGITransport(_later(lambda: apps[name])) if name in names else RoundRobinTransport()

    async with AsyncExitStack() as stack:
        for name in names:
            clients = {
                callee: await stack.enter_async_context(
                    client(getattr(settings, f"{callee}_url"), settings.key("service_key"), transport(callee))
                )
                for callee, client in _CALLS[name].items()
            }
            # Imported by name, so that a process loads only the libraries of the services that it runs.
            apps[name] = import_module(f"deskhand_{name}.app").create_app(settings, clock, **clients)
        for app in apps.values():
            await stack.enter_async_context(app.router.lifespan_context(app))
        yield apps


def _later(find: Callable[[], ASGIApp]) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await find()(scope, receive, send)

    return app
