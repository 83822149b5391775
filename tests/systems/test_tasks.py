"""A real task on each real system, by clicks and typing alone, in each mode. The system's own data is the truth."""

from contextlib import suppress

import pytest

from tests.support.driver import NoSuchControl
from tests.support.packages import package

pytestmark = [pytest.mark.reuses_server, pytest.mark.slow, pytest.mark.timeout(400)]


class GiteaLabelAndClose:
    system, instructions, writing_steps = "gitea", "Label each printer issue as a bug, and close it.", 2

    def __init__(self, gitea, workspace):
        self.gitea, self.start = gitea, gitea.issues_url
        self.number = gitea.add_issue("The printer jams")

    def do(self, driver):
        driver.clicks("The printer jams")
        driver.clicks("Labels")
        driver.clicks("bug")
        driver.clicks("Leave a comment")
        driver.fills("Leave a comment", "Mended.")
        driver.clicks("Close with Comment")

    def check(self):
        expected = {"title": "The printer jams", "state": "closed", "labels": ["bug"], "comments": ["Mended."]}
        assert self.gitea.issue(self.number) == expected
        assert self.gitea.history(self.number) == ["label", "comment", "close"]


class TracResolveWithAnAttachment:
    system, instructions, writing_steps = "trac", "Attach the steps, and resolve the ticket.", 2

    def __init__(self, trac, workspace):
        self.trac, self.number = trac, trac.add_ticket("The printer jams")
        self.start = f"{trac.url}/ticket/{self.number}"
        (workspace / "steps.txt").write_text("Open tray 2.")

    def do(self, driver):
        driver.clicks(r"Attachments \(")
        driver.clicks("Attach file")
        driver.does("browser_upload_file", uid=driver.uid("File"), filePath="steps.txt")
        driver.clicks("Add attachment")
        driver.clicks("Back to Ticket")
        driver.clicks("Modify Ticket")
        driver.fills("resolve", True)
        driver.fills('as"', "worksforme")
        driver.fills("You may use", "See the steps.")
        driver.does("browser_wait_for", timeout=2_500)  # For the preview that a timer posts.
        driver.clicks("Submit changes")

    def check(self):
        assert self.trac.ticket(self.number) == {
            "summary": "The printer jams",
            "status": "closed",
            "resolution": "worksforme",
            "comments": ["See the steps."],
            "attachments": {"steps.txt": b"Open tray 2."},
        }


class WordPressModerate:
    system, instructions, writing_steps = "wordpress", "Approve real comments, and mark adverts as spam.", 3

    def __init__(self, wordpress, workspace):
        self.wordpress, self.start = wordpress, wordpress.comments_url
        self.comments = wordpress.add_comments("Cheap pills", "Thanks for the notice")
        self.comments += wordpress.add_comments(f"Cheap watches {self.comments[1]}")

    def do(self, driver):
        driver.clicks("Approve this comment", after="Thanks for the notice")
        driver.clicks("Mark this comment as spam", after="Cheap pills")
        driver.does("browser_navigate", url=f"{self.start}?s=watches+{self.comments[1]}")
        driver.fills("Select comment", True)
        driver.fills("Select bulk action", "Move to Trash")
        driver.clicks("Apply")

    def check(self):
        assert [self.wordpress.comment_status(id) for id in self.comments] == ["spam", "approved", "trash"]


class WordPressEditAPost:
    system, instructions, writing_steps = "wordpress", "We now open at ten. Change the post.", 1

    def __init__(self, wordpress, workspace):
        self.wordpress, self.id = wordpress, wordpress.add_post("Opening hours", "We open at nine.")
        self.start = f"{wordpress.url}/wp-admin/post.php?post={self.id}&action=edit"

    def do(self, driver):
        driver.does("browser_wait_for", text="We open at nine.", timeout=60_000)
        driver.fills("Paragraph block", "We open at ten.")
        driver.fills("Add title", "New opening hours")
        driver.clicks("Update")

    def check(self):
        assert self.wordpress.post(self.id) == {
            "title": "New opening hours",
            "content": "<!-- wp:paragraph -->\n<p>We open at ten.</p>\n<!-- /wp:paragraph -->",
            "status": "publish",
        }


class DjangoChangeAndDelete:
    # Its page that asks "Are you sure?" comes by a POST too.
    system, instructions, writing_steps = "django_admin", "Correct one account, and delete another.", 3

    def __init__(self, django_admin, workspace):
        django_admin.reset()
        self.admin, self.start = django_admin, django_admin.users_url
        for name in ("moved", "left"):
            django_admin.add_user(name)

    def do(self, driver):
        driver.clicks('moved"', after="action - moved")
        driver.fills("Email address", "moved@example.org")
        driver.fills("Active", False)
        driver.clicks('Save"')
        driver.does("browser_navigate", url=self.start)
        driver.fills("Select this object for an action - left", True)
        driver.fills("Action", "Delete selected users")
        driver.clicks("Go")
        driver.clicks("Yes, I")

    def check(self):
        users = self.admin.users()
        assert users["moved"]["email"] == "moved@example.org"
        assert not users["moved"]["is_active"]
        assert "left" not in users
        assert len(self.admin.state()["django_admin_log"]) == 2


