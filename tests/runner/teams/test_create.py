"""Creating a team, its members, and dissolving it."""

import pytest

from tests.support.model import call
from tests.support.packages import REPORTS, package

pytestmark = pytest.mark.reuses_server

BUILT = {"name": "Scout", "role": "Find prices.", "duty": "Prices"}


def names_in(server, path="/digital-humans", **query):
    return sorted(it["name"] for it in server.get(path, **query)["items"])


def refusal(response):
    return response.status_code, response.json()["detail"]


@pytest.mark.both_databases
def test_members_come_from_any_workspace_and_new_ones_and_the_hidden_lead_go_to_the_chosen_one(server, create_team):
    sales, lab = (server.send("POST", "/workspaces", {"name": name})["id"] for name in ("Sales", "Lab"))
    picked = server.install(package(), name="Seller", workspace="Sales")
    team = create_team(picked, {"name": "Writer", "instructions": "Write."}, BUILT, workspace="Lab")

    it = team.get()
    assert names_in(server, "/teams") == ["Research"]
    assert it["mode"] == "free"
    assert it["escalation"] == "lead"
    assert it["scheduled"] is False
    assert it["deadline_hours"] == 24
    behind = {m["name"]: server.get(f"/digital-humans/{m['digital_human_id']}") for m in it["members"]}
    assert {name: (it["workspace_id"], it["mode"]) for name, it in behind.items()} == {
        "Research Lead": (lab, "rehearse"),
        "Seller": (sales, "rehearse"),
        "Writer": (lab, "rehearse"),
        "Scout": (lab, "rehearse"),
    }
    assert names_in(server) == ["Scout", "Seller", "Writer"]
    assert "Research Lead" not in server.http.get(f"{server.url}/api/apps").text
    assert team.change(name="Pricing")["members"][0]["name"] == "Pricing Lead"


def test_a_team_that_cannot_be_made_leaves_nothing_behind(server):
    helper = {"digital_human_id": server.install().id}
    for members, why in [
        ([], "Add at least one member, or let AI build the team"),
        ([BUILT | {"name": f"Scout {n}"} for n in range(6)], "At most 5 members can be built"),
        ([BUILT, {"digital_human_id": "dh_missing"}], "There is no Digital Human 'dh_missing'"),
        ([BUILT, helper | {"name": " SCOUT "}], "Two members would be called 'SCOUT'"),
        ([helper | {"name": "research  lead"}], "Two members would be called"),
        ([helper, helper | {"name": "Twin"}], "can be in a team only once"),
        ([BUILT | {"reports_to": "Helper"}, helper | {"reports_to": "Scout"}], "would form a circle"),
        ([BUILT | helper], "give one of"),
    ]:
        response = server.http.post("/teams", json={"name": "Research", "goal": "Compare.", "members": members})
        assert response.is_client_error
        assert why in response.json()["detail"]
    assert names_in(server) == ["Helper"]
    assert names_in(server, "/teams") == []


def test_creating_again_with_one_idempotency_key_makes_one_team(server):
    body, key = {"name": "Research", "goal": "Compare.", "members": [BUILT]}, {"Idempotency-Key": "once"}
    assert len({server.send("POST", "/teams", body, headers=key)["id"] for _ in range(2)}) == 1
    assert names_in(server) == ["Scout"]


def test_the_model_proposes_at_most_five_and_nothing_is_made_until_they_are_confirmed(server, model, create_team):
    model.will(call("propose_members", members=[{"name": f"Scout {n}", "role": f"Watch rival {n}."} for n in range(7)]))
    proposed = server.send("POST", "/team-proposals", {"goal": "Watch seven rivals."})["members"]
    assert [(it["name"], it["role"]) for it in proposed] == [(f"Scout {n}", f"Watch rival {n}.") for n in range(5)]
    assert "Watch seven rivals." in model.requests[0].body.decode()
    assert names_in(server) == []
    assert [member["is_built"] for member in create_team(*proposed).get()["members"]] == [True] * 6


@pytest.mark.parametrize(
    "reply", [call("propose_members", advice="Name the rivals."), "Name the rivals.", [("propose_members", "{")]]
)
def test_a_vague_goal_gets_advice(server, model, reply):
    model.will(reply)
    status, detail = refusal(server.http.post("/team-proposals", json={"goal": "Do stuff"}))
    assert status == 422
    assert "Make the goal more specific" in detail
    assert ("Name the rivals." in detail) == ("Name the rivals." in str(reply))


