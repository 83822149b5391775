"""One service on a thread of this process, called as the other services call it."""

from contextlib import closing, contextmanager

import httpx

from deskhand_cli.launcher.network import address_of, listen
from deskhand_cli.launcher.server import one_service
from deskhand_service.settings import Settings
from tests.support.waiting import FakeClock, InBackground


@contextmanager
def standalone_service(name, clock=None, **settings):
    """Yields a client of its internal API."""
    public, internal = listen("127.0.0.1", 0), listen("127.0.0.1", 0)
    settings, url = Settings(service_key="key", **settings), f"{address_of(internal)}/internal"
    with (
        closing(InBackground(lambda: one_service(name, settings, clock or FakeClock(), public, internal))),
        httpx.Client(base_url=url, headers={"Authorization": "Bearer key"}, timeout=60) as client,
    ):
        yield client
