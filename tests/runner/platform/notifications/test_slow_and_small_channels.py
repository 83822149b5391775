"""Channels that answer late, count bytes, or make mentions of plain text."""

import time

import pytest

from deskhand_runner.platform.notifications import senders
from deskhand_runner.platform.notifications.addresses import read_address
from tests.support.approval_site import FakeApprovalSite
from tests.support.packages import package
from tests.support.waiting import eventually


def tell(server, address, text="Done."):
    server.send("POST", "/channels", {"address": address})
    it = server.install(package("async (run) => run.trigger.input"))
    it.change(notify={"system": True})
    it.run(text)


def sending(server):
    return server.get("/notifications")["items"][0]["sendings"][0]


def ntfy_at(site):
    return f"ntfy://{site.url.removeprefix('http://')}/topic?mode=private"


def test_a_channel_that_takes_five_seconds_gets_one_copy(server, site):
    site.pages["/"] = lambda _: time.sleep(5) or {}
    tell(server, ntfy_at(site))
    eventually(lambda: sending(server)["state"] == "sent")
    assert len(site.seen("/")) == 1


@pytest.mark.parametrize("address", [ntfy_at, lambda site: f"{site.url}/"], ids=["apprise", "webhook"])
def test_a_channel_that_never_answers_gets_two_copies(server, site, monkeypatch, address):
    monkeypatch.setattr(senders, "SECONDS_A_TRY", 0.5)
    monkeypatch.setattr(senders, "SECONDS_TO_ANSWER", 0.3)
    site.pages["/"] = site.hang
    tell(server, address(site))
    eventually(lambda: server.clock.advance(minutes=1) or sending(server)["state"] == "failed")
    assert len(site.seen("/")) == 2


def test_ntfy_gets_at_most_4096_bytes(server, site):
    site.pages["/"] = {}
    tell(server, ntfy_at(site), "审批通过" * 3000)
    message = eventually(lambda: site.seen("/"))[0].json["message"]
    assert 3000 < len(message.encode()) <= 4096
    assert "/runs/" in message


def test_mattermost_gets_its_own_form_and_no_mention(server, site):
    site.pages[hook := f"/hooks/{'a1' * 13}"] = "ok"
    tell(server, site.url + hook, "@channel <@123> ask all@here.example")
    text = eventually(lambda: site.seen(hook))[0].json["text"]
    assert "＠channel ‹@123> ask all@here.example" in text
    assert "/runs/" in text


def test_port_465_speaks_tls_from_the_start():
    assert read_address("mailtos://localhost:465?to=a@example.com&from=a@example.com", "").url.endswith("&mode=ssl")


def test_by_default_only_a_failure_and_a_run_that_wrote_are_told(server, site):
    it = server.install(FakeApprovalSite(site).guarded(), name="Approver")
    it.run(["A"])
    it.change(mode="act")
    for input in ([], ["A"], None):
        it.run(input)
    assert [it["title"] for it in server.get("/notifications")["items"]] == ["Approver failed", "Approver finished"]


def test_a_run_that_wrote_cannot_keep_quiet_by_calling_itself_skipped(server, site):
    routine = """async (run) => {
      await run.call('browser_navigate', { url: run.config.site })
      await run.call('browser_run', { file: '.claude/skills/approve/index.js', params: { id: 'A' } })
      await run.call('report_to_user', { type: 'run_skipped', message: 'Nothing to do.' })
    }"""
    (it := server.install(FakeApprovalSite(site).guarded(routine), name="Approver")).change(mode="act")
    it.run()
    assert [it["title"] for it in server.get("/notifications")["items"]] == ["Approver finished"]
