"""From plain instructions to guarded acting, through the console, on each real system. Its own data is the truth."""

import re
from contextlib import contextmanager, nullcontext, suppress

import pytest
from playwright.sync_api import expect

from tests.support.console import ConsoleBrowsers, LiveView, chromium, press
from tests.support.driver import Driver, NoSuchControl
from tests.support.model import call
from tests.support.processes import FourProcesses
from tests.support.server import DigitalHuman
from tests.support.systems.running import query
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

TITLES = [f"The {thing} is broken" for thing in ("printer", "lift", "kettle", "door", "lamp", "scanner")]


@contextmanager
def keep_unchanged(database, table, column, id):
    """Meanwhile the system answers that it has changed this row, and does not."""
    undo = f"UPDATE {table} SET {column} = OLD.{column} WHERE id = {id}"
    query(database, f"CREATE TRIGGER keep_{id} AFTER UPDATE ON {table} WHEN OLD.id = {id} BEGIN {undo}; END")
    try:
        yield
    finally:
        query(database, f"DROP TRIGGER keep_{id}")


class GiteaClose:
    system, name, check = "gitea", "Close Issue", "says “Closed”"

    def __init__(self, gitea):
        self.gitea, self.start = gitea, gitea.issues_url
        self.items = [gitea.add_issue(title) for title in TITLES]

    def prepare(self, driver, number):
        driver.does("browser_navigate", url=f"{self.start}/{number}")
        return driver.uid("Close Issue")

    def is_done(self, number):
        return self.gitea.issue(number)["state"] == "closed"

    def undo(self, number):
        query(self.gitea.database, 'UPDATE issue SET is_closed = 0 WHERE "index" = ?', number)

    def ignore(self, number):
        [row] = query(self.gitea.database, 'SELECT id FROM issue WHERE "index" = ?', number)
        return keep_unchanged(self.gitea.database, "issue", "is_closed", row["id"])


class TracResolve:
    system, name, check = "trac", "Resolve", "says “closed”"

    def __init__(self, trac):
        self.trac, self.start = trac, f"{trac.url}/report/1"
        self.items = [trac.add_ticket(title) for title in TITLES]

    def prepare(self, driver, number):
        driver.does("browser_navigate", url=f"{self.trac.url}/ticket/{number}")
        driver.clicks("Modify Ticket")
        driver.fills("resolve", True)
        if number == self.items[0]:
            driver.does("browser_wait_for", timeout=2_500)  # For the preview that a timer posts.
        return driver.uid("Submit changes")

    def is_done(self, number):
        return self.trac.ticket(number)["status"] == "closed"

    def undo(self, number):
        query(self.trac.database, "UPDATE ticket SET status = 'new', resolution = '' WHERE id = ?", number)

    def ignore(self, number):
        return keep_unchanged(self.trac.database, "ticket", "status", number)


class WordPressSpam:
    system, name, check = "wordpress", "Spam", "It checks that"

    def __init__(self, wordpress):
        self.wordpress, self.start = wordpress, wordpress.comments_url
        self.items = wordpress.add_comments(*TITLES)

    def prepare(self, driver, id):
        driver.does("browser_navigate", url=self.start)
        driver.does("browser_snapshot")
        return driver.uid("Mark this comment as spam", after=TITLES[self.items.index(id)])

    def is_done(self, id):
        return self.wordpress.comment_status(id) == "spam"

    def undo(self, id):
        self.wordpress.query(f"UPDATE wp_comments SET comment_approved = '0' WHERE comment_ID = {id}")

    @contextmanager
    def ignore(self, id):
        keep = f"SET NEW.comment_approved = IF(OLD.comment_ID = {id}, '0', NEW.comment_approved)"
        self.wordpress.query(f"CREATE TRIGGER keep_{id} BEFORE UPDATE ON wp_comments FOR EACH ROW {keep}")
        try:
            yield
        finally:
            self.wordpress.query(f"DROP TRIGGER keep_{id}")


