"""The limits for all teams, and a team's budget."""

import json

import pytest

from tests.support.model import call
from tests.support.scripted_team import ENDS_TURN, mail_in
from tests.support.waiting import eventually


def for_each_mail(reply):
    return lambda request: reply if mail_in(request) else ENDS_TURN


def sends_to(name):
    return call("team_send", to=name, message="Over to you.")


def test_the_limits_have_their_defaults_and_survive_a_restart(server):
    assert server.get("/team-limits") == {"turn_minutes": 60, "messages": 2000, "chain": 8, "turns_at_once": 10}
    server.send("PATCH", "/team-limits", {"chain": 3})
    server.send("PATCH", "/team-limits", {"messages": 50})
    assert server.http.patch("/team-limits", json={"turns_at_once": 0}).status_code == 422
    server.restart()
    assert server.get("/team-limits") == {"turn_minutes": 60, "messages": 50, "chain": 3, "turns_at_once": 10}


@pytest.mark.parametrize("by", ["message", "task"])
@pytest.mark.limit("chain")
def test_two_members_bounce_a_task_until_the_chain_stops_and_the_owner_is_told(create_team, lead, scout, writer, by):
    for scripted_member, other in ((scout, "Writer"), (writer, "Scout")):
        bounce = sends_to(other) if by == "message" else call("team_post_task", assignee=other, title="Yours.")
        scripted_member.rule = for_each_mail(bounce)
    team = create_team("Scout", "Writer").start()
    lead.will(sends_to("Scout"), ENDS_TURN)
    run = team.outcome()
    assert run["status"] == "stopped"
    assert "limit of 8 chained replies" in run["reason"]
    assert team.board["messages_sent"] == 1 + 8


@pytest.mark.parametrize("who", ["the lead", "a person", "nobody"])
def test_a_chain_starts_anew_when_someone_steps_in_but_not_at_a_restart(
    server, create_team, scripted_team, lead, scout, writer, who
):
    server.send("PATCH", "/team-limits", {"chain": 2})
    team = create_team("Scout", "Writer").start()
    lead.sends("Scout")
    scout.sends("Writer")
    writer.sends("Scout")
    if who == "the lead":
        lead.sends("Scout", "Go on.")
    elif who == "a person":
        team.write("Go on.", "Scout")
    else:
        server.stop()
        scripted_team.forget_requests()
        server.start()
    scout.ends_turn()
    assert scout.mail
    scout.will(sends_to("Writer"))
    eventually(lambda: team.now()["ended_at"] or team.participant("Writer")["unread"])
    assert team.now()["status"] == ("stopped" if who == "nobody" else "running")


@pytest.mark.both_databases
@pytest.mark.limit("messages")
def test_the_run_stops_at_its_limit_of_messages_which_a_restart_does_not_reset(
    server, create_team, scripted_team, lead, scout
):
    server.send("PATCH", "/team-limits", {"messages": 6})
    team = create_team("Scout").start()
    for text in "abcd":
        lead.sends("Scout", text)
    server.stop()
    scripted_team.forget_requests()
    server.start()
    lead.will([*sends_to("Scout"), *call("team_post_task", assignee="Scout", title="Six."), *sends_to("Scout")])
    run = team.outcome()
    assert run["status"] == "stopped"
    assert run["reason"] == "The run reached its limit of 6 messages."
    assert len([message for message in team.listed("messages") if message["sender"]]) == 6


@pytest.mark.limit("turn_minutes")
def test_a_turn_is_cut_off_after_an_hour_and_the_next_has_a_whole_one(server, create_team, lead, scout):
    team = create_team("Scout").start()
    lead.sends("Scout")
    lead.ends_turn()
    team.until("Research Lead", "idle")
    assert scout.request
    server.clock.pass_sleep_of(3600)
    assert "The turn of Scout failed. The turn reached its deadline of 60 min" in lead.mail[0]
    scout.forget_request()
    lead.sends("Scout", "Again.")
    assert scout.request
    server.clock.advance(minutes=59)
    assert scout.sends("Research Lead") == "Sent to Research Lead."


@pytest.mark.both_databases
@pytest.mark.limit("turns_at_once")
def test_turns_at_once_is_for_all_teams_and_a_change_holds_at_once(server, create_team, scripted_team):
    server.send("PATCH", "/team-limits", {"turns_at_once": 2})
    server.restart()
    teams = [create_team(f"Scout {name}", name=name).start() for name in "ABC"]
    assert scripted_team["A Lead"].request
    assert scripted_team["B Lead"].sends("Scout B")
    assert teams[2].participant("C Lead")["state"] == "queued"
    assert teams[1].participant("Scout B")["state"] == "queued"
    server.send("PATCH", "/team-limits", {"turns_at_once": 4})
    assert scripted_team["C Lead"].request
    assert scripted_team["Scout B"].request


@pytest.mark.both_databases
@pytest.mark.parametrize("cap", [10_000, 60_000])
def test_ten_members_share_a_budget_that_holds_though_the_provider_reports_no_usage(
    create_team, model, scripted_team, lead, cap
):
    model.usage = False
    names = [f"Scout {n}" for n in range(10)]
    for name in names:
        scripted_team[name].rule = lambda request: call("memory_update", notes=f"Looked {len(model.requests)} times.")
    team = create_team(*names, budget={"per_run": {"tokens": cap}}).start()
    lead.will([one for name in names for one in sends_to(name)], ENDS_TURN)
    run = team.outcome()
    assert run["status"] == "failed"
    assert f"The team's budget of {cap:,} tokens a run" in run["reason"]
    assert 0 < run["usage"]["estimated_tokens"] <= cap
    # By the model's own record, at the usual four bytes a token.
    sent = sum(len(json.dumps([request.json["messages"], request.json["tools"]])) for request in model.requests)
    assert sent / 4 <= cap


def test_a_days_budget_keeps_the_next_run_from_starting(server, create_team, lead):
    team = create_team("Scout", budget={"per_day": {"steps": 2}}).start()
    lead.will(call("team_read_board") * 3)
    assert "The team's budget of 2 steps a day is used up" in team.outcome()["reason"]
    assert "budget of 2 steps a day is used up" in server.http.post(f"{team.path}/runs").text
    assert [(it["team_id"], it["usage"]["steps"]) for it in server.get("/usage", by="team")["items"]] == [(team.id, 2)]
    server.clock.advance(days=1)
    team.start()
