"""What a rehearsal writes is its own, until it has ended with no work held."""

import os
from datetime import timedelta

import pytest

from tests.support.approval_site import APPROVE
from tests.support.packages import package, unpack
from tests.support.scripted_team import Team
from tests.support.site import Reply
from tests.support.triggers import ECHOES, Trigger, subscribed
from tests.support.waiting import eventually

reuses_server = pytest.mark.reuses_server

KEEPS_PROGRESS = """async (run) => {
  const done = await run.call('Read', { file_path: 'progress.txt' }).catch(() => '')
  if (done.includes('claim 7')) return 'Nothing to do.'
  await run.call('browser_navigate', { url: run.config.site })
  await run.call('browser_run', { file: '.claude/skills/approve/index.js', params: { id: 7 } }).catch(() => {})
  await run.call('Write', { file_path: 'progress.txt', content: 'claim 7' })
  return 'Approved.'
}"""
WRITES = """async (run) => {
  await run.call('Write', { file_path: 'progress.txt', content: run.trigger.input ?? 'claim 7' })
  return 'Noted.'
}"""


def staged(server, run):
    return [entry["path"] for entry in server.get(f"/runs/{run['id']}/files")["items"]]


def progress(server):
    path = server.workspace() / "progress.txt"
    return path.read_text() if path.exists() else None


@pytest.fixture
def held(server, approval_site):
    """A rehearsal that held work, and noted it as done in a file."""
    return server.install(approval_site.package(KEEPS_PROGRESS)).run()


@pytest.fixture
def switched(server):
    """A package that holds its work back by itself, so that no write is ever held."""
    switch = {"key": "really", "label": "Really", "type": "boolean"}
    return server.install(package(WRITES, config_schema=[switch], deskhand={"act_when": "really"}))


@reuses_server
def test_work_that_was_only_rehearsed_is_still_done_for_real(server, approval_site):
    it = server.install(approval_site.package(KEEPS_PROGRESS))
    it.run()
    it.change(mode="act")
    it.run()
    assert approval_site.approved == [7]
    assert progress(server) == "claim 7"


@reuses_server
def test_the_files_apply_if_no_work_was_held(server):
    run = server.install(package(WRITES)).run()
    assert progress(server) == "claim 7"
    assert staged(server, run) == []


@reuses_server
def test_the_run_sees_its_own_files_over_the_workspace_s(server, driver):
    unpack({"notes/a.txt": b"old", "notes/c.txt": b"other"}, server.workspace())
    driver.does("Edit", file_path="notes/a.txt", old_string="old", new_string="fresh")
    driver.does("Write", file_path="notes/new/b.txt", content="fresh too")
    assert driver.does("Read", file_path="notes/a.txt") == "1\tfresh"
    assert driver.does("Glob", pattern="notes/**/*.txt").split() == ["notes/a.txt", "notes/c.txt", "notes/new/b.txt"]
    assert driver.does("Grep", pattern="fresh", path="notes/new") == "notes/new/b.txt"
    assert driver.does("Grep", pattern="fresh", path="notes/new/b.txt") == "notes/new/b.txt"
    assert (server.workspace() / "notes/a.txt").read_text() == "old"
    assert not (server.workspace() / "notes/new").exists()


@reuses_server
def test_the_browser_s_files_are_staged_too(server, site, driver):
    site.pages["/list.csv"] = Reply(b"a,b")
    driver.opens("<h1>Claims</h1>")
    for _ in range(2):
        driver.does("browser_download", url=f"{site.url}/list.csv")
    driver.does("browser_screenshot", filePath="page.png")
    driver.does("browser_snapshot", filePath="page.txt")
    assert len(staged(server, driver.run)) == 4
    assert [path for path in server.workspace().rglob("*") if path.is_file()] == []


@reuses_server
def test_a_staged_file_can_be_run_or_uploaded(driver):
    driver.opens('<input type="file" aria-label="Receipt">')
    driver.does("Write", file_path="receipt.txt", content="12.50")
    driver.does("browser_upload_file", uid=driver.uid("Receipt"), filePath="receipt.txt")
    assert "12.50" in driver.runs("async () => document.querySelector('input').files[0].text()")


@reuses_server
@pytest.mark.parametrize("path", ["notes", "notes/a.txt/b.txt"])
def test_a_write_that_would_fail_for_real_fails_in_a_rehearsal(server, driver, path):
    unpack({"notes/a.txt": b"old"}, server.workspace())
    assert "Wrote" not in driver.does("Write", file_path=path, content="x")


def test_staged_files_outlast_a_wait_with_a_restart(server, driver):
    driver.does("Write", file_path="progress.txt", content="claim 7")
    driver.is_asked("report_to_user", type="escalation", message="Go on?")
    server.restart()
    driver.gets_answer("Yes")
    assert driver.does("Read", file_path="progress.txt") == "1\tclaim 7"
    assert progress(server) is None


