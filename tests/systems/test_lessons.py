"""A lesson on each real system, from a model's rehearsal and from a person. The system's own data is the truth."""

import json
import re
from itertools import count
from pathlib import Path

import pytest

from deskhand_browser.page import helpers
from deskhand_runner.agent.guards.browser import verifier
from tests.support.driver import Driver
from tests.support.lessons import confirm, judge_by, learn, let_it_act, open_lessons, shown_once
from tests.support.model import report
from tests.support.packages import package
from tests.support.systems.running import query
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

LAYOUTS = Path(__file__).with_name("layouts.js").read_text()
THINGS = ("printer", "lift", "kettle", "door", "lamp", "scanner")
_numbers = count(100)


def titles(how_many, state="broken"):
    return [f"The {THINGS[n % 6]} in room {next(_numbers)} is {state}" for n in range(how_many)]


class Gitea:
    system, action = "gitea", "Close Issue"

    def __init__(self, gitea):
        query(gitea.database, "UPDATE issue SET is_closed = 1")
        self.gitea, self.start = gitea, gitea.issues_url

    def add(self, titles):
        return [self.gitea.add_issue(title) for title in titles]

    def by_model(self, driver, number, title):
        driver.does("browser_navigate", url=f"{self.start}/{number}")
        driver.clicks("Close Issue")

    def by_hand(self, person, title):
        person.clicks(f"a:text('{title}')")
        person.clicks("#status-button")

    def times_done(self, number):
        return self.gitea.history(number).count("close")


class Trac:
    system, action = "trac", "Resolve"

    def __init__(self, trac):
        query(trac.database, "UPDATE ticket SET status = 'closed'")
        self.trac, self.start = trac, f"{trac.url}/report/1?max=20"

    def add(self, titles):
        return [self.trac.add_ticket(title) for title in titles]

    def by_model(self, driver, number, title):
        driver.does("browser_navigate", url=self.start)
        driver.does("browser_snapshot")
        driver.clicks(title)
        driver.clicks("Modify Ticket")
        driver.fills("resolve", True)
        driver.clicks("Submit changes")

    def by_hand(self, person, title):
        person.clicks(f"a:text('{title}')")
        person.clicks("a:text('Modify Ticket')")
        person.clicks("#action_resolve")
        person.picks("#action_resolve_resolve_resolution", "wontfix")
        person.clicks("[name=submit]")

    def times_done(self, number):
        changes = "SELECT * FROM ticket_change WHERE ticket = ? AND field = 'status' AND newvalue = 'closed'"
        return len(query(self.trac.database, changes, number))


class WordPress:
    system, action = "wordpress", "Spam"

    def __init__(self, wordpress):
        wordpress.query("UPDATE wp_comments SET comment_approved = 'trash'")
        self.wordpress, self.start = wordpress, wordpress.comments_url

    def add(self, titles):
        return self.wordpress.add_comments(*titles)

    def by_model(self, driver, id, title):
        driver.does("browser_navigate", url=self.start)
        driver.does("browser_snapshot")
        driver.clicks("Mark this comment as spam", after=title)

    def by_hand(self, person, title):
        person.points_at(f"p:text('{title}')")
        person.clicks(f"tr:has-text('{title}') .spam a")

    def times_done(self, id):
        return int(self.wordpress.comment_status(id) == "spam")


class Django:
    system, action = "django_admin", "Save"

    def __init__(self, admin):
        admin.reset()
        self.admin, self.start = admin, admin.users_url

    def add(self, titles):
        return [self.admin.add_user(title.replace(" ", "_")) for title in titles]

    def by_model(self, driver, id, title):
        driver.does("browser_navigate", url=f"{self.start}{id}/change/")
        driver.fills("Active", False)
        driver.clicks('Save"')

    def by_hand(self, person, title):
        person.clicks(f"a:text('{title.replace(' ', '_')}')")
        person.clicks("label:text('Active')")
        person.clicks("[name=_save]")

    def times_done(self, id):
        return len(self.admin.query("SELECT * FROM django_admin_log WHERE object_id = ?", str(id)))


@pytest.fixture(params=[Gitea, Trac, WordPress, Django], ids=lambda it: it.system)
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
    return judge_by(model, lambda text: task.action if "broken" in text else "leave")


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
    model.will(report("I found no such button.", "run_skipped"))
    run = clerk.run()
    assert run["status"] == "failed"
    assert "no longer fits" in run["reason"]
    assert (run["writes"], task.times_done(items[0])) == ([], 0)
