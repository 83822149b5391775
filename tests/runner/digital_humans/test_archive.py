"""What is kept of a Digital Human or a team that is deleted, and what is not."""

import pytest

from tests.support.approval_site import FakeApprovalSite
from tests.support.conversation import Conversation
from tests.support.packages import ASKS, REPORTS, package
from tests.support.scripted_team import Team


@pytest.mark.both_databases
def test_its_runs_and_ledger_answer_and_nothing_else_does(server, site):
    workspace = server.send("POST", "/workspaces", {"name": "Lab"})
    it = server.install(FakeApprovalSite(site).guarded(), workspace="Lab", name="Approver")
    it.change(mode="act", schedules=[{"every": "1h"}])
    run = it.run(["A"])
    server.send("DELETE", it.path)
    server.send("DELETE", f"/workspaces/{workspace['id']}")

    assert server.get(f"/runs/{run['id']}") == run
    assert it.get("/ledger")["items"] == run["writes"]
    assert [(one["name"], one["runs"], one["writes"]) for one in server.get("/archive")["items"]] == [
        ("Approver", 1, 1)
    ]
    assert server.get("/digital-humans")["items"] == server.get("/digital-human-names")["items"] == []
    for method, part in (("GET", ""), ("PATCH", ""), ("DELETE", ""), ("POST", "/runs"), ("GET", "/memory")):
        assert server.http.request(method, it.path + part, json={}).status_code == 404
    assert server.http.post(f"/writes/{run['writes'][0]['id']}/release").status_code == 409
    assert server.install().try_change(login_profile="Approver").status_code == 422

    assert "Erased Approver." in server.cli("archive", "--erase", "approver", "--yes").stdout
    assert server.http.get(f"/runs/{run['id']}").status_code == 404


def test_writes_outlast_the_conversation_that_made_them_and_its_digital_human(server, scripted_team, site):
    it = server.install(FakeApprovalSite(site).guarded())
    conversation = Conversation(server, scripted_team, digital_human_id=it.id).says()
    conversation.does("browser_navigate", url=site.url)
    conversation.does("browser_run", file=".claude/skills/approve/index.js", params={"id": "A"})
    conversation.replies()
    server.send("DELETE", conversation.path)
    server.send("DELETE", it.path)
    assert len(it.get("/ledger")["items"]) == 1


def test_one_that_never_ran_leaves_nothing(server):
    for path in (server.install().path, Team(server, {"name": "Scout", "role": "Look."}).path):
        server.send("DELETE", path)
    assert server.get("/archive")["items"] == []


def test_one_that_is_not_deleted_cannot_be_erased(server):
    it = server.install(package(REPORTS))
    it.run()
    assert server.http.delete(f"/archive/{it.id}").status_code == 404
    assert len(it.runs()) == 1


@pytest.mark.both_databases
def test_a_waiting_run_is_stopped_and_a_conversations_turn_is_kept(server, scripted_team):
    it = server.install(package(ASKS))
    conversation = Conversation(server, scripted_team, digital_human_id=it.id).says()
    conversation.replies("Hello.")
    turn, waiting = conversation.messages("assistant")[0]["run"], it.run()
    server.send("DELETE", it.path)
    assert server.get(f"/runs/{waiting['id']}")["status"] == "stopped"
    assert server.get(f"/runs/{turn['id']}")["words"] == "Hello."
    assert server.questions() == server.get("/conversations")["items"] == []


@pytest.mark.both_databases
def test_erasing_a_team_takes_those_built_for_it_and_no_other(server, scripted_team):
    team = Team(server, {"name": "Scout", "role": "Look."}, server.install(name="Clerk")).start()
    for name in ("Scout", "Clerk"):
        scripted_team["Research Lead"].sends(name)
        scripted_team[name].ends_turn()
    scripted_team["Research Lead"].completes("Done.")
    run, parts = team.outcome(), {name: team.participant(name)["run_id"] for name in ("Scout", "Clerk")}
    server.send("DELETE", team.path)
    [archived] = server.get("/archive")["items"]
    assert [it["name"] for it in archived["members"]] == ["Research Lead", "Scout"]
    assert server.get(f"{team.path}/runs")["items"] == [run]

    server.send("DELETE", f"/archive/{team.id}")
    assert {name: server.http.get(f"/runs/{id}").status_code for name, id in parts.items()} == {
        "Scout": 404,
        "Clerk": 200,
    }
