import pytest

from tests.support.peer_server import JoinedTeam, invite
from tests.support.site import Reply
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

NOW = "2027-01-04T08:00:00Z"


def member(id, name, is_yours=False):
    facts = {"duty": "", "reports_to": None, "accepts_checks": True, "computer": None, "is_online": True}
    return {"id": id, "name": name, "is_yours": is_yours, **facts}


def run(id):
    facts = {"messages_sent": 0, "has_held_work": False, "seats": {}, "checks": []}
    return {"id": id, "status": "running", "created_at": NOW, "deadline_at": NOW, **facts}


@pytest.fixture
def host(site):
    """What a host says of its team, for a test to spoil."""
    members = [member("mem_1", "Boss"), member("mem_2", "Scout", True)]
    team = {"name": "Theirs", "goal": "Help.", "mode": "free", "members": members, "runs": [], "wanted": [], "taken": 0}
    site.pages |= {
        "/peers/versions": {"versions": [1, 2], "release": "9.0"},
        "/peers/v1/invite": {
            "team_id": "team_1",
            "name": "Theirs",
            "goal": "Help.",
            "member_ids": ["mem_2"],
            "team": team,
        },
        "/peers/v1/team": lambda request: site.hang(request) if request.method == "GET" else {},
        "/peers/v1/team/deeds": {},
    }
    return team


def refusal(server, link):
    reply = server.http.post(
        "/joined-teams", json={"link": link, "members": [{"digital_human_id": server.install().id}]}
    )
    assert reply.status_code in (409, 422)
    return reply.json()["detail"]


@pytest.mark.limit("peer_protocol.MAX_BODY_BYTES")
def test_what_stands_in_the_way_of_joining_is_named(server, team, site, host):
    link = f"{site.url}/join#abc"
    for cut in (site.url, f"{site.url}/join", "join#abc", f"{site.url}/join#a b", "ftp://localhost/join#abc"):
        assert "not a whole invite link" in refusal(server, cut)
    assert "this Deskhand's own" in refusal(server, invite(team))
    JoinedTeam(server, f" {link}\n", "Scout")
    assert "in that team already" in refusal(server, link)
    site.pages["/peers/versions"] = {"versions": [2, 3], "release": "9.0"}
    assert "release 9.0, speaks [2, 3], and this one" in refusal(server, link)
    assert refusal(server, link).endswith("Upgrade this one.")
    for page in ("<h1>Welcome</h1>", Reply("", 302, {"Location": "/elsewhere"}), bytes(17 << 20)):
        site.pages["/peers/versions"] = page
        assert refusal(server, link).endswith(("as a Deskhand would.", "more than 16 MB."))
    assert site.seen("/elsewhere") == []


def test_a_host_cannot_reach_the_guest_s_own_teams_or_make_its_member_lead(server, team, site, host):
    team.start()
    before, link = team.get()["members"], f"{site.url}/join#abc"
    for spoiled in (
        {"members": [*host["members"], member(before[1]["id"], "Renamed")]},
        {"members": host["members"][::-1]},
        {"runs": [run(team.run["id"]) | {"status": "failed"}]},
    ):
        site.pages["/peers/v1/invite"]["team"] = host | spoiled
        assert "The host has" in refusal(server, link)
    assert team.get()["members"] == before
    assert team.now()["status"] == "running"
    assert len(server.get("/teams")["items"]) == 1


@pytest.mark.both_databases
def test_host_events_that_come_again_are_read_once_and_a_paused_member_does_nothing(server, site, host, scripted_team):
    def host_event(number):
        mail = {"id": number, "at": NOW, "kind": "notice", "sender_id": None, "sender": None, "recipient_id": "mem_2"}
        return {"number": number, "run_id": "trun_1", "mail": mail | {"text": f"Number {number}"}}

    host_events, host["runs"] = [host_event(1), host_event(1), host_event(2)], [run("trun_1")]
    site.pages["/peers/v1/team"] = {"revision": "a", "team": host, "parcels": host_events}
    joined = JoinedTeam(server, f"{site.url}/join#abc", "Scout")
    assert [it[-1] for it in scripted_team["Scout"].mail] == ["1", "2"]
    scripted_team["Scout"].ends_turn()
    joined.own[0].change(paused=True)
    host_events.append(host_event(3))
    eventually(lambda: any(b'"has_failed":true' in it.body for it in site.seen("/peers/v1/team/deeds")))
    assert len(scripted_team["Scout"].requests) == 1
    assert len(server.get("/runs/trun_1/messages")["items"]) == 3


@pytest.mark.both_databases
def test_the_runs_of_a_team_that_was_left_come_back_when_it_is_joined_again(server, site, host):
    host["runs"], link, scout = (
        [run("trun_1") | {"deadline_at": "2027-01-05T08:00:00Z"}],
        f"{site.url}/join#abc",
        server.install(),
    )
    server.send("DELETE", JoinedTeam(server, link, scout).path)
    assert server.get("/runs/trun_1")["status"] == "stopped"
    again = JoinedTeam(server, link, scout)
    assert [(it["id"], it["status"]) for it in server.get(f"{again.path}/runs")["items"]] == [("trun_1", "running")]
    assert server.get("/archive")["items"] == []
