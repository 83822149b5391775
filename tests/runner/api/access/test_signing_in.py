import re
import subprocess
import sys

import httpx
import pytest

from tests.support.console import Session
from tests.support.server import TOKEN


@pytest.mark.slow
def test_the_first_start_prints_a_link_that_signs_in_once():
    command = [sys.executable, "-m", "deskhand_cli", "up", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as up:
        try:
            link = next(found[0] for line in up.stdout if (found := re.search(r"http\S+code=\S+", line)))
            with httpx.Client(follow_redirects=True) as owner, httpx.Client(follow_redirects=True) as latecomer:
                owner.head(link)
                assert "Welcome to Deskhand" in owner.get(link).text
                assert latecomer.get(link).status_code == 401
        finally:
            up.terminate()
        assert link.partition("=")[2] not in up.stderr.read()


def test_a_link_expires_and_is_no_token(server):
    path = server.send("POST", "/sign-in-links", {})["path"]
    assert server.http.get("/runs", headers={"Authorization": f"Bearer {path.partition('=')[2]}"}).status_code == 401
    server.clock.advance(minutes=15)
    assert httpx.get(server.url + path).status_code == 401
    assert "set-cookie" not in httpx.get(f"{server.url}/sign-in?code={TOKEN}").headers


def test_the_cookie_the_headers_and_signing_out(server):
    with Session(server) as session:
        cookie = session.post("/sign-in", data={"credential": f" {TOKEN}\n"}).headers["Set-Cookie"]
        assert "HttpOnly" in cookie
        assert "SameSite=lax" in cookie
        assert TOKEN not in cookie
        policy = session.get("/").headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert not re.search(r"unsafe|\*|https?:|data:", policy)
        assert session.get("/api/v1/runs").status_code == 401  # So no other site can use the API with the cookie.
        stolen = dict(session.cookies)
        session.submit("/sign-out")
    assert httpx.get(server.url, cookies=stolen).status_code == 303


@pytest.mark.parametrize("next", ["//elsewhere.example", "/\\elsewhere.example", "https://elsewhere.example", "/\t/a"])
def test_signing_in_leads_to_no_other_site(server, next):
    assert httpx.post(f"{server.url}/sign-in", data={"credential": TOKEN, "next": next}).headers["Location"] == "/"


@pytest.mark.limit("throttle.MAX_FAILURES")
def test_guessing_is_throttled_and_the_owner_still_gets_in(server):
    def sign_in(credential, address):
        headers = {"X-Forwarded-For": address}
        return httpx.post(f"{server.url}/sign-in", data={"credential": credential}, headers=headers).status_code

    server.restart(public_url="https://deskhand.example")
    assert [sign_in(f"guess-{number}", "203.0.113.9") for number in range(12)] == [401] * 10 + [429] * 2
    assert sign_in(TOKEN, "203.0.113.9") == 429  # It is short enough to be guessed.
    assert sign_in(TOKEN, "203.0.113.10") == 303
    assert sign_in(server.send("POST", "/sign-in-links", {})["path"].partition("=")[2], "203.0.113.9") == 303
    assert [sign_in(credential, "127.0.0.1") for credential in ["wrong"] * 11 + [TOKEN]][-2:] == [429, 303]
    server.clock.advance(minutes=10)
    assert sign_in("guess", "203.0.113.9") == 401
    refused = [entry for entry in server.get("/audit")["items"] if entry["outcome"] == "refused"]
    assert {entry["address"] for entry in refused} == {"203.0.113.9", "127.0.0.1"}


def test_a_session_from_a_link_ends_with_the_token_that_made_the_link(server):
    def session_by(token):
        link = server.send("POST", "/sign-in-links", {}, headers={"Authorization": f"Bearer {token}"})
        return httpx.post(f"{server.url}/auth/sign-in", json={"credential": link["path"].partition("=")[2]}).json()

    def works(session):
        return server.http.get("/runs", headers={"Authorization": f"Bearer {session['token']}"}).is_success

    deputy = server.send("POST", "/tokens", {"name": "Deputy", "scopes": ["manage"]})
    owners, deputys = session_by(TOKEN), session_by(session_by(deputy["token"])["token"])
    server.restart()
    assert works(owners) is True
    assert works(deputys) is True
    server.send("DELETE", f"/tokens/{deputy['id']}")
    assert works(owners) is True
    assert works(deputys) is False
    server.restart(token="another-token")
    assert not works(owners)
