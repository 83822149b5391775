import socket
import threading
from contextlib import closing, suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

import pytest

from deskhand_contracts.browser import Destinations
from deskhand_service.outbound import Closed, check_address
from tests.support.office import cookie_state
from tests.support.packages import package
from tests.support.site import Reply, Site
from tests.support.tls import Authority

REACHES_OUT = """async () => {
  const to = '%s'
  const worker = new Worker(URL.createObjectURL(new Blob([`fetch('${to}/worker').finally(() => postMessage(1))`])))
  const loaded = (tag) => new Promise((onload) =>
    document.body.append(Object.assign(document.createElement(tag), { src: `${to}/${tag}`, onload, onerror: onload })))
  window.open(`${to}/popup`)
  await Promise.allSettled([
    fetch(`${to}/fetch`), fetch(`${to}/post`, { method: 'POST' }), fetch('/away'), loaded('img'), loaded('iframe'),
    new Promise((resolve) => { worker.onmessage = resolve }),
    new Promise((resolve) => { new WebSocket(`${to.replace('http', 'ws')}/socket`).onclose = resolve }),
  ])
}"""


@pytest.mark.parametrize("has_origins", [True, False])
def test_nothing_reaches_an_origin_that_is_not_allowed_until_the_owner_allows_it(
    drive, site, other_site, server, has_origins
):
    site.pages["/away"] = Reply("", 302, {"Location": f"{other_site.url}/redirected"})
    driver = drive(mode="act", policy={"origins": [site.url]} if has_origins else None)
    driver.digital_human.sign_in(cookie_state(id="1"))

    def tries_everything():
        driver.opens("<p>Page")
        driver.evaluates(REACHES_OUT % other_site.url)
        return [driver.does(tool, url=f"{site.url}/away") for tool in ("browser_download", "browser_navigate")]

    assert all(f"{other_site.url} is blocked" in result for result in tries_everything())
    assert other_site.requests == []
    run = server.get(f"/runs/{driver.run['id']}")
    assert other_site.url in run["blocked_origins"]
    assert f"{driver.digital_human.id} {other_site.url}`" in run["report"]

    assert server.cli("allow", "Helper", other_site.url).returncode == 0
    tries_everything()
    paths = {"/worker", "/popup", "/fetch", "/post", "/redirected", "/img", "/iframe", "/socket"}
    assert {request.path for request in other_site.requests} >= paths


def test_a_private_address_is_closed_under_any_name_unless_a_login_names_it(drive, server, site):
    driver = drive(server.install(package()))
    for host in ("127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"):
        assert "private address" in driver.does("browser_navigate", url=f"http://{host}:{site.port}/")
    driver.evaluates("1")
    driver.ends()
    assert site.requests == []

    driver.digital_human.sign_in(cookie_state(id="1"))
    driver = drive(driver.digital_human)
    assert '"status":200' in driver.does("browser_navigate", url=site.url)
    driver.is_asked("browser_navigate", url=f"http://localhost:{site.port}/")
    assert "private address" in driver.gets_answer("Yes")


def test_deskhands_own_port_is_closed_whoever_names_it(drive, server):
    by_name = server.url.replace("127.0.0.1", "localhost")
    driver = drive(allowed_origins=[server.url, by_name])
    for url in (server.url, by_name):
        assert "it is Deskhand itself" in driver.does("browser_navigate", url=f"{url}/healthz")
    assert driver.ends()["blocked_origins"] == []


@pytest.mark.parametrize(
    "address",
    [
        "10.1.2.3",
        "192.168.0.1",
        "100.64.0.1",
        "0.0.0.0",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_the_rule_for_addresses_that_are_not_public(address):
    """The rule alone: nothing connects."""
    with pytest.raises(Closed):
        check_address(("host", 80), ip_address(address), Destinations(named=["https://host"]))
    check_address(("host", 80), ip_address(address), Destinations(named=["http://host"]))


def test_the_rule_opens_public_addresses_and_leaves_link_local_ones_to_the_owner():
    check_address(("host", 80), ip_address("8.0.0.1"), Destinations())
    with pytest.raises(Closed):
        check_address(("host", 80), ip_address("169.254.7.7"), Destinations(named=["http://host"]))
    check_address(("host", 80), ip_address("169.254.7.7"), Destinations(named_by_owner=["http://host"]))


class CompanyProxy:
    """Forwards to loopback alone."""

    def __init__(self):
        self.heads = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://clerk:p%40ss@127.0.0.1:{self._listener.getsockname()[1]}"
        self.close = self._listener.close
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client):
        self.heads.append(head := client.recv(65536))
        method, target = head.decode(errors="replace").split(" ")[:2]
        port = urlsplit(f"//{target}" if method == "CONNECT" else target).port
        with client, socket.create_connection(("127.0.0.1", port)) as site:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n") if method == "CONNECT" else site.sendall(head)
            threading.Thread(target=self._copy, args=[site, client], daemon=True).start()
            self._copy(client, site)

    def _copy(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


def test_a_companys_proxy_and_authority_are_used_and_other_certificates_are_still_refused(
    server, drive, site, model, tmp_path
):
    company, stranger = Authority(tmp_path / "company"), Authority(tmp_path / "stranger")
    with (
        closing(CompanyProxy()) as proxy,
        closing(Site(company.server_context())) as intranet,
        closing(Site(stranger.server_context())) as impostor,
    ):
        server.restart(proxy=proxy.url, no_proxy="elsewhere.invalid", ca_file=company.file)
        intranet.pages["/save"] = {}
        driver = drive(mode="act", allowed_origins=[intranet.url, impostor.url])
        assert '"status":200' in driver.does("browser_navigate", url=site.url)
        assert '"status":200' in driver.does("browser_navigate", url=intranet.url)
        assert driver.evaluates("fetch('/save', { method: 'POST' }).then((response) => response.status)") == "200"
        driver.evaluates(f"fetch('{impostor.url}', {{ method: 'POST' }}).catch(() => {{}})")
        assert "no trusted certificate" in driver.does("browser_navigate", url=impostor.url)
        assert impostor.requests == []

    ports = {
        port for port in (site.port, intranet.port, model.port) for head in proxy.heads if b":%d" % port in head[:50]
    }
    assert len(ports) == 3
    assert all(b"Basic Y2xlcms6cEBzcw==" in head for head in proxy.heads)


def test_without_a_companys_authority_its_certificates_are_refused(drive, tmp_path):
    with closing(Site(Authority(tmp_path / "company").server_context())) as intranet:
        driver = drive(mode="act", allowed_origins=[intranet.url])
        assert "ERR_CERT_AUTHORITY_INVALID" in driver.does("browser_navigate", url=intranet.url)
        driver.opens("<p>Page")
        driver.evaluates(f"fetch('{intranet.url}', {{ method: 'POST' }}).catch(() => {{}})")
        assert driver.ends()["writes"][0]["state"] == "failed"
        assert intranet.requests == []
