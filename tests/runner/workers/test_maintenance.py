import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.approval_site import FakeApprovalSite
from tests.support.packages import ASKS, REPORTS, package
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