@reuses_server
def test_a_run_that_is_set_to_rehearse_halfway_stages_from_then_on(server, drive):
    driver = drive(mode="act")
    driver.does("Write", file_path="progress.txt", content="claim 6")
    driver.digital_human.change(mode="rehearse")
    driver.does("Write", file_path="progress.txt", content="claim 7")
    assert progress(server) == "claim 6"


@reuses_server
def test_a_later_change_of_the_owner_s_is_not_overwritten(server, driver):
    driver.does("Write", file_path="progress.txt", content="claim 7")
    (path := server.workspace() / "progress.txt").write_text("mine")
    os.utime(path, (path.stat().st_mtime + 1,) * 2)
    run = driver.ends()
    assert progress(server) == "mine"
    assert staged(server, run) == ["progress.txt"]


@reuses_server
def test_the_owner_opens_a_staged_file_from_its_run(server, held):
    assert staged(server, held) == ["progress.txt"]
    assert server.staged_file(held, "progress.txt") == b"claim 7"


@reuses_server
@pytest.mark.parametrize("path", ["missing.txt", "../../../secret_key", "/"])
def test_no_other_file_is_opened_from_a_run(server, held, path):
    assert server.http.get(f"/runs/{held['id']}/file", params={"path": path}).status_code == 404


@reuses_server
def test_the_commands_lead_to_a_staged_file(server, held):
    assert "progress.txt" in server.cli("report", held["id"]).stdout
    assert server.cli("report", held["id"], "--file", "progress.txt").stdout == "claim 7"


def test_staged_files_go_with_the_transcript(server, held):
    assert staged(server, held) == ["progress.txt"]
    server.clock.set(server.clock.now() + timedelta(days=91))
    eventually(lambda: not staged(server, held))
    assert list(server.data.rglob("progress.txt")) == []


@reuses_server
def test_a_staged_file_sets_off_no_trigger(server, approval_site):
    watch = Trigger(server.install(package(ECHOES, subscriptions=subscribed("file", pattern="*.txt"))))
    watch.until_it_works()
    server.install(approval_site.package(KEEPS_PROGRESS)).run()
    (server.workspace() / "later.txt").write_text("x")
    assert watch.payloads(1)[0]["filePath"] == str(server.workspace() / "later.txt")


@reuses_server
def test_applied_files_do_not_set_off_their_own_writer(server):
    it = server.install(package(WRITES, subscriptions=subscribed("file", pattern="*.txt")))
    (watch := Trigger(it)).until_it_works()
    it.run()
    assert "Its own run made this change" in str(watch.handled_deliveries(1))


@reuses_server
@pytest.mark.parametrize("before", [None, "claim 6"])
def test_with_act_when_the_files_are_taken_back_on_leaving_rehearsal(server, switched, before):
    if before:
        (server.workspace() / "progress.txt").write_text(before)
    switched.run("claim 7")
    run = switched.run("claim 8")
    assert progress(server) == "claim 8"
    switched.change(config={"really": True})
    assert progress(server) == before
    assert staged(server, run) == ["progress.txt"]


@reuses_server
def test_with_act_when_a_file_that_the_owner_has_changed_stays(server, switched):
    switched.run()
    (server.workspace() / "progress.txt").write_text("mine")
    switched.change(mode="act")
    assert progress(server) == "mine"


@reuses_server
@pytest.mark.parametrize(("holds_work", "left"), [(True, None), (False, "claim 7")])
def test_a_team_s_files_apply_only_if_no_member_s_work_was_held(
    server, site, approval_site, scripted_team, holds_work, left
):
    lead, scout, writer = scripted_team["Research Lead"], scripted_team["Scout"], scripted_team["Writer"]
    team = Team(
        server, *(server.install(approval_site.guarded(None), name=name) for name in ("Scout", "Writer"))
    ).start()
    lead.sends("Writer")
    writer.does("Write", file_path="progress.txt", content="claim 7")
    lead.sends("Scout")
    assert scout.does("Read", file_path="progress.txt") == "1\tclaim 7"
    if holds_work:
        scout.does("browser_navigate", url=site.url)
        scout.does("browser_run", file=APPROVE, params={"id": 7})
    lead.completes("Done.")
    run = team.outcome()
    assert progress(server) == left
    assert staged(server, run) == (["progress.txt"] if holds_work else [])


@reuses_server
def test_a_conversation_of_its_own_writes_straight_to_the_workspace(server, new_conversation):
    new_conversation().says().does("Write", file_path="progress.txt", content="claim 7")
    assert progress(server) == "claim 7"