class DjangoDeactivate:
    system, name, check = "django_admin", "Save", "“is_active” is not ticked"

    def __init__(self, admin):
        admin.reset()
        self.admin, self.start = admin, admin.users_url
        self.items = [admin.add_user(title.split()[1]) for title in TITLES]

    def prepare(self, driver, id):
        driver.does("browser_navigate", url=f"{self.start}{id}/change/")
        driver.fills("Active", False)
        return driver.uid('Save"')

    def is_done(self, id):
        return not self.admin.query("SELECT is_active FROM auth_user WHERE id = ?", id)[0]["is_active"]

    def undo(self, id):
        self.admin.query("UPDATE auth_user SET is_active = 1 WHERE id = ?", id)

    def ignore(self, id):
        return keep_unchanged(self.admin.database, "auth_user", "is_active", id)


class VendureDisable:
    """Its pages read and write through GraphQL."""

    system, name, check = "vendure", "Update", "“enabled” is not ticked"

    def __init__(self, vendure):
        self.vendure, self.start = vendure, vendure.products_url
        self.items = [vendure.add_product(title) for title in TITLES]

    def sign_in(self, page):
        press(page, "Open to log in")
        view = LiveView(page)
        expect(view.address).to_have_value(re.compile("/admin/login"))
        page.get_by_label("Type into the page").focus()
        eventually(
            lambda: (
                page.locator("#live[data-is-typing]").count()
                or page.keyboard.press("Tab")
                or page.wait_for_timeout(1500)
            )
        )
        view.type_into_focused_field(self.vendure.user, self.vendure.password)
        expect(view.address).not_to_have_value(re.compile("/admin/login"))
        view.finish()

    def prepare(self, driver, id):
        driver.does("browser_navigate", url=f"{self.start}/{id}")
        driver.does("browser_wait_for", text="Enabled", timeout=60_000)
        driver.fills("Enabled", False)
        return driver.uid('Update"')

    def is_done(self, id):
        return not self.vendure.product(id)["enabled"]

    def undo(self, id):
        self.vendure.query("UPDATE product SET enabled = 1 WHERE id = ?", id)

    def ignore(self, id):
        self.vendure.keep_enabled(id)
        return nullcontext()  # No other test goes through its products.


@pytest.fixture
def deskhand(tmp_path, model):
    deskhand = FourProcesses(tmp_path, DESKHAND_MODEL="openai:scripted", DESKHAND_MODEL_BASE_URL=f"{model.url}/v1")
    yield deskhand
    deskhand.stop()


@pytest.fixture
def page(deskhand):
    with chromium() as browser:
        browsers = ConsoleBrowsers(browser, deskhand)
        yield browsers.enter()
        browsers.leave()


@pytest.fixture
def create(deskhand, page, model):
    """Writes a Digital Human in the console, and returns a function that starts a run of it there."""

    def create(url, login):
        page.goto("/new?way=write")
        page.get_by_role("textbox", name="Name").fill("Clerk")
        page.get_by_label("Instructions").fill("Deal with whatever is broken: at most 3 a run, and never twice.")
        page.get_by_label("Address of the system").fill(url)
        press(page, "Create")
        expect(page.get_by_text("It has not run yet")).to_be_visible()
        it = DigitalHuman(deskhand, page.url.rpartition("/")[2])
        if callable(login):
            login(page)
        else:
            it.sign_in(login)

        def press_run_now(_):
            asked = len(model.requests)
            page.goto(it.path)
            press(page, "Run now")
            eventually(lambda: len(model.requests) > asked)
            return it.runs()[0]

        return lambda: Driver(deskhand, model, None, press_run_now, it)

    return create


def tries(driver, task, *numbers):
    for number in numbers:
        with suppress(NoSuchControl):  # The item is done, and its page no longer offers that.
            driver.does("browser_click", uid=task.prepare(driver, task.items[number]))


def done(task):
    return [number for number, item in enumerate(task.items) if task.is_done(item)]


