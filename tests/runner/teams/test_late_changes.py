"""What happens while a member is in the middle of its turn."""

import asyncio
import threading

import pytest

from deskhand_runner.agent.tools.team.outputs import OutputTools
from tests.support.model import call, report, results_in
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server


def test_the_lead_reads_the_owners_late_message_before_the_run_ends(create_team, lead):
    team = create_team("Scout").start()
    assert lead.request
    team.write("Cover Globex too.")
    lead.completes("Acme.")
    assert "Cover Globex too." in lead.mail[0]
    lead.completes("Acme and Globex.")
    assert team.outcome()["report"] == "Acme and Globex."


def test_a_members_failure_reaches_the_lead_who_can_end_the_run_as_failed(create_team, lead, scout):
    team = create_team("Scout").start()
    lead.sends("Scout")
    lead.ends_turn()
    scout.will(report("The site is down.", "run_failed"))
    assert "The site is down." in lead.mail[0]
    lead.will(call("team_complete", summary="No prices.", outcome="failed"))
    assert team.outcome()["status"] == "failed"
    assert team.now()["report"] == "No prices."


def test_a_budget_set_during_a_turn_holds_from_the_next_request(create_team, lead):
    team = create_team("Scout", budget={"per_run": {}}).start()
    assert lead.request
    team.change(budget={"per_run": {"steps": 1}})
    lead.does("team_read_board")
    lead.will(call("team_read_board"))
    assert team.outcome()["reason"] == "The team's budget of 1 steps a run is used up."


@pytest.mark.both_databases(quick="both")
def test_a_slow_update_does_not_undo_the_leads_acceptance(create_team, lead, scout, monkeypatch):
    is_copying, may_go_on, copy = threading.Event(), threading.Event(), OutputTools.output

    async def copy_slowly(*args):
        is_copying.set()
        await asyncio.to_thread(may_go_on.wait, 40)
        return await copy(*args)

    monkeypatch.setattr(OutputTools, "output", copy_slowly)
    team = create_team("Scout", mode="managed").start()
    task = lead.assigns("Scout")
    scout.does("Write", file_path="prices.md", content="9.99")
    scout.will(call("team_update_task", taskId=task, status="done", resultRef="prices.md"))
    eventually(is_copying.is_set)
    lead.does("team_update_task", taskId=task, status="done")
    may_go_on.set()
    assert "only the lead accepts" in results_in(scout.request)[-1]
    assert team.board["tasks"][0]["awaits_review"] is False
