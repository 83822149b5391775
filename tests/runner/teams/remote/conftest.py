from contextlib import closing

import pytest

from tests.support.cast import Team
from tests.support.colleague import Colleague, Wire


@pytest.fixture(scope="module")
def other_computer(tmp_path_factory):
    with closing(Colleague(tmp_path_factory.mktemp("colleague"))) as colleague:
        yield colleague


@pytest.fixture
def colleague(other_computer, server, model):
    yield other_computer.ready().use(model)
    for team in other_computer.get("/teams")["items"]:
        other_computer.send("DELETE", f"/teams/{team['id']}")
    for it in other_computer.get("/digital-humans")["items"]:
        other_computer.send("DELETE", f"/digital-humans/{it['id']}")


@pytest.fixture
def wire(server):
    with closing(Wire(server.url)) as wire:
        yield wire


@pytest.fixture
def team(server):
    return Team(server, "Clerk")


@pytest.fixture
def lead(cast):
    return cast["Research Lead"]
