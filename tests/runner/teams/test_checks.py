"""Periodic checks."""

import json

import pytest

from tests.support.model import call
from tests.support.site import Reply
from tests.support.waiting import eventually


def sets_check(scripted_member, **args):
    return json.loads(scripted_member.does("team_schedule", instruction="Look at the deployment.", **args))["checkId"]


def ticks(team):
    return [message for message in team.listed("messages") if message["kind"] == "check"]


@pytest.mark.both_databases
def test_a_check_wakes_its_member_keeps_the_run_open_and_ends_with_it(server, create_team, lead, scout):
    team = create_team("Scout").start()
    check = sets_check(lead, to="Scout", every="30m")
    lead.ends_turn()
    eventually(lambda: team.now()["reason"] == "All are idle until a periodic check is due.")
    assert [it["id"] for it in team.member("Scout")["checks"]] == [check]

    server.restart()
    for _ in range(2):
        server.clock.advance(minutes=30)
        assert "A periodic check, set by your teammate Research Lead:\n> Look at the deployment." in scout.mail[0]
        scout.ends_turn()
        team.until("Scout", "idle")
    team.write("Enough.")
    lead.completes()
    assert team.outcome()["status"] == "succeeded"
    assert team.member("Scout")["checks"] == []


def test_ticks_on_a_busy_member_merge(server, create_team, lead, scout):
    team = create_team("Scout").start()
    sets_check(lead, every="1m")
    # The scheduler delivers in order, so this one shows that the ticks before it have been taken in.
    sets_check(lead, to="Scout", cron="5 8 * * *")
    for _ in range(5):
        server.clock.advance(minutes=1)
        eventually(lambda: ticks(team))
    assert scout.mail
    assert team.participant("Research Lead")["unread"] == 1


def test_a_check_can_be_made_once_and_a_member_can_stop_its_own(server, create_team, lead):
    team = create_team("Scout").start()
    for wrong, why in [
        ({"once": ""}, "Give one of"),
        ({"once": "2020-01-01"}, "must lie ahead"),
        ({"every": "1s"}, "10s"),
    ]:
        assert why in lead.does("team_schedule", instruction="Look.", **wrong)
    assert lead.does("team_unschedule", checkId=sets_check(lead, every="1m")) == "Stopped 1."
    sets_check(lead, once="2027-01-04T08:10")
    lead.ends_turn()
    team.until("Research Lead", "idle")
    server.clock.advance(minutes=10)
    assert "Look at the deployment." in lead.mail[0]
    assert len(ticks(team)) == 1
    assert team.board["checks"] == []


def test_stop_is_final(server, create_team, lead):
    team = create_team("Scout").start()
    check = sets_check(lead, every="1m")
    server.clock.advance(minutes=1)
    eventually(lambda: ticks(team))
    server.send("DELETE", f"{team.path}/checks/{check}")
    assert ticks(team) == []
    assert team.board["checks"] == []
    assert "that is final" in lead.does("team_schedule", instruction="See to the deployment", every="2m")
    assert server.http.delete(f"{team.path}/checks/{check}").status_code == 404


def test_teammates_can_be_kept_from_setting_checks_on_a_member(server, create_team, lead, scout):
    team = create_team("Scout").start()
    sets_check(lead, to="Scout", every="1h")
    lead.sends("Scout")
    own = sets_check(scout, every="1h")
    server.send("PATCH", team.path_of("Scout"), {"accepts_checks": False})
    assert "does not let teammates" in lead.does("team_schedule", to="Scout", instruction="Look.", every="1h")
    assert [check["id"] for check in team.board["checks"]] == [own]


def test_checks_are_no_way_round_the_chain_limit(server, create_team, lead, scout, writer):
    server.send("PATCH", "/team-limits", {"chain": 2})
    team = create_team("Scout", "Writer").start()
    lead.sends("Scout")
    for scripted_member, other in ((scout, "Writer"), (writer, "Writer"), (writer, "Scout")):
        sets_check(scripted_member, to=other, once="1m")
        scripted_member.ends_turn()
        server.clock.advance(minutes=1)
        eventually(lambda: not team.board["checks"])
    assert scout.mail != []
    assert team.board["messages_sent"] == 3
    scout.will(call("team_schedule", to="Writer", instruction="Again.", once="1m"))
    assert "2 chained replies" in team.outcome()["reason"]


def test_a_check_does_not_hide_that_the_lead_keeps_failing(create_team, lead):
    team = create_team("Scout").start()
    sets_check(lead, every="7d")
    lead.will(*[Reply({"error": {"message": "No credit."}}, status=402)] * 2)
    assert team.outcome()["reason"].startswith("The lead's turn failed.")
