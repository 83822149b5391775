"""The browser service alone, called over HTTP as the runner calls it."""

import json
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import count

from benchmarks.rig import deskhand
from deskhand_dhp.policy import origin_of
from tests.support.processes import free_port


@contextmanager
def browser_at(folder, url, login):
    """Yields a function that carries out one command, in a session that has opened the address."""
    port, ids = free_port(), count()

    def send(method, path, body):
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request(method, f"/internal{path}", json.dumps(body).encode(), {"Authorization": "Bearer key"})
            return json.load(connection.getresponse())

    def do(name, **arguments):
        call = {"id": f"c{next(ids)}", "profile": "login", "destinations": {"named": [origin_of(url)]}}
        reply = send("POST", "/sessions/run/calls", call | {"command": {"do": name, **arguments}})
        assert reply.get("ok"), reply
        return reply["value"]

    with deskhand(folder, "serve", "browser", "--internal-port", port, service_key="key"):
        send("PUT", "/profiles/login", login)
        do("navigate", url=url)
        yield do
