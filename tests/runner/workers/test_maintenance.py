import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.approval_site import FakeApprovalSite
from tests.support.packages import ASKS, REPORTS, package
from tests.support.scripted_team import Team
from tests.support.store import Publisher, store_package
from tests.support.systems.running import query
from tests.support.waiting import eventually


@pytest.mark.both_databases
def test_metrics_need_a_token_that_reads_everything(server):
    asker = server.install(package(ASKS))
    asker.run()
    server.install(package(REPORTS), name="Other").run()

    def scrape(**wanted):
        token = server.send("POST", "/tokens", {"name": "Prometheus", **wanted})["token"] if wanted else "wrong"
        return httpx.get(f"{server.url}/metrics", headers={"Authorization": f"Bearer {token}"})

    refused = [scrape(), scrape(scopes=["run"]), scrape(scopes=["read"], tied_to=asker.id)]
    assert [reply.status_code for reply in refused] == [401, 403, 403]
    families = text_string_to_metric_families(scrape(scopes=["read"]).text)
    figures = {(it.name, *it.labels.values()): it.value for family in families for it in family.samples if it.value}
    assert figures == {
        ("deskhand_runs", "waiting"): 1,
        ("deskhand_runs_ended_total", "succeeded"): 1,
        ("deskhand_digital_humans",): 2,
        ("deskhand_questions_open",): 1,
        ("deskhand_runners",): 1,
    }


@pytest.mark.both_databases
def test_old_transcripts_and_screenshots_go_and_the_ledger_stays(server, site):
    fails_first = """async (run) => {
      await run.call('browser_navigate', { url: run.config.site })
      await run.call('browser_evaluate', { function: '() => missing' }).catch(() => {})
      await run.call('browser_run', { file: '.claude/skills/approve/index.js', params: { id: 7 } }).catch(() => {})
      return 'Done.'
    }"""
    it = server.install((approval_site := FakeApprovalSite(site)).guarded(fails_first))
    it.change(mode="act")
    run, waiting = it.run(), server.install(package(ASKS, escalation={"timeout_hours": 24 * 200}), name="Asker").run()
    picture, ledger = f"/runs/{run['id']}/screenshots/c2", it.get("/ledger")
    assert server.http.get(picture).is_success

    server.clock.advance(days=31)
    eventually(lambda: server.http.get(picture).status_code == 404)
    assert server.events(run)
    server.clock.advance(days=60)
    eventually(lambda: not server.events(run))
    assert server.outcome(run) == run | {"has_steps": False}
    assert it.get("/ledger") == ledger
    assert server.events(waiting)
    it.run()
    assert approval_site.approved == [7]


def days_until(server, has_happened, step=3):
    start = server.clock.now()
    eventually(lambda: server.clock.advance(days=step) or has_happened())
    return (server.clock.now() - start).days


@pytest.fixture
def finished_team(server, scripted_team):
    team, lead, clerk = Team(server, "Clerk").start(), scripted_team["Research Lead"], scripted_team["Clerk"]
    (server.workspace() / "prices.csv").write_text("Acme,12")
    task = lead.assigns("Clerk")
    clerk.does("report_to_user", type="milestone", message="Half is done.")
    clerk.does("team_post_finding", content="With a \0 in it.")
    clerk.does("team_update_task", taskId=task, status="done", resultRef="prices.csv")
    lead.completes("Acme asks 12.")
    team.outcome()
    return team


@pytest.mark.both_databases
def test_a_teams_old_mail_and_files_go_and_its_reports_stay(server, finished_team):
    team, report = finished_team, finished_team.now()["report"]
    assert [it["kind"] for it in team.listed("outputs")] == ["report", "finding", "result"]
    assert days_until(server, lambda: not team.listed("messages")) > 90
    assert [it["text"] for it in team.listed("outputs")] == ["Half is done."]
    assert team.board["tasks"] == []
    assert team.now()["report"] == report


def test_mail_from_before_an_upgrade_gets_the_whole_period(server, finished_team):
    def first_sweep():
        return query(server.data / "runner.db", "SELECT * FROM runner_preferences WHERE name = 'first_sweep'")

    server.stop()
    query(server.data / "runner.db", "DELETE FROM runner_preferences WHERE name = 'first_sweep'")
    server.clock.advance(days=400)
    server.start()
    eventually(first_sweep)
    assert days_until(server, lambda: not finished_team.listed("messages")) > 90


def test_a_package_goes_a_month_after_its_last_use(server):
    def stored():
        rows = query(server.data / "registry.db", "SELECT version, unused_since FROM registry_packages")
        return {row["version"]: row["unused_since"] for row in rows}

    updated = server.install(package(REPORTS, version="1"))
    for version in "23":
        updated.update(package(REPORTS, version=version))
    deleted, again = (server.install(package(REPORTS, version=it), name=it) for it in ("4", "5"))
    deleted.run()
    Publisher(server).publish(store_package("kept", "6.0"))
    for it in (deleted, again):
        server.send("DELETE", it.path)
    days = days_until(server, lambda: stored()["5"], step=1)
    again = server.install(package(REPORTS, version="5"), name="Again")
    assert days + days_until(server, lambda: "4" not in stored()) >= 30
    assert stored() == dict.fromkeys(["2", "3", "5", "6.0"])
    assert server.get(f"/archive/{deleted.id}")["name"] == "4"
    assert again.run()["status"] == "succeeded"
