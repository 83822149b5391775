import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from deskhand_browser.sessions.session import Session
from tests.support.model import call, results_in
from tests.support.packages import package
from tests.support.processes import browsers_of, descendants
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="Looks at processes through /proc")


def started_here(word):
    return [pid for pid, line in descendants(os.getpid()).items() if word in line]


@pytest.mark.parametrize("pairs", [1, pytest.param(5, marks=pytest.mark.thorough)])
def test_runs_of_which_half_time_out_leave_nothing_behind(server, site, pairs):
    site.pages["/hang"] = site.hang
    source = f"""async (run) => {{
      await run.call('browser_navigate', {{ url: '{site.url}' }})
      return run.call('browser_evaluate', {{ function: run.trigger.input, timeout: 2000 }})
    }}"""
    assert browsers_of(os.getpid()) == []

    def in_turn(_):
        helper = server.install(package(source, browser_login=[{"url": site.url, "label": "Site"}]))
        return [helper.run(script)["status"] for script in ("1", "fetch('/hang')") * pairs]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(in_turn, range(3))) == [["succeeded", "failed"] * pairs] * 3
    assert len(browsers_of(os.getpid())) == 1
    eventually(lambda: not started_here("--type=renderer"))

    server.clock.advance(minutes=5)
    eventually(lambda: not started_here("chrom") and not started_here("run-driver"))


@pytest.mark.parametrize("victim", ["chromium", "page", pytest.param("driver", marks=pytest.mark.thorough)])
def test_a_crash_fails_only_the_call_in_flight(driver, site, model, victim):
    site.pages["/hang"] = site.hang
    driver.opens("<script>document.cookie ||= 'id=' + Math.random()</script>", "/work")
    cookie, asked = driver.evaluates("document.cookie"), len(model.requests)
    model.will(call("browser_evaluate", function="fetch('/hang')"))
    eventually(lambda: site.seen("/hang"))
    victims = {
        "chromium": browsers_of(os.getpid()),
        "page": started_here("--type=renderer"),
        "driver": started_here("run-driver"),
    }
    for pid in victims[victim]:
        os.kill(pid, signal.SIGKILL)

    eventually(lambda: len(model.requests) > asked)
    assert "crashed" in results_in(model.requests[-1])[-1]
    assert driver.evaluates("location.pathname + document.cookie") == f"/work{cookie}"


def test_a_crash_just_after_a_step_does_not_send_the_run_back_to_the_page_before(driver, monkeypatch):
    driver.opens("First", "/first")
    save_cookies = Session._save_cookies

    async def crash_first(session):
        monkeypatch.setattr(Session, "_save_cookies", save_cookies)
        for pid in browsers_of(os.getpid()):
            os.kill(pid, signal.SIGKILL)
        await asyncio.to_thread(eventually, lambda: session.page is None)
        return await save_cookies(session)

    monkeypatch.setattr(Session, "_save_cookies", crash_first)
    driver.opens("Second", "/second")
    assert driver.evaluates("location.pathname") == "/second"


def test_stopping_a_run_stops_its_script(driver, site, model, server):
    driver.opens("<p>Page")
    model.will(call("browser_evaluate", function="async () => { for (;;) await fetch('/tick') }"))
    eventually(lambda: site.seen("/tick"))
    server.send("POST", f"/runs/{driver.run['id']}/stop")
    eventually(lambda: not started_here("--type=renderer"))
    assert server.events(driver.run)[-1]["status"] == "stopped"


def test_a_missing_browser_is_explained(server, model, site, begin):
    server.restart(browser="/no/such/chromium")
    begin(server.install())
    assert "DESKHAND_BROWSER is /no/such/chromium" in model.does("browser_navigate", url=site.url)