def test_a_built_member_has_the_usual_tools_and_never_runs_alone(server, create_team, lead, scout):
    team = create_team(BUILT)
    built = team.member("Scout")["digital_human_id"]
    assert "works only when that team runs" in server.http.post(f"/digital-humans/{built}/runs").text
    assert server.http.post(f"{server.url}/api/apps/{built}/trigger").status_code == 409
    assert server.http.patch(f"/digital-humans/{built}", json={"schedules": [{"every": "1h"}]}).is_client_error
    other = {"name": "Other", "goal": "Poach.", "members": [{"digital_human_id": built}]}
    assert "built for another team" in server.http.post("/teams", json=other).text

    team.start()
    lead.sends("Scout")
    assert {"browser_navigate", "Read", "Write", "memory_update", "report_to_user", "team_send"} <= scout.tools
    assert lead.tools - scout.tools == {"team_complete", "team_read_member"}
    assert "Find prices." in scout.instructions
    assert "There is no tool" in scout.does("team_complete", summary="Mine.")


def test_a_duty_holds_in_its_team_alone_and_teammates_read_it(server, create_team, lead):
    it = server.install(package(), name="Scout")
    team, other = create_team(it), create_team({"digital_human_id": it.id, "duty": "Reads the news."}, name="News")
    server.send("PATCH", team.path_of("Scout"), {"duty": "Finds list prices."})
    it.change(mode="ask")
    assert [(t.member("Scout")["duty"], t.member("Scout")["mode"]) for t in (team, other)] == [
        ("Finds list prices.", "ask"),
        ("Reads the news.", "ask"),
    ]
    team.start()
    assert "- Scout: Finds list prices." in lead.instructions
    assert "Reads the news." not in lead.instructions


@pytest.mark.both_databases
def test_make_lead_remove_and_delete(server, create_team, scripted_team):
    added = server.install(package(REPORTS), name="Writer")
    team = create_team(BUILT)
    server.send("POST", f"{team.path}/members", {"digital_human_id": added.id, "duty": "Writes."})
    generated = team.member("Research Lead")["digital_human_id"]
    assert "cannot be removed" in server.http.delete(team.path_of("Research Lead")).text
    assert server.http.delete(f"/digital-humans/{generated}").status_code == 409

    server.send("PATCH", team.path_of("Writer"), {"is_lead": True})
    assert [(m["name"], m["is_lead"]) for m in team.get()["members"]] == [
        ("Writer", True),
        ("Research Lead", False),
        ("Scout", False),
    ]
    team.start()
    assert "team_complete" in scripted_team["Writer"].tools
    assert "Pause the team first" in server.http.patch(team.path_of("Scout"), json={"is_lead": True}).text
    team.pause()

    server.send("PATCH", team.path_of("Research Lead"), {"is_lead": True})
    for name in ("Writer", "Scout"):
        server.send("DELETE", team.path_of(name))
    assert names_in(server) == ["Writer"]
    assert added.run()["status"] == "succeeded"
    assert "Add at least one member" in server.http.post(f"{team.path}/runs").text


@pytest.mark.both_databases
@pytest.mark.parametrize("member", ["Scout", BUILT], ids=["added", "built"])
def test_a_member_that_leaves_during_a_run_stops_and_the_lead_is_told(server, create_team, lead, scout, member):
    team = create_team(member).start()
    lead.assigns("Scout", "Find prices.")
    lead.ends_turn()
    scout.does("team_schedule", instruction="Look again.", every="1h")
    server.send("DELETE", team.path_of("Scout"))
    assert "Scout has left the team" in lead.mail[0]
    assert [task["status"] for task in team.board["tasks"]] == ["blocked"]
    assert team.board["checks"] == []
    assert "There is no member 'Scout'" in lead.sends("Scout")
    lead.completes()
    assert team.outcome()["status"] == "succeeded"


@pytest.mark.both_databases
def test_dissolving_deletes_the_lead_and_the_built_members_and_keeps_the_rest(server, create_team, lead, scout):
    server.send("POST", "/workspaces", {"name": "Lab"})
    team = create_team("Seller", {"name": "Writer", "instructions": "Write."}, BUILT, workspace="Lab").start()
    ids = [member["digital_human_id"] for member in team.get()["members"]]
    token = server.send("POST", "/tokens", {"name": "Trigger", "scopes": ["run"], "tied_to": team.id})["token"]
    lead.sends("Scout")
    lead.sends("Seller")
    scout.does("Write", file_path="prices.md", content="9.99")

    server.send("DELETE", team.path)
    assert [server.http.get(f"/digital-humans/{id}").status_code for id in ids] == [404, 200, 200, 404]
    assert (server.workspace("Lab") / "prices.md").read_text() == "9.99"
    assert server.http.get(f"/runs/{team.run['id']}").json()["status"] == "stopped"
    assert server.http.get("/teams", headers={"Authorization": f"Bearer {token}"}).status_code == 401
