from contextlib import closing

import pytest

from tests.support.desk import Desk
from tests.support.site import Site


@pytest.fixture
def desk(site):
    return Desk(site)


@pytest.fixture
def elsewhere():
    """A second site, which nothing names."""
    with closing(Site()) as site:
        yield site


@pytest.fixture
def hire(server):
    def hire(files, mode="act", **change):
        digital_human = server.install(files)
        digital_human.change(mode=mode, **change)
        return digital_human

    return hire


@pytest.fixture
def reads_back(server):
    """Lets the pauses pass between the tries of a read-back that does not confirm."""

    def reads_back(run):
        for seconds in (0.5, 1.5, 3):
            server.clock.pass_sleep_of(seconds)
        return server.outcome(run)

    return reads_back
