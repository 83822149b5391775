import pytest

from tests.support.console import ConsoleBrowsers, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, server):
    """Opens the console in a browser of its own, signed in, and returns the page."""
    console_browsers = ConsoleBrowsers(browser, server)
    yield console_browsers.enter
    console_browsers.leave()
    assert console_browsers.faults == []


@pytest.fixture
def page(visit):
    return visit()
