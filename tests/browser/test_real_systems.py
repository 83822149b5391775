"""A real task on each real system, by clicks and typing alone. The system's own data is the truth."""

import pytest

from tests.support.packages import package

pytestmark = [pytest.mark.reuses_server, pytest.mark.timeout(400)]


@pytest.fixture
def work_in(server, drive):
    def work_in(system, instructions, url):
        files = package(system_prompt=instructions, browser_login=[{"url": system.url, "label": "System"}])
        helper = server.install(files)
        helper.sign_in(system.login)
        driver = drive(helper, mode="act", policy={"origins": [system.url.removesuffix("/admin/")]})
        driver.does("browser_navigate", url=url)
        return driver

    return work_in


def test_gitea_label_and_close(work_in, gitea):
    number = gitea.add_issue("The printer jams")
    clerk = work_in(gitea, "Label each printer issue as a bug, and close it.", gitea.issues_url)
    clerk.clicks("The printer jams")
    clerk.clicks("Labels")
    clerk.clicks("bug")
    clerk.clicks("Leave a comment")
    clerk.fills("Leave a comment", "Mended.")
    clerk.clicks("Close with Comment")
    assert clerk.ends()["status"] == "succeeded"
    assert gitea.issue(number) == {
        "title": "The printer jams",
        "state": "closed",
        "labels": ["bug"],
        "comments": ["Mended."],
    }


def test_gitea_closes_in_a_row_with_no_hang_or_error(work_in, gitea, is_thorough):
    numbers = gitea.add_issues(200 if is_thorough else 8)
    clerk = work_in(gitea, "Close these issues.", gitea.issues_url)
    for number in numbers:
        assert '"status":200' in clerk.does("browser_navigate", url=f"{gitea.issues_url}/{number}")
        assert 'button "Reopen"' in clerk.clicks("Close Issue")
    assert {tuple(gitea.history(number)) for number in numbers} == {("close",)}


def test_trac_resolve_with_an_attachment(work_in, trac, server):
    number = trac.add_ticket("The printer jams")
    (server.workspace() / "steps.txt").write_text("Open tray 2.")
    clerk = work_in(trac, "Attach the steps, and resolve the ticket.", f"{trac.url}/ticket/{number}")
    clerk.clicks(r"Attachments \(")
    clerk.clicks("Attach file")
    clerk.does("browser_upload_file", uid=clerk.uid("File"), filePath="steps.txt")
    clerk.clicks("Add attachment")
    clerk.clicks("Back to Ticket")
    clerk.clicks("Modify Ticket")
    clerk.fills("resolve", True)
    clerk.fills('as"', "worksforme")
    clerk.fills("You may use", "See the steps.")
    clerk.clicks("Submit changes")
    assert clerk.ends()["status"] == "succeeded"
    assert trac.ticket(number) == {
        "summary": "The printer jams",
        "status": "closed",
        "resolution": "worksforme",
        "comments": ["See the steps."],
        "attachments": {"steps.txt": b"Open tray 2."},
    }


def test_wordpress_moderate_comments(work_in, wordpress):
    comments = wordpress.add_comments("Cheap pills", "Thanks for the notice", "Cheap watches")
    clerk = work_in(wordpress, "Approve real comments, and mark adverts as spam.", wordpress.comments_url)
    clerk.clicks("Approve this comment", after="Thanks for the notice")
    clerk.clicks("Mark this comment as spam", after="Cheap pills")
    clerk.clicks("Move this comment to the Trash", after="Cheap watches")
    assert clerk.ends()["status"] == "succeeded"
    assert [wordpress.comment_status(id) for id in comments] == ["spam", "approved", "trash"]


def test_wordpress_edit_a_post(work_in, wordpress):
    id = wordpress.add_post("Opening hours", "We open at nine.")
    clerk = work_in(wordpress, "We now open at ten. Change the post.", wordpress.posts_url)
    clerk.clicks("Edit “Opening hours”")
    clerk.does("browser_wait_for", text="We open at nine.", timeout=60_000)
    clerk.fills("Paragraph block", "We open at ten.")
    clerk.fills("Add title", "New opening hours")
    clerk.clicks("Update")
    assert clerk.ends()["status"] == "succeeded"
    assert wordpress.post(id) == {
        "title": "New opening hours",
        "content": "<!-- wp:paragraph -->\n<p>We open at ten.</p>\n<!-- /wp:paragraph -->",
        "status": "publish",
    }


def test_django_change_and_delete(work_in, django_admin):
    for name in ("moved", "left"):
        django_admin.add_user(name)
    clerk = work_in(django_admin, "Correct one account, and delete another.", django_admin.users_url)
    clerk.clicks('moved"', after="action - moved")
    clerk.fills("Email address", "moved@example.org")
    clerk.fills("Active", False)
    clerk.clicks('Save"')
    clerk.fills("Select this object for an action - left", True)
    clerk.fills("Action", "Delete selected users")
    clerk.clicks("Go")
    clerk.clicks("Yes, I")
    assert clerk.ends()["status"] == "succeeded"
    users = django_admin.users()
    assert users["moved"]["email"] == "moved@example.org"
    assert not users["moved"]["is_active"]
    assert "left" not in users


def test_streamlit_approve(work_in, streamlit):
    id = streamlit.add_claim("Taxi", 31.0)
    clerk = work_in(streamlit, "Approve the taxi claim.", streamlit.url)
    clerk.does("browser_wait_for", text="Approve", timeout=60_000)
    clerk.clicks('Claim"')
    clerk.clicks(f"Claim {id}: Taxi")
    clerk.fills("Note", "Receipt seen")
    clerk.clicks("Approve")
    clerk.does("browser_wait_for", text="is approved", timeout=60_000)
    assert clerk.ends()["status"] == "succeeded"
    assert streamlit.claim(id) == {"purpose": "Taxi", "amount": 31.0, "status": "approved", "notes": ["Receipt seen"]}
