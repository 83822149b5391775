import pytest

from tests.support.visitor import Visitors, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, server):
    """Opens the console in a browser of its own, signed in, and returns the page."""
    visitors = Visitors(browser, server)
    yield visitors.enter
    visitors.leave()
    assert visitors.faults == []


@pytest.fixture
def page(visit):
    return visit()
