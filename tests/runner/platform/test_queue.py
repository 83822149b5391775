"""Work is queued in the transaction that calls for it, and outlasts the process."""

import pytest

from deskhand_runner.workers import queueing
from tests.support.packages import ASKS, package


@pytest.mark.both_databases
def test_a_run_that_cannot_be_queued_is_not_stored(server, monkeypatch):
    def full(*_, **__):
        raise OSError("The disk is full.")

    it = server.install(package("async () => 'Done.'"))
    monkeypatch.setattr(queueing.Queues, "add", full)
    assert server.http.post(f"{it.path}/runs", json={}).status_code == 500
    assert server.get(f"{it.path}/runs")["items"] == []


@pytest.mark.both_databases
def test_a_question_expires_after_a_restart(server):
    it = server.install(package(ASKS, escalation={"timeout_hours": 1}))
    assert it.run()["status"] == "waiting"
    server.restart()
    server.clock.advance(hours=2)
    assert it.finished_runs(1)[0]["codes"]["reason"] == {"code": "question_expired", "params": {"hours": "1"}}
