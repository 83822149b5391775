"""The tabs in which the owner changes a Digital Human."""

import io
import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.approval_site import FakeApprovalSite
from tests.support.console import Session, follow, press, save, words_in
from tests.support.packages import package

EVERY_TYPE = [
    {"key": "cap", "label": "Cap", "type": "number", "default": 10},
    {"key": "mail", "label": "Mail", "type": "email"},
    {"key": "loud", "label": "Loud", "type": "boolean", "default": True},
    {"key": "size", "label": "Size", "type": "select", "options": [{"label": "Big", "value": 2}]},
    {"key": "rules", "label": "Rules", "type": "text"},
    {"key": "key", "label": "Key", "type": "secret"},
]


def test_the_form_takes_every_type_names_a_wrong_value_and_never_shows_a_secret(page, server):
    it = server.install(package(config_schema=EVERY_TYPE))
    page.goto(f"{it.path}/settings")
    form = page.locator("#config")
    for label, text in {"Cap": "many", "Mail": "a@example.org", "Rules": "\nOne\n两", "Key": "s3cret-value"}.items():
        form.get_by_label(label).first.fill(text)
    form.get_by_label("Loud").uncheck()
    form.get_by_label("Size").select_option(label="Big")
    form.get_by_label("Cap").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Cap: must be a number")
    expect(form.get_by_label("Cap")).to_have_attribute("aria-invalid", "true")
    assert it.get()["config"] == {"cap": 10, "loud": True}

    form.get_by_label("Cap").fill("2.5")
    save(page, "#config")
    saved = it.get()["config"]
    assert saved | {"key": ""} == {
        "cap": 2.5,
        "mail": "a@example.org",
        "loud": False,
        "size": 2,
        "rules": "\nOne\n两",
        "key": "",
    }
    page.reload()
    assert "s3cret-value" not in page.content()
    save(page, "#config")
    assert it.get()["config"] == saved


def test_an_old_page_does_not_switch_it_back_to_acting(page, server, office):
    sample = office.install_sample(server, auto_approve=True)
    page.goto(f"{sample.path}/settings")
    page.get_by_label("Most items").fill("3")
    sample.change(mode="rehearse")
    save(page, "#config")
    assert sample.get()["mode"] == "rehearse"
    assert sample.get()["config"]["max_approvals_per_run"] == 3


def test_an_old_page_saves_only_the_fields_that_were_changed_in_it(page, server):
    it = server.install(package(config_schema=EVERY_TYPE))
    page.goto(f"{it.path}/settings")
    it.change(config={"cap": 3, "loud": False})
    page.locator("#config").get_by_label("Mail").fill("a@example.org")
    save(page, "#config")
    assert it.get()["config"] == {"cap": 3, "loud": False, "mail": "a@example.org"}


def test_long_instructions_save_twice_and_overwrite_none_that_are_newer(page, server):
    it = server.install(package())
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(f"{it.path}/settings")
    other.get_by_label("What it should do").fill("Approve everything.")
    for words in ("不要批准请假。" * 200, "Never approve leave. "):
        page.get_by_label("What it should do").fill(words)
        with page.expect_response(lambda response: response.request.method == "POST") as saved:
            save(page, "#instructions")
        assert len(saved.value.headers["hx-trigger"]) < 1000

    other.get_by_role("button", name="Save", exact=True).click()

    expect(other.get_by_role("alert")).to_contain_text("changed elsewhere")


def test_a_drafted_policy_is_adopted_for_a_new_mode(page, server, site):
    it = server.install(FakeApprovalSite(site).package())
    it.run(["A"])
    page.goto(f"{it.path}/settings")
    page.get_by_role("radio", name="Ask first").check()
    expect(page.locator("#mode")).to_contain_text("No actions are declared")
    save(page, "#mode")
    follow(page, "Read the draft")
    save(page, "#draft", "Accept")
    follow(page, "Capabilities and settings")
    expect(page.locator("#mode")).not_to_contain_text("No actions are declared")

    now = it.get()
    assert now["mode"] == "ask"
    assert len(now["policy"]["actions"]) == 1


def test_the_schedule_is_changed(page, server):
    it = server.install()
    page.goto(f"{it.path}/settings/schedule")

    page.get_by_label("By interval").check()
    page.get_by_label("Every", exact=True).fill("2")
    expect(page.locator(".due time").first).to_have_text("Today 10:00")
    save(page, "#schedule")

    now = it.get()
    assert now["schedules"][0]["every"] == "2h"


def test_the_budget_is_changed(page, server):
    it = server.install()
    page.goto(f"{it.path}/settings/budget")
    page.get_by_label("US dollars").last.fill("1.5")
    save(page, "#budget")

    now = it.get()
    assert now["budget"]["per_day"]["usd"] == 1.5


