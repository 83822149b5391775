"""What a model or a routine can ask of its tools, and what an event can bring."""

import sys

import pytest

from deskhand_runner.agent.tools import shell
from tests.support.approval_site import FakeApprovalSite, states
from tests.support.model import opening_of, report
from tests.support.packages import ROOT, package, unpack
from tests.support.site import Reply
from tests.support.triggers import ECHOES, Trigger
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server


def test_the_result_of_a_script(driver, lower_limit):
    lower_limit("scripts.MAX_RESULT_CHARACTERS", 100)
    driver.opens("<p>Page")
    assert "the limit is 100" in driver.evaluates("() => 'a'.repeat(101)")


def test_the_size_of_a_file(driver, site, lower_limit):
    lower_limit("commands.MAX_FILE_BYTES", 1_000)
    site.pages["/large"] = "a" * 1001
    driver.opens("<p>Page")
    assert "at most" in driver.does("Write", file_path="large", content="a" * 1_001)
    assert "larger than" in driver.does("browser_download", url=f"{site.url}/large")


def test_redirects(driver, site, lower_limit):
    lower_limit("download.MAX_REDIRECTS", 2)
    lower_limit("web.MAX_REDIRECTS", 2)
    site.pages["/loop"] = Reply(status=302, headers={"Location": "/loop"})
    driver.opens("<p>Page")
    assert "more than 2 times" in driver.does("browser_download", url=f"{site.url}/loop")
    assert "Error" in driver.does("WebFetch", url=f"{site.url}/loop")
    assert len(site.seen("/loop")) == 4


def test_the_matches_of_a_search(driver, server, lower_limit):
    lower_limit("search.MAX_MATCHES", 2)
    unpack({f"{n}.txt": b"" for n in range(3)}, server.workspace())
    assert driver.does("Glob", pattern="*.txt").count(".txt") == 2


def test_notifications_of_a_run(driver, lower_limit):
    lower_limit("notifying.MAX_A_RUN", 1)
    sent = [driver.does("notify_channel", channel="system", title="A", message="B") for _ in range(2)]
    assert ["at most 1 messages" in it for it in sent] == [False, True]


def test_the_length_of_a_report(driver, lower_limit):
    lower_limit("reports.MAX_REPORT_CHARACTERS", 100)
    lower_limit("record.MAX_REPORT_CHARACTERS", 150)
    assert "at most 100" in driver.does("report_to_user", type="output", message="a" * 101)
    driver.does("report_to_user", type="output", message="a" * 100)
    assert driver.ends("b" * 100)["report"] == f"{'a' * 48}\n\n{'b' * 100}"


@pytest.mark.limit("routine.MAX_CALLS_AT_ONCE")
def test_a_routine_s_calls_at_once(server):
    floods = "async (run) => Promise.all(Array.from({ length: 1001 }, () => run.call('memory_read', {})))"
    assert "more than 1,000 calls" in server.install(package(floods)).run()["reason"]


@pytest.mark.limit("routine.MAX_CALLS_AT_ONCE", "items.MAX_KEY_CHARACTERS")
def test_an_item_s_key(server, site):
    run = server.install(FakeApprovalSite(site).guarded()).run(["a" * 2_001])
    assert states(run) == ["refused"]
    assert "longer than 2,000" in run["report"]


@pytest.mark.limit("shell.MAX_MILLISECONDS")
def test_a_command_s_timeout():
    assert shell.Bash(command="true", timeout=10**9).timeout == 600_000


def test_an_mcp_server_s_tools(server, model, drive, tmp_path, lower_limit):
    lower_limit("connection.MAX_TOOLS", 1)
    start = {
        "command": sys.executable,
        "args": [str(ROOT / "tests/support/notes_mcp_server.py"), str(tmp_path / "notes")],
    }
    server.upload("POST", "/addons", package(name="notes", type="mcp", mcp_server=start)).raise_for_status()
    it = server.install(package(requires={"mcps": ["notes"]}))
    server.send("PUT", f"{it.path}/mcp-servers/notes", {"digest": it.get("/mcp-servers")["items"][0]["digest"]})
    drive(it)
    assert sum(tool["function"]["name"].startswith("mcp__") for tool in model.requests[-1].json["tools"]) == 1


def test_a_payload_in_the_prompt(server, model, lower_limit):
    lower_limit("trigger_text.MAX_PAYLOAD_BYTES", 200)
    model.will(report())
    Trigger(reader := server.install(), "webhook").post({"text": "z" * 1_000})
    reader.finished_runs(1)
    assert 0 < opening_of(model.requests[-1]).count("z") < 200


def test_the_files_of_a_watched_folder(server, lower_limit):
    lower_limit("folders.MAX_ENTRIES", 2)

    unpack({f"{n}.txt": b"" for n in range(3)}, server.workspace())
    folder = Trigger(server.install(), "file")
    assert "more than 2 files" in eventually(lambda: folder.get()["problems"])[0]


def test_the_entries_of_a_feed(server, site, lower_limit):
    lower_limit("polling.MAX_ENTRIES", 2)

    site.pages["/feed"] = "<rss version='2.0'><channel><title>HostUpdate</title></channel></rss>"
    feed = Trigger(server.install(package(ECHOES)), "rss", url=f"{site.url}/feed").until_it_works()
    items = "".join(f"<item><guid>{n}</guid></item>" for n in range(3))
    site.pages["/feed"] = site.pages["/feed"].replace("</title>", f"</title>{items}")
    server.clock.advance(minutes=15)
    assert len(feed.handled_deliveries(2)) == 2
