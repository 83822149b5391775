import socket
from contextlib import ExitStack, closing

import pytest

from tests.support.browsers import DirectBrowser, relayed_browser
from tests.support.site import Site
from tests.support.tls import Authority

HOSTS = ("oa.office.test", "api.office.test", "partner.test")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls") / "company", names=HOSTS)


@pytest.fixture(scope="module")
def direct():
    with closing(DirectBrowser()) as browser:
        yield browser


@pytest.fixture(scope="module")
def relayed(tmp_path_factory, authority):
    with relayed_browser(tmp_path_factory.mktemp("data"), ca_file=authority.file) as browser:
        yield browser


@pytest.fixture
def open_site(relayed, authority, monkeypatch):
    """Starts a site that both browsers can reach, also under each name in HOSTS."""
    look_up = socket.getaddrinfo
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *rest, **more: look_up("127.0.0.1" if host in HOSTS else host, *rest, **more),
    )
    relayed.origins.clear()
    with ExitStack() as sites:

        def open_site(scheme):
            site = sites.enter_context(closing(Site(authority.server_context() if scheme == "https" else None)))
            relayed.origins += [f"{scheme}://{host}:{site.port}" for host in (*HOSTS, "127.0.0.1", "localhost")]
            return site

        yield open_site
