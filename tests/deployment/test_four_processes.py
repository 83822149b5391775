import httpx
import pytest

from tests.support.office import DECIDED
from tests.support.processes import SERVICES, FourProcesses, descendants, is_running
from tests.support.waiting import eventually


@pytest.fixture
def four(tmp_path, database_url):
    processes = FourProcesses(tmp_path, DESKHAND_DATABASE_URL=database_url or "")
    yield processes
    processes.stop()


@pytest.mark.both_databases(quick="postgresql")
@pytest.mark.slow
def test_the_sample_works_on_schedule_across_four_processes(four, office):
    sample = office.install_sample(four, auto_approve=True)
    sample.change(schedules=[{"cron": "* * * * * *"}])
    run = eventually(lambda: next((run for run in sample.runs() if run["status"] == "succeeded"), None))
    sample.change(paused=True)
    assert office.decisions == DECIDED

    for public, internal in four.ports.values():
        assert httpx.get(f"http://127.0.0.1:{public}/internal/openapi.json").status_code == 404
        assert httpx.get(f"http://127.0.0.1:{internal}/internal/openapi.json").status_code == 401

    children = descendants(four.processes["browser"].pid)
    assert four.stop() == dict.fromkeys(SERVICES, 0)
    eventually(lambda: not any(map(is_running, children)))
    logs = {name: four.log(name) for name in SERVICES}
    assert all(any(line.get("run_id") == run["id"] for line in logs[name]) for name in ("runner", "browser"))
    assert [line for log in logs.values() for line in log if line["level"] == "error"] == []
