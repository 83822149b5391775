"""How a team's run starts and ends."""

import json
import shutil
import subprocess
from datetime import UTC, datetime

import httpx
import pytest

from tests.support.model import report
from tests.support.packages import package
from tests.support.scripted_team import ENDS_TURN
from tests.support.site import Reply
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server


@pytest.mark.both_databases
def test_the_leads_summary_is_the_report_and_the_next_run_gets_it(server, create_team, lead, scout):
    team = create_team("Scout").start("Focus on pricing.")
    assert "Focus on pricing." in lead.mail[0]
    assert server.http.post(f"{team.path}/runs").status_code == 409
    lead.sends("Scout")
    assert "This ends nothing" in scout.does("report_to_user", type="run_complete", message="My part is done.")
    lead.completes("Acme is cheapest.")
    run = team.outcome()
    assert run["status"] == "succeeded"
    assert run["report"] == "Acme is cheapest."
    assert run["team_id"] == team.id
    assert [output["text"] for output in team.listed("outputs")] == ["My part is done."]
    assert (
        run["usage"]["input_tokens"]
        == sum(participant["usage"]["input_tokens"] for participant in team.board["seats"])
        == 300
    )

    view_only = server.http.post(f"/runs/{run['id']}/messages", json={"text": "More."})
    assert view_only.status_code == 409
    assert "can only be viewed" in view_only.text
    team.start()
    assert "The last run (2027-01-04): succeeded" in lead.mail[0]
    assert "Acme is cheapest." in lead.mail[0]
    assert "Focus on pricing." not in lead.request.body.decode()
    assert [it["id"] for it in team.runs()] == [team.run["id"], run["id"]]


def test_pause_stops_every_member_and_the_team_can_run_again(create_team, scripted_team, lead, scout):
    team = create_team("Scout").start()
    lead.sends("Scout")
    assert scout.request
    team.pause()
    assert team.now()["status"] == "stopped"
    assert team.now()["reason"] == "Stopped by the owner."
    assert team.get()["state"] == "idle"
    scripted_team.forget_requests()
    team.start()
    assert "stopped" in lead.mail[0]


def test_when_all_are_idle_the_lead_is_nudged_once_and_then_the_run_ends(create_team, lead):
    lead.rule = lambda request: ENDS_TURN
    team = create_team("Scout").start()
    run = team.outcome()
    assert run["status"] == "failed"
    assert "All members were idle" in run["reason"]
    assert len(lead.requests) == 2
    assert "Everyone is idle" in team.listed("messages")[-1]["text"]


def test_undelivered_mail_is_not_idleness(server, create_team, lead, scout):
    server.send("PATCH", "/team-limits", {"turns_at_once": 1})
    team = create_team("Scout").start()
    lead.sends("Scout")
    assert team.participant("Scout")["state"] == "queued"
    assert scout.requests == []
    lead.ends_turn()
    assert scout.mail
    assert [message["kind"] for message in team.listed("messages")] == ["start", "message"]
    scout.ends_turn()
    assert "Everyone is idle" in lead.mail[0]


def test_a_members_failure_ends_its_turn_and_the_lead_is_told(create_team, lead, scout):
    team = create_team("Scout").start()
    lead.sends("Scout")
    lead.ends_turn()
    scout.will(Reply({"error": {"message": "No such model."}}, 404))
    assert "The turn of Scout failed" in lead.mail[0]
    lead.sends("Scout", "Try again.")
    assert "Try again." in scout.mail[-1]
    scout.ends_turn()
    lead.rule = lambda request: Reply({"error": {"message": "Bad key."}}, 401)
    lead.ends_turn()
    run = team.outcome()
    assert run["status"] == "failed"
    assert "The lead's turn failed" in run["reason"]
    assert "Bad key." in run["reason"]


def test_a_run_ends_at_its_deadline_even_while_it_waits(server, create_team, lead):
    team = create_team("Scout").start()
    lead.will(report("Go on?", "escalation"))
    assert team.outcome()["status"] == "waiting"
    server.clock.advance(hours=23, minutes=59)
    server.restart()
    assert team.now()["status"] == "waiting"
    eventually(lambda: server.clock.advance(minutes=1) or team.now()["ended_at"])
    assert team.now()["status"] == "failed"
    assert team.now()["reason"] == "The run reached its deadline of 24 h, and was stopped."
    assert server.questions() == []


