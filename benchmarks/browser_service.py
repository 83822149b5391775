"""The browser service alone, called over HTTP as the runner calls it."""

from contextlib import contextmanager
from itertools import count

import httpx

from benchmarks.rig import deskhand
from deskhand_dhp.policy import origin_of
from tests.support.processes import free_port


@contextmanager
def browser_at(folder, url, login):
    """Yields a function that carries out one command, in a session that has opened the address."""
    port, ids = free_port(), count()
    with (
        deskhand(folder, "serve", "browser", "--internal-port", port, service_key="key"),
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}/internal",
            headers={"Authorization": "Bearer key"},
            timeout=90,
            trust_env=False,
        ) as http,
    ):

        def do(name, **arguments):
            call = {"id": f"c{next(ids)}", "profile": "login", "destinations": {"named": [origin_of(url)]}}
            reply = http.post("/sessions/run/calls", json=call | {"command": {"do": name, **arguments}}).json()
            assert reply.get("ok"), reply
            return reply["value"]

        http.put("/profiles/login", json=login).raise_for_status()
        do("navigate", url=url)
        yield do
