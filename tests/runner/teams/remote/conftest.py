from contextlib import closing

import pytest

from tests.support.peer_server import PeerServer, TcpProxy
from tests.support.scripted_team import Team


@pytest.fixture(scope="module")
def peer_process(tmp_path_factory):
    with closing(PeerServer(tmp_path_factory.mktemp("peer"))) as peer_server:
        yield peer_server


@pytest.fixture
def peer_server(peer_process, server, model):
    yield peer_process.ready().use(model)
    for team in peer_process.get("/teams")["items"]:
        peer_process.send("DELETE", f"/teams/{team['id']}")
    for it in peer_process.get("/digital-humans")["items"]:
        peer_process.send("DELETE", f"/digital-humans/{it['id']}")


@pytest.fixture
def tcp_proxy(server):
    with closing(TcpProxy(server.url)) as tcp_proxy:
        yield tcp_proxy


@pytest.fixture
def team(server):
    return Team(server, "Clerk")


@pytest.fixture
def lead(scripted_team):
    return scripted_team["Research Lead"]