@pytest.mark.both_databases
def test_the_schedule_is_off_at_first_and_hourly_when_on_and_a_skipped_tick_shows_why(server, create_team, lead):
    team = create_team("Scout")
    server.clock.advance(hours=2)
    assert team.get()["next_due"] == []
    assert team.runs() == []
    assert team.change(scheduled=True)["next_due"][:2] == ["2027-01-04T11:00:00Z", "2027-01-04T12:00:00Z"]

    server.clock.advance(hours=1)
    assert "Scheduled run (every 1h)" in lead.mail[0]
    lead.will(report("Go on?", "escalation"))
    team.run = team.runs()[0]
    assert team.outcome()["status"] == "waiting"
    assert team.run["trigger"]["type"] == "schedule"
    server.clock.advance(hours=1)
    skipped = eventually(lambda: [run for run in team.runs() if run["status"] == "skipped"])
    assert "waits for your answer" in skipped[0]["reason"]
    assert team.change(scheduled=False)["next_due"] == []


def test_a_schedule_by_time_has_no_working_day_switch(server, create_team, lead):
    team = create_team("Scout")
    refused = server.http.patch(team.path, json={"schedule": {"cron": "0 9 * * 1", "workday_calendar": True}})
    assert "no working-day switch" in refused.text
    assert team.change(schedule={"cron": "0 9 * * 1"})["next_due"][:2] == [
        "2027-01-04T09:00:00Z",
        "2027-01-11T09:00:00Z",
    ]
    server.restart()
    server.clock.set(datetime(2027, 1, 4, 9, tzinfo=UTC))
    assert "Scheduled run" in lead.mail[0]


def test_a_member_that_lacks_a_setting_keeps_the_team_from_starting(server, create_team):
    it = server.install(package(config_schema=[{"key": "site", "label": "Site", "type": "url", "required": True}]))
    team = create_team(it)
    assert (
        "for its member 'Helper', these required settings are missing: site"
        in server.http.post(f"{team.path}/runs").text
    )
    assert [warning["field"] for warning in team.get()["warnings"]] == ["Helper"]


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_http_trigger_is_a_curl_command_whose_token_is_for_that_team_alone(server, create_team, lead):
    team, other = create_team("Scout"), create_team("Writer", name="Other")
    made = json.loads(server.cli("team", "trigger", "Research", "--json").stdout)
    command = made["command"].replace('"input": ""', '"input": "Focus on pricing."')
    run = json.loads(subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout)
    assert run["id"] == team.runs()[0]["id"]
    assert "Focus on pricing." in lead.mail[0]

    with httpx.Client(base_url=f"{server.url}/api/v1", headers={"Authorization": f"Bearer {made['token']}"}) as caller:
        assert caller.get(f"/runs/{run['id']}").status_code == 200
        assert [it["id"] for it in caller.get("/teams").json()["items"]] == [team.id]
        member = team.member("Scout")["digital_human_id"]
        for path in (
            f"{other.path}/runs",
            f"{other.path}/pause",
            f"/digital-humans/{member}/runs",
            f"/runs/{run['id']}/messages",
        ):
            assert caller.post(path, json={"text": "Hi"}).status_code == 403
        for path in (f"/digital-humans/{member}/memory", f"/runs/{run['id']}/steps"):
            assert caller.get(path).status_code == 403


def test_halos_routes_list_run_and_pause_a_team(server, create_team, lead):
    team, routes = create_team("Scout"), f"{server.url}/api/teams"
    started = server.send("POST", f"{routes}/{team.id}/run")
    assert started == {"success": True, "data": {"runId": team.runs()[0]["id"]}}
    assert server.get(routes)["data"] == [{"id": team.id, "name": "Research", "status": "running"}]
    again = server.http.post(f"{routes}/{team.id}/run", json={})
    assert again.status_code == 409
    assert again.json()["success"] is False
    assert server.send("POST", f"{routes}/{team.id}/pause", {}) == started
    assert server.get(routes)["data"][0]["status"] == "idle"
    assert team.runs()[0]["status"] == "stopped"
    assert server.http.post(f"{routes}/team_missing/pause").status_code == 404
