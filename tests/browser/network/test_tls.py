"""A write reaches the TLS servers that Chromium reaches, with and without a company's authority."""

import socket
import threading
from contextlib import closing

import pytest

from deskhand_browser.network.site_tls import through_own_proxy, towards_sites
from tests.support.browsers import relayed_browser
from tests.support.site import Site
from tests.support.tls import Authority

OLD_SERVERS = [("AES128-GCM-SHA256", 2048), ("ECDHE-RSA-AES128-SHA", 2048), ("AES256-SHA", 1024)]


@pytest.fixture(scope="module")
def authorities(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    return {bits: Authority(folder / f"rsa-{bits}", rsa_bits=bits) for bits in (1024, 2048)}


@pytest.fixture(scope="module", params=["the system's authorities", "a company's authority"])
def browser(request, tmp_path_factory, authorities):
    folder = tmp_path_factory.mktemp("trust")
    (file := folder / "ca.pem").write_bytes(b"".join(it.file.read_bytes() for it in authorities.values()))
    is_companys = request.param == "a company's authority"
    with pytest.MonkeyPatch.context() as patch:
        if not is_companys:
            patch.setenv("SSL_CERT_FILE", str(file))
        towards_sites.cache_clear()
        through_own_proxy.cache_clear()
        with relayed_browser(folder / "data", ca_file=file if is_companys else None) as browser:
            yield browser
    towards_sites.cache_clear()
    through_own_proxy.cache_clear()


def post(url):
    return f"() => fetch('{url}', {{ method: 'POST', mode: 'no-cors' }}).then(() => 'sent', () => 'failed')"


def relay_to(browser, site, url):
    """The journal's entry for a write from a page of `site`."""
    browser.origins = [site.url, url]
    with browser.at(site.url):
        browser.evaluate(post(url))
    [entry] = browser.journal
    return entry


@pytest.mark.parametrize(("cipher", "bits"), OLD_SERVERS)
def test_an_old_server_that_chromium_accepts_gets_the_write(direct, browser, site, authorities, cipher, bits):
    with closing(Site(authorities[bits].server_context(cipher))) as old:
        with direct.at(site.url):
            assert direct.evaluate(post(old.url)) == "sent"
        assert relay_to(browser, site, old.url)["status"] == 200


def test_a_cipher_that_chromium_refuses_is_refused_and_the_certificate_is_not_blamed(
    direct, browser, site, authorities
):
    with closing(Site(authorities[2048].server_context("AES128-SHA256"))) as old:
        with direct.at(site.url):
            assert direct.evaluate(post(old.url)) == "failed"
        entry = relay_to(browser, site, old.url)
    assert entry["fate"] == "not_sent"
    assert entry["reason"].startswith(f"{old.url} could not agree on TLS: ")


def test_a_strangers_certificate_is_refused_and_named(browser, site, tmp_path):
    with closing(Site(Authority(tmp_path / "stranger").server_context())) as impostor:
        entry = relay_to(browser, site, impostor.url)
    assert impostor.requests == []
    assert entry["reason"].startswith(f"{impostor.url} has no trusted certificate: ")


def test_a_certificate_for_another_name_is_refused(browser, site, authorities, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: look_up("127.0.0.1", *rest, **more))
    with closing(Site(authorities[2048].server_context())) as other:
        entry = relay_to(browser, site, f"https://other.test:{other.port}")
    assert "Hostname mismatch" in entry["reason"]


def test_a_server_that_hangs_up_on_the_handshake_is_named(browser, site):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def hang_up():
            with server.accept()[0] as connection:
                connection.recv(65536)

        threading.Thread(target=hang_up, daemon=True).start()
        url = f"https://127.0.0.1:{server.getsockname()[1]}"
        assert relay_to(browser, site, url)["reason"] == f"{url} could not be reached: it closed the connection."
