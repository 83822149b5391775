"""A member works under its own mode, actions, login and memory, beside its solo runs."""

import json

import pytest

from tests.support.desk import APPROVE, Desk, states
from tests.support.model import call, report
from tests.support.packages import package
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

ADDS_AFTER_ASKING = """async (run) => {
  await run.call('report_to_user', { type: 'escalation', message: 'Now?' })
  await run.call('memory_update', { append: { seen: ['solo'] } })
  return 'Done.'
}"""


def approves(actor, site, id):
    actor.does("browser_navigate", url=site.url)
    return actor.does("browser_run", file=APPROVE, params={"id": id})


def test_each_member_has_its_own_mode_and_login_and_the_report_says_who_wrote(server, site, form, lead, scout, writer):
    desk = Desk(site)
    acting, rehearsing = (server.install(desk.guarded(None), name=name) for name in ("Scout", "Writer"))
    acting.change(mode="act")
    acting.sign_in({"cookies": [{"name": "user", "value": "scout", "domain": "127.0.0.1", "path": "/"}]})
    team = form(acting, rehearsing).start()
    for name, actor in (("Scout", scout), ("Writer", writer)):
        lead.sends(name)
        approves(actor, site, f"by {name}")
        actor.does("memory_update", append={"handled": [name]})
        assert site.seen("/")[-1].cookies.get("user") == ("scout" if actor is scout else None)
    lead.completes("Both approved.")
    run = team.outcome()
    assert (desk.approved, states(run)) == (["by Scout"], ["verified", "held"])
    assert run["report"].index("By `Scout`") < run["report"].index("By `Writer`")
    assert (acting.memory, rehearsing.memory) == ({"handled": ["Scout"]}, {})


@pytest.mark.both_databases
def test_the_cap_covers_a_members_whole_run_and_the_ledger_is_shared_with_solo_runs(server, site, form, lead, scout):
    desk = Desk(site)
    it = server.install(desk.guarded(max_per_run=2), name="Scout")
    it.change(mode="act")
    team = form(it).start()
    lead.sends("Scout")
    approves(scout, site, "A")
    assert states(it.run(["A", "B"])) == ["refused", "verified"]
    assert "acted on already" in approves(scout, site, "B")
    for id in "CD":
        scout.rests()
        lead.sends("Scout", f"Now {id}.")
        result = approves(scout, site, id)
    assert "the cap of 2" in result
    assert (desk.approved, team.now()["status"]) == (["A", "B", "C"], "running")


def test_an_item_that_a_solo_run_is_acting_on_is_refused_to_the_member(server, site, form, lead, scout):
    desk = Desk(site)
    desk.faults = ["hangs after"]
    it = server.install(desk.guarded(), name="Scout")
    it.change(mode="act")
    form(it).start()
    lead.sends("Scout")
    it.start(["A"])
    eventually(lambda: desk.approved)
    assert "Refused" in approves(scout, site, "A")
    assert desk.approved == ["A"]


def test_a_run_whose_members_write_failed_is_not_green(server, site, form, lead, scout):
    desk = Desk(site)
    desk.faults = [400]
    it = server.install(desk.guarded(None, verify=[]), name="Scout")
    it.change(mode="act")
    team = form(it).start()
    lead.sends("Scout")
    approves(scout, site, "A")
    lead.completes("All went well.")
    assert (team.outcome()["status"], states(team.now())) == ("failed", ["failed"])


@pytest.mark.both_databases
@pytest.mark.parametrize("mode", ["act", "rehearse"])
def test_a_solo_run_and_a_team_turn_both_add_to_one_list(server, form, lead, scout, mode):
    it = server.install(package(ADDS_AFTER_ASKING), name="Scout")
    it.change(mode=mode)
    assert it.run()["status"] == "waiting"
    team = form(it).start()
    lead.sends("Scout")
    scout.does("memory_update", append={"seen": ["team"]})
    assert server.answer(text="Now.")["status"] == "succeeded"
    assert "solo" in json.dumps(scout.does("memory_read"))
    lead.completes()
    team.outcome()
    assert sorted(it.memory["seen"]) == ["solo", "team"]


def test_a_members_own_budget_ends_its_turn_and_not_the_run(server, form, lead, scout):
    it = server.install(name="Scout")
    it.change(budget={"per_run": {"steps": 1}})
    form(it).start()
    lead.sends("Scout")
    lead.rests()
    scout.will(call("team_read_board") + report("More.", "milestone"))
    assert "The turn of Scout failed. Its budget of 1 steps a run is used up." in lead.mail[0]


@pytest.mark.both_databases
def test_deleting_a_member_does_not_erase_its_writes_or_cost(server, site, form, lead, scout):
    desk = Desk(site)
    desk.faults = [400]
    it = server.install(desk.guarded(None, verify=[]), name="Scout")
    it.change(mode="act")
    team = form(it).start()
    lead.sends("Scout")
    approves(scout, site, "A")
    server.send("DELETE", it.path)
    lead.completes("All went well.")
    run = team.outcome()
    assert (run["status"], states(run), "By `Scout`" in run["report"]) == ("failed", ["failed"], True)
    assert team.seat("Scout")["usage"]["steps"] == 2
