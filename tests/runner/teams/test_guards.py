"""A member works under its own mode, actions, login and memory, beside its solo runs."""

import json

import pytest

from tests.support.approval_site import APPROVE, FakeApprovalSite, states
from tests.support.model import call, report
from tests.support.packages import package
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

ADDS_AFTER_ASKING = """async (run) => {
  await run.call('report_to_user', { type: 'escalation', message: 'Now?' })
  await run.call('memory_update', { append: { seen: ['solo'] } })
  return 'Done.'
}"""


def approves(scripted_member, site, id):
    scripted_member.does("browser_navigate", url=site.url)
    return scripted_member.does("browser_run", file=APPROVE, params={"id": id})


def test_each_member_has_its_own_mode_and_login_and_the_report_says_who_wrote(
    server, site, create_team, lead, scout, writer
):
    approval_site = FakeApprovalSite(site)
    acting, rehearsing = (server.install(approval_site.guarded(None), name=name) for name in ("Scout", "Writer"))
    acting.change(mode="act")
    acting.sign_in({"cookies": [{"name": "user", "value": "scout", "domain": "127.0.0.1", "path": "/"}]})
    team = create_team(acting, rehearsing).start()
    for name, scripted_member in (("Scout", scout), ("Writer", writer)):
        lead.sends(name)
        approves(scripted_member, site, f"by {name}")
        scripted_member.does("memory_update", append={"handled": [name]})
        assert site.seen("/")[-1].cookies.get("user") == ("scout" if scripted_member is scout else None)
    lead.completes("Both approved.")
    run = team.outcome()
    assert approval_site.approved == ["by Scout"]
    assert states(run) == ["verified", "held"]
    assert run["report"].index("By `Scout`") < run["report"].index("By `Writer`")
    assert acting.memory == {"handled": ["Scout"]}
    assert rehearsing.memory == {}


@pytest.mark.both_databases
def test_the_cap_covers_a_members_whole_run_and_the_ledger_is_shared_with_solo_runs(
    server, site, create_team, lead, scout
):
    approval_site = FakeApprovalSite(site)
    it = server.install(approval_site.guarded(max_per_run=2), name="Scout")
    it.change(mode="act")
    team = create_team(it).start()
    lead.sends("Scout")
    approves(scout, site, "A")
    assert states(it.run(["A", "B"])) == ["refused", "verified"]
    assert "acted on already" in approves(scout, site, "B")
    for id in "CD":
        scout.ends_turn()
        lead.sends("Scout", f"Now {id}.")
        result = approves(scout, site, id)
    assert "the cap of 2" in result
    assert approval_site.approved == ["A", "B", "C"]
    assert team.now()["status"] == "running"


def test_an_item_that_a_solo_run_is_acting_on_is_refused_to_the_member(server, site, create_team, lead, scout):
    approval_site = FakeApprovalSite(site)
    approval_site.faults = ["hangs after"]
    it = server.install(approval_site.guarded(), name="Scout")
    it.change(mode="act")
    create_team(it).start()
    lead.sends("Scout")
    it.start(["A"])
    eventually(lambda: approval_site.approved)
    assert "Refused" in approves(scout, site, "A")
    assert approval_site.approved == ["A"]


def test_a_run_whose_members_write_failed_is_not_green(server, site, create_team, lead, scout):
    approval_site = FakeApprovalSite(site)
    approval_site.faults = [400]
    it = server.install(approval_site.guarded(None, verify=[]), name="Scout")
    it.change(mode="act")
    team = create_team(it).start()
    lead.sends("Scout")
    approves(scout, site, "A")
    lead.completes("All went well.")
    assert team.outcome()["status"] == "failed"
    assert states(team.now()) == ["failed"]


@pytest.mark.both_databases
@pytest.mark.parametrize("mode", ["act", "rehearse"])
def test_a_solo_run_and_a_team_turn_both_add_to_one_list(server, create_team, lead, scout, mode):
    it = server.install(package(ADDS_AFTER_ASKING), name="Scout")
    it.change(mode=mode)
    assert it.run()["status"] == "waiting"
    team = create_team(it).start()
    lead.sends("Scout")
    scout.does("memory_update", append={"seen": ["team"]})
    assert server.answer(text="Now.")["status"] == "succeeded"
    assert "solo" in json.dumps(scout.does("memory_read"))
    lead.completes()
    team.outcome()
    assert sorted(it.memory["seen"]) == ["solo", "team"]


def test_a_members_own_budget_ends_its_turn_and_not_the_run(server, create_team, lead, scout):
    it = server.install(name="Scout")
    it.change(budget={"per_run": {"steps": 1}})
    create_team(it).start()
    lead.sends("Scout")
    lead.ends_turn()
    scout.will(call("team_read_board") + report("More.", "milestone"))
    assert "The turn of Scout failed. Its budget of 1 steps a run is used up." in lead.mail[0]


@pytest.mark.both_databases
def test_deleting_a_member_does_not_erase_its_writes_or_cost(server, site, create_team, lead, scout):
    approval_site = FakeApprovalSite(site)
    approval_site.faults = [400]
    it = server.install(approval_site.guarded(None, verify=[]), name="Scout")
    it.change(mode="act")
    team = create_team(it).start()
    lead.sends("Scout")
    approves(scout, site, "A")
    server.send("DELETE", it.path)
    lead.completes("All went well.")
    run = team.outcome()
    assert run["status"] == "failed"
    assert states(run) == ["failed"]
    assert "By `Scout`" in run["report"]
    assert team.participant("Scout")["usage"]["steps"] == 2