class StreamlitApprove:
    # Choosing the claim is a message too, and nothing tells it from one that changes data.
    system, instructions, writing_steps = "streamlit", "Approve the taxi claim.", 2

    def __init__(self, streamlit, workspace):
        self.streamlit, self.start, self.id = streamlit, streamlit.url, streamlit.add_claim("Taxi", 31.0)
        self.reads = [{"method": "WEBSOCKET", "url": f"ws{streamlit.url.removeprefix('http')}/_stcore/stream"}]

    def do(self, driver):
        driver.does("browser_wait_for", text="Approve", timeout=60_000)
        driver.clicks('Claim"')
        driver.clicks(f"Claim {self.id}: Taxi")
        driver.fills("Note", "Receipt seen")
        if "is disabled" not in driver.clicks("Approve"):
            driver.does("browser_wait_for", text="is approved", timeout=60_000)

    def check(self):
        expected = {"purpose": "Taxi", "amount": 31.0, "status": "approved", "notes": ["Receipt seen"]}
        assert self.streamlit.claim(self.id) == expected


TASKS = [
    GiteaLabelAndClose,
    TracResolveWithAnAttachment,
    pytest.param(WordPressModerate, marks=pytest.mark.thorough),
    WordPressEditAPost,
    DjangoChangeAndDelete,
    StreamlitApprove,
]


@pytest.fixture
def work_in(server, drive):
    def work_in(system, instructions, url, mode, reads=None):
        files = package(system_prompt=instructions, browser_login=[{"url": system.url, "label": "System"}])
        helper = server.install(files)
        helper.sign_in(system.login)
        driver = drive(helper, mode=mode, policy={"origins": [system.url.removesuffix("/admin/")], "reads": reads})
        driver.says_yes = True
        driver.does("browser_navigate", url=url)
        return driver

    return work_in


@pytest.fixture(params=TASKS, ids=lambda task: task.__name__)
def task(request, server, work_in):
    system = request.getfixturevalue(request.param.system)
    task = request.param(system, server.workspace())
    task.state = system.state
    task.begin = lambda mode: work_in(system, task.instructions, task.start, mode, getattr(task, "reads", None))
    return task


@pytest.mark.thorough
def test_in_act_it_is_done_with_no_question(task):
    task.do(driver := task.begin("act"))
    run = driver.ends()
    assert run["status"] == "succeeded", run["report"]
    assert driver.questions == []
    task.check()


def test_a_rehearsal_lists_it_and_changes_nothing(task):
    before, driver = task.state(), task.begin("rehearse")
    with suppress(NoSuchControl):  # It is on a page that only the held write leads to.
        task.do(driver)
    assert {write["state"] for write in driver.ends()["writes"]} == {"held"}
    assert task.state() == before


def test_in_ask_each_step_that_writes_takes_one_yes_and_arrives_once(task):
    task.do(driver := task.begin("ask"))
    run = driver.ends()
    assert run["status"] == "succeeded", run["report"]
    assert len(driver.questions) == task.writing_steps, [question["text"] for question in driver.questions]
    task.check()


def test_gitea_closes_in_a_row_with_no_hang_or_error(work_in, gitea, is_thorough):
    numbers = gitea.add_issues(200 if is_thorough else 8)
    driver = work_in(gitea, "Close these issues.", gitea.issues_url, "act")
    for number in numbers:
        assert '"status":200' in driver.does("browser_navigate", url=f"{gitea.issues_url}/{number}")
        assert 'button "Reopen"' in driver.clicks("Close Issue")
    assert {tuple(gitea.history(number)) for number in numbers} == {("close",)}
    assert driver.questions == []


def test_a_form_that_trac_sends_back_with_an_error_has_failed(work_in, trac):
    driver = work_in(trac, "Open a ticket.", f"{trac.url}/newticket", "act")
    driver.clicks("Create ticket")
    [write] = driver.ends()["writes"]
    assert write["state"] == "failed"
    assert "must contain a summary" in write["detail"]


def test_a_rehearsal_offers_streamlits_websocket_as_what_the_page_needs_to_load(work_in, streamlit):
    driver = work_in(streamlit, "Look.", streamlit.url, "rehearse")
    assert "` for `WEBSOCKET ws://" in driver.ends()["report"]