@pytest.mark.parametrize(
    "Task",
    [
        GiteaClose,
        pytest.param(TracResolve, marks=pytest.mark.thorough),
        pytest.param(WordPressSpam, marks=pytest.mark.thorough),
        DjangoDeactivate,
        pytest.param(VendureDisable, marks=pytest.mark.thorough),
    ],
)
def test_one_rehearsal_leads_to_a_cap_once_each_and_proof(Task, request, deskhand, page, model, create):
    system = request.getfixturevalue(Task.system)
    task = Task(system)
    run = create(task.start, getattr(task, "sign_in", system.login))
    draft = page.locator("#draft")

    tries(driver := run(), task, 0, 1)
    driver.ends()
    assert done(task) == []
    page.reload()
    expect(page.locator(".run .writes")).to_contain_text(re.compile(f"{task.name}.*printer", re.IGNORECASE))
    expect(draft.get_by_label("Name of the action")).to_have_value(task.name)
    expect(draft.get_by_label("Times a run")).to_have_value("3")
    draft.get_by_label("Times a run").fill("2")
    press(draft, "Accept, and let it act")
    expect(draft).to_have_count(0)

    tries(driver := run(), task, 0, 1, 2)
    assert [write["state"] for write in driver.ends()["writes"]] == ["sent", "sent", "refused"]
    assert done(task) == [0, 1]
    page.reload()
    expect(draft).to_contain_text(task.check)
    press(draft, "Accept")
    expect(draft).to_have_count(0)

    task.undo(task.items[0])
    tries(driver := run(), task, 0)
    uid, asked = task.prepare(driver, task.items[2]), len(model.requests)
    model.will(call("browser_click", uid=uid))
    eventually(lambda: task.is_done(task.items[2]))
    deskhand.crash("runner")
    eventually(lambda: len(model.requests) > asked, 90)
    tries(driver, task, 3, 4)
    writes = driver.ends()["writes"]
    assert [write["reason"] for write in writes] == ["done_already", "read_back", "read_back", "cap_reached"]
    assert done(task) == [1, 2, 3]

    with task.ignore(task.items[5]):
        tries(driver := run(), task, 5)
        assert [write["state"] for write in driver.ends()["writes"]] == ["failed"]
    assert done(task) == [1, 2, 3]


def test_djangos_bulk_delete_counts_each_item_and_goes_through_its_confirmation(django_admin, page, create):
    django_admin.reset()
    for name in ("ann", "bo", "cy", "di"):
        django_admin.add_user(name)
    run = create(django_admin.users_url, django_admin.login)

    def deletes(driver, *names):
        driver.does("browser_navigate", url=django_admin.users_url)
        for name in names:
            driver.fills(f"Select this object for an action - {name}", True)
        driver.fills("Action", "Delete selected users")
        if "Yes, I" in driver.clicks("Go"):
            driver.clicks("Yes, I")

    deletes(driver := run(), "ann", "bo")
    driver.ends()
    page.reload()
    expect(page.get_by_label("Name of the action")).to_have_value("Delete selected users")
    press(page.locator("#draft"), "Accept, and let it act")
    expect(page.locator("#draft")).to_have_count(0)

    deletes(driver := run(), "ann", "bo")
    deletes(driver, "cy", "di")
    writes = driver.ends()["writes"]
    assert [write["state"] for write in writes] == ["sent", "sent", "refused", "refused"]
    assert {"ann", "bo", "cy", "di"} & django_admin.users().keys() == {"cy", "di"}


def test_on_streamlit_the_owner_is_told_which_guards_hold(streamlit, page, create):
    streamlit.add_claim("Taxi", 31.0)
    run = create(streamlit.url, streamlit.login)
    (driver := run()).does("browser_navigate", url=streamlit.url)
    driver.does("browser_wait_for", timeout=3_000)
    driver.ends()
    page.reload()
    press(page.locator("#draft"), "Accept")  # That its WebSocket may open.
    expect(page.locator("#draft")).to_have_count(0)

    (driver := run()).does("browser_navigate", url=streamlit.url)
    driver.does("browser_wait_for", text="Approve", timeout=60_000)
    driver.clicks('Claim"')
    driver.clicks(r"Claim \d+: Taxi")
    with suppress(NoSuchControl):
        driver.clicks("Approve")
    driver.ends()
    page.reload()
    expect(page.locator("#draft")).to_contain_text("A cap, once for each item and reading back do not hold.")
