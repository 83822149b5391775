import pytest

from tests.support.approval_site import FakeApprovalSite
from tests.support.packages import ASKS, REPORTS, package
from tests.support.site import Reply
from tests.support.waiting import eventually

NOTIFIES = {"notify": {"system": True}}
SKIPS = "async (run) => run.call('report_to_user', { type: 'run_skipped', message: 'Nothing new.' })"


@pytest.fixture
def heard(server, site):
    """Sets up a default channel. Waits for it to have heard so many messages."""
    site.pages["/default"] = {}
    server.send("POST", "/channels", {"address": f"{site.url}/default"})
    return lambda count: eventually(lambda: len(got := site.seen("/default")) >= count and [it.json for it in got])


@pytest.mark.reuses_server
def test_a_result_is_told_if_the_package_or_the_owner_asks_and_a_skipped_run_never(server, heard):
    server.install(package(SKIPS, output=NOTIFIES), name="Skipper").run()
    (quiet := server.install(package(REPORTS), name="Quiet")).run()
    server.install(package(REPORTS, output=NOTIFIES), name="Loud").run()
    quiet.change(notify={"system": True}, mode="act")
    quiet.run()
    assert [it["title"] for it in heard(2)] == ["Loud finished (rehearsal)", "Quiet finished"]
    assert len(server.get("/notifications", unread=True)["items"]) == 2


@pytest.mark.slow
def test_a_question_an_expired_login_and_a_pause_are_always_told_with_a_public_link(server, site, heard):
    server.restart(public_url="https://deskhand.example.com")
    server.install(package(ASKS, output={"notify": {"system": False}})).run()
    [asked] = heard(1)
    assert asked["text"] == "Go on?\n- Yes\n- No"
    assert asked["link"] == f"https://deskhand.example.com/questions/{server.questions()[0]['id']}"

    check = {"signed_in": {"url": FakeApprovalSite(site).site.url, "selector": "#nobody"}}
    server.install(package(REPORTS, deskhand=check), name="Stranger").run()
    failing = server.install(package("async () => { throw new Error('No.') }"), name="Failing")
    failing.change(notify={"system": False})
    for _ in range(5):
        failing.run()
    assert [it["title"] for it in heard(3)[1:]] == ["Stranger needs you to sign in", "Failing was paused"]


@pytest.mark.reuses_server
def test_notify_channel_reaches_only_the_owners_channels_even_in_a_rehearsal(server, mailbox, heard, drive):
    server.send("POST", "/channels", {"address": mailbox.address})
    run = drive()
    assert "Theirs are: webhook, email" in run.does("notify_channel", channel="https://example.com", message="Hi.")
    run.does("notify_channel", channel="Email", title="价格\r\nBcc: x@example.com", message="<b>Down</b>")
    mail = mailbox.wait_for(1)
    assert mail["Subject"] == "Helper (rehearsal): 价格 Bcc: x@example.com"
    assert mail["Bcc"] is None
    assert "<b>Down</b>" in mail.get_body(["plain"]).get_content()
    run.does("notify_channel", message="To the default.")
    assert [it["text"] for it in heard(1)] == ["To the default."]


@pytest.mark.both_databases
def test_a_channel_that_is_down_fails_no_run_and_is_tried_again_after_a_restart(server, site, heard):
    def sending():
        return server.get("/notifications")["items"][0]["sendings"][0]

    site.pages["/default"] = Reply("Down", 503)
    assert server.install(package(REPORTS, output=NOTIFIES)).run()["status"] == "succeeded"
    eventually(lambda: sending()["problem"] == "It answered HTTP 503. Down")
    site.pages["/default"] = {}
    server.restart()
    server.clock.advance(minutes=1)
    eventually(lambda: sending()["state"] == "sent")
    first, second = heard(2)
    assert first == second
