"""A lesson on each real system, from a model's rehearsal and from a person. The system's own data is the truth."""

import json
import re
from pathlib import Path

import pytest

from deskhand_browser.page import helpers
from deskhand_runner.agent.guards.browser import verifier
from tests.support.driver import Driver
from tests.support.lessons import confirm, judge_by, learn, let_it_act, open_lessons, shown_once
from tests.support.model import opening_of, report
from tests.support.packages import package
from tests.support.systems.tasks import Django, Gitea, Trac, WordPress, titles
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

LAYOUTS = Path(__file__).with_name("layouts.js").read_text()


@pytest.fixture(
    params=[Gitea, *(pytest.param(it, marks=pytest.mark.thorough) for it in (Trac, WordPress, Django))],
    ids=lambda it: it.system,
)
def task(request, monkeypatch):
    monkeypatch.setattr(verifier, "READ_BACK_PAUSES", ())  # The clock stands still.
    return request.param(request.getfixturevalue(request.param.system))


@pytest.fixture
def clerk(server, task, request):
    login = [{"url": task.start, "label": "System"}]
    it = server.install(package(system_prompt="Deal with whatever is broken.", browser_login=login))
    it.sign_in(request.getfixturevalue(task.system).login)
    return it


@pytest.fixture
def judged(model, task):
    judged, judge = judge_by(model, lambda text: task.action if "broken" in text else "leave"), model.rule

    def rule(request):
        is_mending = "no longer fits" in opening_of(request)
        return report("I found no such button.", "run_skipped") if is_mending else judge(request)

    model.rule = rule
    return judged


@pytest.fixture
def redraw(monkeypatch):
    install = helpers.INSTALL
    return lambda *changes: monkeypatch.setattr(helpers, "INSTALL", f"{install};({LAYOUTS})({json.dumps(changes)})")


def taught_by_a_rehearsal(server, model, begin, clerk, task):
    items = dict(zip(task.add(taught := titles(2)), taught, strict=True))
    (driver := Driver(server, model, None, begin, clerk)).does("browser_navigate", url=task.start)
    for item, title in items.items():
        task.by_model(driver, item, title)
    learn(server, clerk, driver.ends())
    return [*items]


def taught_by_a_person(server, model, begin, clerk, task):
    items = task.add(taught := titles(2))
    with shown_once(server, clerk) as person:
        task.by_hand(person, taught[0])
        eventually(lambda: task.times_done(items[0]))
    assert clerk.runs()[0]["reason"] is None
    [proposal] = open_lessons(server)
    confirm(server, proposal)
    return items[1:]


def assert_all_done_once(run, task, items):
    assert (run["status"], run["reason"]) == ("succeeded", None)
    assert sorted((write["item"], write["state"]) for write in run["writes"]) == sorted(
        (str(it), "verified") for it in items
    )
    assert [task.times_done(item) for item in items] == [1] * len(items)


def handles_new_items(teach, how_many, server, model, begin, clerk, task, judged):
    items = teach(server, model, begin, clerk, task)
    routine = server.send("GET", f"{clerk.path}/lesson")["lesson"]
    assert not re.search("printer|lift|room", json.dumps(routine))
    working = task.add(titles(1, "fine"))
    items += task.add(titles(how_many))
    let_it_act(clerk)

    run = clerk.start()
    eventually(lambda: clerk.runs()[0]["status"] not in ("queued", "running"), 900)
    assert_all_done_once(server.outcome(run), task, items)
    assert task.times_done(working[0]) == 0

    if how_many and task.system == "trac":
        clerk.run()  # A ticket's page gains a link once the list fits on one page, and so is judged anew.
    judged.clear()
    assert (clerk.run()["status"], judged) == ("skipped", [])
    return working


@pytest.mark.thorough
@pytest.mark.parametrize("teach", [taught_by_a_rehearsal, taught_by_a_person])
def test_a_lesson_handles_thirty_items_over_two_pages(teach, server, model, begin, clerk, task, judged):
    handles_new_items(teach, 30, server, model, begin, clerk, task, judged)


@pytest.mark.parametrize("teach", [pytest.param(taught_by_a_rehearsal, marks=pytest.mark.thorough), taught_by_a_person])
def test_a_lesson_outlasts_a_new_layout(teach, server, model, begin, clerk, task, judged, redraw, is_thorough):
    handles_new_items(teach, 0, server, model, begin, clerk, task, judged)
    changes = ("moved columns", "cards", "renamed classes", "banner")
    for layout in [*([change] for change in changes if is_thorough), changes]:
        redraw(*layout)
        items = task.add(titles(1))
        judged.clear()
        assert_all_done_once(clerk.run(), task, items)
        assert len(judged) == 1, "\n\n".join(judged)

    redraw("renamed button")
    items = task.add(titles(1))
    run = clerk.run()
    assert run["status"] == "failed"
    assert "no longer fits" in run["reason"]
    assert (run["writes"], task.times_done(items[0])) == ([], 0)
