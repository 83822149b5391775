"""A full disk, a locked or lost database, a service that is down, a broken model. Each is said, and loses nothing."""

import itertools
import resource
import sqlite3
from contextlib import closing

import httpx
import psycopg
import pytest

from deskhand_runner.platform.models import http
from deskhand_service import database
from tests.support.approval_site import FakeApprovalSite, states
from tests.support.conversation import Conversation
from tests.support.model import call, report
from tests.support.packages import REPORTS, package
from tests.support.peer_server import PeerServer
from tests.support.processes import FourProcesses
from tests.support.site import Reply
from tests.support.waiting import eventually


def hold_an_approval(owner, site):
    """Returns a run whose first approval has arrived, and a function that lets the site answer it."""
    approval_site = FakeApprovalSite(site)
    approve = site.pages["/approve"]
    site.pages["/approve"] = lambda request: (approve(request), site.closed.wait())[0]
    it = owner.install(approval_site.guarded())
    it.change(mode="act")
    run = it.start(["a", "b"])
    eventually(lambda: approval_site.approved)
    return approval_site, run, site.closed.set


def is_refused(owner, words):
    reply = owner.http.post("/workspaces", json={"name": "New"})
    return reply.status_code == 503 and words in reply.json()["detail"]


def outcome(owner, run, pass_time):
    eventually(lambda: pass_time() or owner.get(f"/runs/{run['id']}", wait=0.3)["ended_at"], 90)
    return owner.outcome(run)


def check_it_goes_on(owner, approval_site, run, pass_time=lambda: None):
    run = outcome(owner, run, pass_time)
    assert run["status"] == "succeeded"
    assert states(run) == ["verified"] * 2
    assert approval_site.approved == ["a", "b"]
    owner.send("POST", "/workspaces", {"name": "New"})


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Needs Linux")
@pytest.mark.slow
def test_a_full_disk(tmp_path, site):
    """With this limit, no file of the process can grow."""
    with closing(PeerServer(tmp_path, may_log_errors=True)) as owner:
        approval_site, run, answer = hold_an_approval(owner.ready(), site)
        usual = resource.prlimit(owner.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        answer()
        assert is_refused(owner, "disk")
        assert owner.get(f"/runs/{run['id']}", wait=1)["status"] == "running"
        assert approval_site.approved == ["a"]
        resource.prlimit(owner.pid, resource.RLIMIT_FSIZE, usual)
        check_it_goes_on(owner, approval_site, run)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.1)


@pytest.mark.parametrize("service", ["runner", pytest.param("browser", marks=pytest.mark.thorough)])
def test_a_locked_database(impatient, server, site, service, caplog):
    approval_site, run, answer = hold_an_approval(server, site)
    with closing(sqlite3.connect(server.data / f"{service}.db")) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        answer()
        eventually(lambda: "database is locked" in caplog.text)
        assert service != "runner" or is_refused(server, "locked")
        assert approval_site.approved == ["a"]
    check_it_goes_on(server, approval_site, run, lambda: server.clock.advance(seconds=3))


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.slow
def test_a_lost_database(server, site, database_url):
    approval_site, run, answer = hold_an_approval(server, site)
    url, _, name = database_url.rpartition("/")
    with psycopg.connect(f"{url}/postgres", autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
        answer()
        assert is_refused(server, "database is not available")
        assert httpx.get(f"{server.url}/healthz").status_code == 503
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    check_it_goes_on(server, approval_site, run, lambda: server.clock.advance(seconds=3))


def test_each_service_down(tmp_path, site):
    four, approval_site = FourProcesses(tmp_path), FakeApprovalSite(site)
    try:
        it, scheduled = four.install(approval_site.guarded()), four.install(package(REPORTS))
        for name in ("registry", "browser", "scheduler"):
            four.processes[name].kill()
        replies = {
            "registry": four.upload("POST", "/digital-humans", package(name="New")),
            "browser": four.http.put(f"{it.path}/login", json={"cookies": []}),
            "scheduler": four.http.get("/due-times?every=1h"),
        }
        for name, reply in replies.items():
            assert reply.status_code == 503
            assert name in reply.json()["detail"]
        it.change(mode="act")
        scheduled.change(schedules=[{"cron": "* * * * * *"}])
        run = it.start(["a", "b"])
        four.processes["runner"].kill()
        assert "Start it with `deskhand up`" in four.cli("list").stderr

        four.start(*four.processes)
        check_it_goes_on(four, approval_site, run)
        assert scheduled.finished_runs(1)
        assert len(four.get("/digital-humans")["items"]) == 2
    finally:
        four.stop()


@pytest.mark.limit("http.MAX_REPLY_BYTES")
@pytest.mark.slow
def test_a_model_that_hangs_or_streams_rubbish(server, model, scripted_team, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 1 << 20)
    chunk = {"choices": [{"index": 0, "delta": {"content": "x" * 50_000}}]}
    it, rule = server.install(), model.rule
    for rubbish, reason in [
        (lambda _: Reply(itertools.repeat(chunk)), "larger than 1 MB"),
        (lambda _: Reply(iter([{"choices": 7}, {"type": "\0"}])), "could not be read"),
        (lambda _: Reply(b"\xff\x00", headers={"Content-Type": "application/json"}), "could not be read"),
    ]:
        model.rule = rubbish
        turn = Conversation(server, scripted_team).says(stream=True).turn
        assert reason in outcome(server, turn, lambda: server.clock.advance(seconds=4))["reason"]

    model.rule = rule
    it.change(mode="act")
    model.will(call("memory_update", set={"seen": 1}))
    run = it.start()
    eventually(lambda: it.memory)
    server.clock.advance(minutes=60)
    assert "deadline" in server.outcome(run)["reason"]
    model.rule = lambda _: report()
    assert it.run()["status"] == "succeeded"
    assert it.memory == {"seen": 1}
