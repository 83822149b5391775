import pytest

from tests.support.peer_server import RawGuestClient, invite
from tests.support.scripted_team import Team

pytestmark = pytest.mark.reuses_server


@pytest.mark.limit("teams.MAX_MEMBERS", "teams.MAX_BUILT_AT_ONCE", "peers.MOST_BROUGHT")
def test_members(server):
    def refusal(path, **body):
        reply = server.http.post(path, json=body)
        assert reply.status_code == 422
        return reply.json()["detail"]

    built = [{"name": f"Scout {n}", "role": "Looks."} for n in range(51)]
    assert "at most 50" in refusal("/teams", name="Large", goal="Look.", members=built)
    assert "At most 5 members" in refusal("/teams", name="Large", goal="Look.", members=built[:6])
    brought = [{"digital_human_id": server.install().id}] * 21
    assert "at most 20" in refusal("/joined-teams", link=invite(Team(server, "Clerk")), members=brought)


@pytest.mark.limit("mail.MAX_CHARACTERS")
def test_the_length_of_a_message(server, scripted_team):
    Team(server, "Scout").start()
    lead = scripted_team["Research Lead"]
    assert "at most 20" in lead.sends("Scout", "a" * 20_001)


def test_periodic_checks(server, scripted_team, lower_limit):
    lower_limit("checks.MOST_A_RUN", 1)
    Team(server, "Scout").start()
    lead = scripted_team["Research Lead"]
    checks = [lead.does("team_schedule", instruction=f"Look at {n}.", every="1h") for n in range(2)]
    assert ["at most 1 periodic" in it for it in checks] == [False, True]


def test_published_files(server, scripted_team, lower_limit):
    lower_limit("boards.MAX_FILE_BYTES", 10)
    lower_limit("files.MAX_BYTES_A_RUN", 15)
    Team(server, "Scout").start()
    lead = scripted_team["Research Lead"]
    published = []
    for name, size in (("a", 11), ("b", 10), ("c", 10)):
        (server.workspace() / name).write_text(name * size)
        published.append(lead.does("team_post_finding", ref=name))
    assert [("at most" in it, "in all" in it) for it in published] == [(True, False), (False, False), (True, True)]


def test_unread_messages(server, scripted_team, lower_limit):
    lower_limit("runs.MOST_UNREAD", 1)
    team = Team(server, "Scout").start()
    assert scripted_team["Research Lead"].request
    team.write("One.")
    assert "unread messages" in server.http.post(f"/runs/{team.run['id']}/messages", json={"text": "Two."}).text


def test_a_guest_s_open_calls(server, lower_limit):
    guest = RawGuestClient(Team(server, "Clerk"), "Scout")
    lower_limit("host.MOST_CALLS_AT_ONCE", 0)
    assert guest.get("/team").status_code == 429
