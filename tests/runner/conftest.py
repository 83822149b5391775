from contextlib import closing

import pytest

from tests.support.approval_site import FakeApprovalSite
from tests.support.site import Site


@pytest.fixture
def approval_site(site):
    return FakeApprovalSite(site)


@pytest.fixture
def other_site():
    """A second site, which nothing names."""
    with closing(Site()) as site:
        yield site


@pytest.fixture
def install(server):
    def install(files, mode="act", **change):
        digital_human = server.install(files)
        digital_human.change(mode=mode, **change)
        return digital_human

    return install


@pytest.fixture
def outcome_after_read_back(server):
    """Lets the pauses pass between the tries of a read-back that does not confirm."""

    def outcome_after_read_back(run):
        for seconds in (0.5, 1.5, 3):
            server.clock.pass_sleep_of(seconds)
        return server.outcome(run)

    return outcome_after_read_back
