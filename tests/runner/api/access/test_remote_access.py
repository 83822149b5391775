import ssl

import httpx
import pytest

from tests.support.console import Session, words_in
from tests.support.server import TOKEN
from tests.support.tls import Authority


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Host": "192.0.2.7:8470"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "203.0.113.9"},
    ],
)
def test_by_default_only_this_machine_and_this_origin_are_answered(server, headers):
    assert server.http.get("/runs", headers={"Origin": server.url}).status_code == 200
    assert server.http.get("/runs", headers=headers).status_code == 403
    assert httpx.post(f"{server.url}/sign-in", data={"credential": TOKEN}, headers=headers).status_code == 403


def test_behind_a_proxy_it_answers_to_its_public_name_with_secure_cookies(server):
    with Session(server, TOKEN) as session:
        assert "Only this computer can reach Deskhand" in words_in(session.get("/access"))
    server.restart(public_url="https://deskhand.example")
    proxied = {
        "Host": "deskhand.example",
        "Origin": "https://deskhand.example",
        "X-Forwarded-Proto": "https",
        "X-Forwarded-For": "203.0.113.9",
    }
    reply = httpx.post(f"{server.url}/sign-in", data={"credential": TOKEN}, headers=proxied)
    assert reply.status_code == 303
    assert "Secure" in reply.headers["Set-Cookie"]
    assert server.get("/audit")["items"][0]["address"] == "203.0.113.9"
    assert server.http.get("/runs", headers={"Host": "rebound.example"}).status_code == 403


def test_tls_from_certificate_files(server, tmp_path):
    authority = Authority(tmp_path / "authority")
    server.restart(tls_cert=authority.server_file, tls_key=authority.server_file)
    trusting = ssl.create_default_context(cafile=authority.file)
    reply = httpx.post(f"{server.url.replace('http', 'https')}/sign-in", data={"credential": TOKEN}, verify=trusting)
    assert reply.status_code == 303
    assert "Secure" in reply.headers["Set-Cookie"]
