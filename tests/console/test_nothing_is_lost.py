"""Typing, edits and history stay, unless the owner is asked first."""

import pytest
from playwright.sync_api import expect

from tests.support.approval_site import FakeApprovalSite
from tests.support.console import PHONE, answering, follow, press, save
from tests.support.packages import package, unpack
from tests.support.scripted_team import Team


def test_a_deleted_digital_human_is_read_in_the_archive_until_it_is_erased(page, server, site):
    it = server.install(FakeApprovalSite(site).guarded(), name="Approver")
    it.change(mode="act")
    run = it.run(["A", "B"])
    page.goto(it.path)
    page.get_by_label("More").click()
    press(page, "Delete")

    follow(page, "Archive")
    follow(page, "Approver")
    page.locator("#runs a").click()
    expect(page.locator(".account")).to_contain_text("Verified 2")
    follow(page, "Approver")
    follow(page, "Ledger")
    expect(page.locator(".writes > li")).to_have_count(2)
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download as a spreadsheet").click()
    assert saved.value.suggested_filename == "Approver ledger.xlsx"

    with answering(page, no=True) as asked:
        press(page, "Erase for good")
    assert "Approver" in asked[0]
    assert "Runs: 1. Writes: 2." in asked[0]
    assert server.get(f"/runs/{run['id']}")["report"] == run["report"]
    press(page, "Erase for good")
    expect(page.get_by_text("None yet.")).to_be_visible()
    assert server.http.get(f"/runs/{run['id']}").status_code == 404


def test_a_dissolved_team_keeps_its_report_and_its_messages(page, server, scripted_team):
    team = Team(server, {"name": "Scout", "role": "Look."}).start("Mind the euros.")
    scripted_team["Research Lead"].completes("Acme is cheapest.")
    team.outcome()
    page.goto(f"{team.path}/settings")
    with answering(page) as asked:
        press(page, "Dissolve the team")
    assert "Research Lead, Scout" in asked[0]
    expect(page.get_by_text("No teams yet")).to_be_visible()
    page.goto(f"/runs/{team.run['id']}")
    expect(page.locator("main")).to_contain_text("Acme is cheapest.")
    expect(page.locator("main")).to_contain_text("Mind the euros.")


def test_importing_again_asks_before_it_replaces_an_edit(page, server, tmp_path):
    files = package("async () => 'Imported.'")
    it = server.install(files)
    page.goto(f"{it.path}/editor?file=routine.js")
    page.locator("#source").fill("async () => 'Edited.'")
    press(page, "Run now")
    expect(page.locator(".run")).to_contain_text("Edited.")

    page.goto("/new")
    page.get_by_label("Choose a folder").set_input_files(unpack(files, tmp_path / "again"))
    page.locator("[name=replace]").first.click()
    expect(page.get_by_text("It replaces the changes that were made to the package here.")).to_be_visible()
    assert it.run()["words"] == "Edited."
    press(page, "Accept and update")
    expect(page.locator(".toast")).to_contain_text("Updated.")
    assert it.run()["words"] == "Imported."


def test_a_cap_that_is_typed_holds_with_the_mode_that_is_saved(visit, server, office):
    sample, page = office.install_sample(server), visit(**PHONE)
    page.goto(f"{sample.path}/settings")
    page.get_by_label("Most items").fill("1")
    expect(page.locator(".sentence")).to_contain_text("at most 1 times")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    page.locator("[name=mode][value=act]").check()
    press(page, "Run now")
    expect(page.locator(".account")).to_contain_text("Verified 1")
    assert len(office.decisions) == 1


def test_run_now_runs_nothing_while_the_page_has_a_wrong_value(page, server, office):
    sample = office.install_sample(server)
    page.goto(f"{sample.path}/settings")
    page.get_by_label("Most items").fill("few")
    press(page, "Run now")
    expect(page.get_by_role("alert")).to_contain_text("must be a number")
    page.get_by_label("Most items").fill("2")
    save(page, "#config")
    assert sample.runs() == []


def test_leaving_a_page_with_edits_asks_first(page, server):
    it = server.install()
    page.goto(f"{it.path}/settings")
    page.get_by_label("What it should do").click()
    page.keyboard.type(" Never on Fridays.")
    with answering(page, no=True):
        page.evaluate("setTimeout(() => location.assign('/'))")
    save(page, "#instructions")
    page.goto(f"{it.path}/editor")
    assert "Never on Fridays." in page.locator("#source").input_value()


@pytest.mark.slow
def test_a_brief_and_a_half_written_message_reach_the_lead(page, server, scripted_team):
    team, lead = Team(server, "Scout"), scripted_team["Research Lead"]
    page.goto(team.path)
    page.get_by_label("A brief for its first run").fill("Only Acme.")
    press(page, "Run now")
    assert "Only Acme." in lead.mail[0]

    page.get_by_label("Write to the team").fill("And Globex")
    lead.completes("Acme is dear.")
    expect(page.locator("#report")).to_contain_text("Acme is dear.")
    expect(page.get_by_label("Write to the team")).to_have_value("And Globex")
    press(page, "Send")
    press(page, "Start a run with it as the brief")
    expect(page.locator("#messages")).to_contain_text("And Globex")
    assert team.runs()[0]["trigger"]["input"] == "And Globex"
