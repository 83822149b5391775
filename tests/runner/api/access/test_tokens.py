import re

import httpx
import pytest

from deskhand_runner.app import ENDPOINTS
from tests.support.packages import ASKS, REPORTS, package
from tests.support.server import TOKEN

SCOPES = ("read", "run", "answer", "manage")
API = [endpoint for endpoint in ENDPOINTS if endpoint.path.startswith("/api")]


def holder(server, *scopes, **options):
    issued = server.send("POST", "/tokens", {"name": "A script", "scopes": scopes, **options})
    client = httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {issued['token']}"}, timeout=100)
    client.issued = issued
    return client


def knock(client, endpoint, id="x", **options):
    return client.request(endpoint.method, re.sub(r"{[\w:]+}", id, endpoint.path), content="{", **options)


def test_every_route_refuses_no_token_and_a_wrong_one(server):
    with httpx.Client(base_url=server.url) as stranger:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode()}):
            assert {knock(stranger, endpoint, headers=headers).status_code for endpoint in API} == {401}
        assert stranger.get("/api/nothing").status_code == 401
        assert stranger.request("TRACE", "/api/v1/runs").status_code == 401
        assert stranger.get("/healthz").json()["status"] == "ok"


@pytest.mark.parametrize("scope", SCOPES)
def test_every_route_refuses_a_wrong_scope_and_admits_its_own(server, model, scope):
    model.rule = lambda request: "Hello."  # One route tests the model.
    with holder(server, scope) as client:
        for endpoint in API:
            is_refused = knock(client, endpoint).status_code == 403
            assert is_refused == (scope not in (endpoint.scope, "manage")), endpoint.path


def test_the_lesser_scopes_change_no_more_than_they_say():
    def changes_of(scope):
        return {e.handler.__name__ for e in API if e.scope == scope and e.method != "GET"}

    of_teams = {"start_team_run", "pause_team", "run_halo_team", "pause_halo_team"}
    assert changes_of("read") == changes_of(None) == set()
    assert changes_of("run") == {"start_run", "stop_run", "trigger_app", "stop_check", "stop_conversation"} | of_teams
    assert changes_of("answer") == {
        "answer_question",
        "respond_to_escalation",
        "write_to_member",
        "read_notifications",
        "decide_items",
    }


@pytest.mark.both_databases
@pytest.mark.slow
def test_a_tied_token_sees_and_does_nothing_of_another_digital_human(server):
    own, other = (server.install(package(ASKS), name=name) for name in ("Own", "Other"))
    runs = [it.run()["id"] for it in (own, other)]
    theirs = [other.id, runs[1], server.questions()[0]["id"], other.get()["workspace_id"]]
    with holder(server, "read", "run", "answer", tied_to=own.id) as client:
        for endpoint in API:
            if "{" in endpoint.path:
                assert {knock(client, endpoint, id).status_code for id in theirs} == {403}, endpoint.path
            else:
                assert not re.search("|".join([*theirs[:3], "Other"]), knock(client, endpoint).text), endpoint.path
        assert client.post(f"/api/v1/runs/{runs[0]}/stop").status_code == 200
        server.send("DELETE", own.path)
        assert client.get("/api/v1/runs").status_code == 401
    wanted = {"name": "All", "scopes": ["manage"], "tied_to": other.id}
    assert server.http.post("/tokens", json=wanted).status_code == 422


@pytest.mark.both_databases
def test_a_token_is_not_stored_and_ends_when_it_expires_or_is_revoked_with_its_sessions(server):
    with holder(server, "read", expires_in_days=1) as brief, holder(server, "read") as revoked:
        session = httpx.post(f"{server.url}/auth/sign-in", json={"credential": revoked.issued["token"]}).json()["token"]

        def statuses():
            tokens = (brief.issued["token"], revoked.issued["token"], session)
            return [brief.get("/api/v1/runs", headers={"Authorization": f"Bearer {it}"}).status_code for it in tokens]

        assert statuses() == [200, 200, 200]
        assert brief.issued["token"].encode() not in server.stored_bytes() + server.http.get("/tokens").content
        server.send("DELETE", f"/tokens/{revoked.issued['id']}")
        assert statuses() == [200, 401, 401]
        server.clock.advance(days=1)
        assert statuses() == [401, 401, 401]


@pytest.mark.both_databases
def test_the_audit_trail_says_who_did_what_and_holds_no_value_that_may_be_secret(server):
    it = server.install(package(REPORTS, config_schema=[{"key": "pin", "label": "PIN", "type": "string"}]))
    it.change(mode="act", config={"pin": "not-for-the-trail"})
    with holder(server, "run") as client:
        client.post(f"/api/v1{it.path}/runs?wait=60")
        client.patch(f"/api/v1{it.path}", json={"mode": "ask"})
    server.send("DELETE", it.path)

    trail = server.get("/audit", subject_id=it.id)["items"][::-1]
    assert [(entry["actor"], entry["action"], entry["outcome"]) for entry in trail] == [
        ("owner", "import_digital_human", "done"),
        ("owner", "change_digital_human", "done"),
        ("A script", "start_run", "done"),
        ("A script", "change_digital_human", "refused"),
        ("owner", "delete_digital_human", "done"),
    ]
    assert trail[1]["detail"] == "config: pin; mode: act"
    assert trail[4]["subject"] == "Helper"


def test_tokens_links_and_the_trail_from_a_terminal(server):
    server.install()
    token = server.cli("token", "--add", "Cron", "--scopes", "read,run", "--for", "Helper").stdout.split()[-1]
    assert httpx.get(f"{server.url}/api/apps", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert "Only the owner's token works" in server.cli("token", "--revoke", "Cron").stdout
    assert "revoke_token" in server.cli("audit", "--json").stdout
    link = server.cli("open", "--json").stdout
    assert f"{server.url}/sign-in?code=" in link
    assert TOKEN not in link
    assert "Remote access is off" in server.cli("open", "--phone").stderr


def test_an_unused_pairing_code_is_listed(server):
    link = server.send("POST", "/sign-in-links", {"name": "Phone"})
    assert [it["id"] for it in server.get("/tokens")["items"] if it["kind"] == "link"] == [link["id"]]


def test_the_command_revokes_an_unused_pairing_code(server):
    code = server.send("POST", "/sign-in-links", {"name": "Phone"})["path"].partition("code=")[2]
    server.cli("token", "--revoke", "Phone")
    assert server.http.post(f"{server.url}/auth/sign-in", json={"credential": code}).status_code == 401