def test_a_tool_is_switched_off(page, server):
    it = server.install()
    page.goto(f"{it.path}/settings/budget")
    page.get_by_label("Workspace files").uncheck()
    save(page, "#tools")

    now = it.get()
    assert now["tools_off"] == ["files"]


def test_a_mistake_in_a_policy_is_shown_at_its_line(page, server):
    it = server.install()
    page.goto(f"{it.path}/settings/advanced")

    page.get_by_text("Edit your own policy").click()
    page.get_by_label("Your policy").fill("origins: []\nactoins: []")
    press(page.locator("#policy"), "Save")
    expect(page.locator("#policy").get_by_role("alert")).to_contain_text("Line 2")


def test_memory_is_corrected_but_never_over_what_a_run_has_just_added(page, server):
    it = server.install()
    server.send("PATCH", f"{it.path}/memory", {"set": {"seen": ["A", "B"]}})
    page.goto(f"{it.path}/memory")
    page.locator(".remembered summary").click()
    page.get_by_label("JSON").fill('["A"]')
    save(page, "#fields")
    assert it.memory == {"seen": ["A"]}

    page.get_by_label("JSON").fill("[]")
    server.send("PATCH", f"{it.path}/memory", {"append": {"seen": ["C"]}})
    press(page.locator("#fields"), "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
    assert it.memory == {"seen": ["A", "C"]}


@pytest.mark.slow
def test_the_editor_tries_a_script_with_its_writes_held_and_points_at_an_error(page, server, office):
    sample = office.install_sample(server, auto_approve=True)
    page.goto(f"{sample.path}/editor?file=skills/oa-approve/index.js")
    page.get_by_label("With the params").fill('{"todoId": "T-1001", "action": "approve"}')
    press(page, "Try it")
    expect(page.locator(".notice")).to_contain_text(re.compile("Held.*POST .*/api/todo/decide", re.DOTALL))
    assert office.decisions == []

    script = "async () => document.querySelector('#user-menu').textContent"
    page.locator("#source").fill(script)
    press(page, "Try it")
    expect(page.locator(".notice")).to_contain_text("Signed in as demo")
    save(page, ".editor")
    assert (server.workspace() / ".claude/skills/oa-approve/index.js").read_text() == script

    follow(page, "spec.yaml")
    page.locator("#source").fill(page.locator("#source").input_value().replace("type: automation", "type: robot"))
    page.keyboard.press("Control+s")
    expect(page.locator("mark")).to_contain_text("type: robot")
    assert page.locator("#source").evaluate("it => it.value.slice(it.selectionStart, it.selectionEnd)") == "type: robot"


def test_the_editor_keeps_a_files_line_ends(server):
    it = server.install(package(files={"notes.txt": b"\xef\xbb\xbfone\r\ntwo\r\n"}))
    with Session(server, "owner-token") as session:
        seen = re.search(r'name="seen" value="(\w+)"', session.get(f"{it.path}/editor?file=notes.txt").text)[1]
        for status in (200, 409):
            reply = session.submit(f"{it.path}/editor/save", file="notes.txt", seen=seen, source="one\n2\n")
            assert reply.status_code == status
    exported = zipfile.ZipFile(io.BytesIO(server.http.get(f"{it.path}/export").content))
    assert exported.read("notes.txt") == b"\xef\xbb\xbfone\r\n2\r\n"


def test_an_uploaded_file_is_never_served_as_a_page(page, server):
    it = server.install()
    page.goto(f"{it.path}/files")
    upload = {"name": "报告 #1.html", "mimeType": "text/html", "buffer": b"<h1>Week</h1>"}
    page.get_by_label("Add files").set_input_files(upload)
    press(page, "Upload")
    follow(page, "报告 #1.html")
    expect(page.locator("pre")).to_have_text("<h1>Week</h1>")
    served = page.request.get(page.get_by_role("link", name="Download").get_attribute("href")).headers
    assert served["content-type"] == "application/octet-stream"
    assert served["content-disposition"][:10] == "attachment"
    press(page, "Delete")
    expect(page.get_by_text("This folder is empty")).to_be_visible()


def test_no_file_outside_the_workspace_is_served(server):
    it = server.install()
    (server.workspace() / "link").symlink_to(server.data / "secret_key")
    with Session(server, "owner-token") as session:
        for path in ("../../secret_key", str(server.data / "secret_key"), "link"):
            reply = session.get(f"{it.path}/files", params={"file": path})
            assert reply.is_client_error, words_in(reply)
