"""A run is skipped, with no model called, if what the last one read is the same."""

import secrets
from itertools import count

import pytest

from tests.support.model import call, report, results_in
from tests.support.packages import package

pytestmark = pytest.mark.reuses_server


@pytest.fixture
def inbox(site):
    mail, loads = ["Invoice 17"], count(10)

    def page(_):
        changing = f"Checked at 09:{(n := next(loads))}:00, {n} minutes ago. Request {secrets.token_hex(12)}7a"
        sends = "<button onclick=\"fetch('/file', { method: 'POST' })\">File</button>"
        return f"<h1>Inbox</h1><p>{changing}</p>{sends}<ul>{''.join(f'<li>{it}' for it in mail)}</ul>"

    site.pages |= {"/": page, "/file": {}}
    return mail


@pytest.fixture
def reader(server, model, site, inbox):
    it = server.install(package(browser_login=[{"url": site.url, "label": "Mail"}]))
    it.change(only_when_changed=True)
    it.steps = [call("browser_navigate", url=site.url)]
    it.ends = report("Nothing new.", "run_skipped")
    model.rule = lambda request: [*it.steps, it.ends][len(results_in(request))]
    return it


def is_skipped(run):
    return run["usage"]["model_requests"] == 0 and run["status"] == "skipped"


def test_times_and_tokens_are_no_change_and_a_new_item_is(reader, inbox):
    assert [is_skipped(reader.run()) for _ in range(3)] == [False, True, True]
    inbox.append("Invoice 18")
    assert [is_skipped(reader.run()) for _ in range(2)] == [False, True]


def test_it_is_off_unless_the_owner_chooses_it(reader):
    reader.change(only_when_changed=None)
    assert not any(is_skipped(reader.run()) for _ in range(2))


@pytest.mark.parametrize("changed", ["memory", "mode", "package", "brief"])
def test_what_the_owner_changes_is_a_change(server, reader, site, changed):
    reader.run()
    if changed == "memory":
        server.send("PATCH", f"{reader.path}/memory", {"set": {"seen": [1]}})
    elif changed == "mode":
        reader.change(mode="ask")
    elif changed == "package":
        reader.update(package(system_prompt="Read it twice.", browser_login=[{"url": site.url, "label": "Mail"}]))
    assert not is_skipped(reader.run("Look again." if changed == "brief" else None))


def test_a_file_that_it_read_counts_too(server, reader):
    (file := server.workspace() / "rules.txt").write_text("Pay up to 100.")
    reader.steps.append(call("Read", file_path="rules.txt"))
    assert [is_skipped(reader.run()) for _ in range(2)] == [False, True]
    file.write_text("Pay up to 200.")
    assert not is_skipped(reader.run())


def test_a_run_that_failed_is_no_reason_to_skip(reader):
    reader.ends = report("I got confused.", "run_failed")
    assert not any(is_skipped(reader.run()) for _ in range(2))


def test_a_run_that_wrote_may_have_left_work_and_comparing_sends_nothing(reader, site):
    reader.steps.append(call("browser_click", target={"name": "File"}))
    assert [is_skipped(reader.run()) for _ in range(2)] == [False, True]
    reader.change(mode="act")
    reader.run()
    assert not is_skipped(reader.run())
    assert len(site.seen("/file")) == 1
