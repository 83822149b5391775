"""What the console says is true, and is said in the visitor's words."""

import re

from playwright.sync_api import expect

from tests.support.approval_site import FakeApprovalSite
from tests.support.console import PHONE, answering, follow, press, save
from tests.support.packages import package
from tests.support.peer_server import RawGuestClient
from tests.support.scripted_team import Team


def test_approve_automatically_is_ticked_only_in_act(page, server, office):
    sample = office.install_sample(server)
    sample.change(mode="ask")
    page.goto(f"{sample.path}/settings")
    expect(page.get_by_label("Approve automatically")).not_to_be_checked()
    save(page, "#mode")
    assert sample.get()["mode"] == "ask"
    page.locator("[name=mode][value=act]").check()
    expect(page.get_by_label("Approve automatically")).to_be_checked()


def test_a_proposal_is_in_words_and_cannot_be_confirmed_once_it_is_stale(page, server):
    it, team = server.install(), Team(server, {"name": "Scout", "role": "Look."})
    body = {"budget": {"per_run": {"tokens": 9_000_000}}}
    proposal = server.send("POST", "/proposals", {"action": "change", "target_id": it.id, "body": body})
    page.goto(f"/proposals/{proposal['id']}")
    expect(page.locator(".differences")).to_have_text(
        re.compile(r"Budget › For one run › Tokens\s+5,000,000 → 9,000,000")
    )
    it.change(budget={"per_run": {"tokens": 1000}})
    expect(page.get_by_text("can no longer be confirmed")).to_be_visible()
    expect(page.get_by_role("button", name="Confirm")).to_have_count(0)
    press(page, "Decline")
    expect(page.locator("article .notice")).to_have_text("Declined.")
    page.goto("/audit")
    expect(page.locator("li", has_text="Declined a proposal")).to_contain_text("Tokens: 5,000,000 → 9,000,000")

    deleting = server.send("POST", "/proposals", {"action": "delete", "target_id": team.id})
    page.goto(f"/proposals/{deleting['id']}")
    expect(page.locator("article")).to_contain_text("These members are deleted with it: Research Lead, Scout.")


def test_removing_a_guests_only_member_ends_its_link(page, server):
    team = Team(server, "Scout")
    RawGuestClient(team, "Proofreader").close()
    assert len(server.get(f"{team.path}/invites")["items"]) == 1
    page.goto(team.path_of("Proofreader"))
    with answering(page) as asked:
        press(page, "Remove member")
    assert "the link that it came by stops working" in asked[0]
    expect(page.locator("#members strong")).to_have_count(2)
    assert server.get(f"{team.path}/invites")["items"] == []


def test_the_workbench_shows_the_writes_of_a_member_that_was_erased(page, server, site, scripted_team):
    it = server.install(FakeApprovalSite(site).guarded(), name="Clerk")
    it.change(mode="act")
    team, lead, clerk = Team(server, it).start(), scripted_team["Research Lead"], scripted_team["Clerk"]
    lead.sends("Clerk")
    clerk.does("browser_navigate", url=site.url)
    clerk.does("browser_run", file=".claude/skills/approve/index.js", params={"id": "PO-7"})
    lead.completes()
    team.outcome()
    for path in (it.path, f"/archive/{it.id}"):
        server.send("DELETE", path)
        page.goto(team.path)
        expect(page.locator(".account")).to_contain_text(re.compile("Clerk.*PO-7", re.DOTALL))


def test_a_refusal_names_no_id(page, server, site):
    it = server.install(FakeApprovalSite(site).guarded())
    it.change(mode="act")
    it.run(["A"])
    page.goto(f"/runs/{it.run(['A'])['id']}")
    for place in (".account", ".fault"):
        expect(page.locator(place)).to_contain_text("release it in the ledger")
        expect(page.locator(place)).not_to_contain_text("w_")


def test_the_schedule_offers_the_browsers_zone_and_any_countrys_working_days(visit, server):
    it, page = server.install(), visit(timezone_id="Europe/Berlin")
    page.goto(f"{it.path}/settings/schedule")
    page.get_by_label("By time").check()
    expect(page.get_by_label("Time zone")).to_have_value("UTC")
    press(page, "Use this browser’s, Europe/Berlin")
    page.get_by_label("Only on working days").check()
    page.get_by_label("The working days of").select_option(label="Austria")
    # The server's clock is at 09:00 in Berlin on Monday, 4 January. The 6th is a holiday in Austria.
    expect(page.locator(".due time")).to_have_text(["Tomorrow 09:00", "Thu, Jan 7 09:00", "Fri, Jan 8 09:00"])
    save(page, "#schedule")
    assert it.get()["next_due"][0] == "2027-01-05T08:00:00Z"


def test_namesakes_are_told_apart_and_a_member_can_be_given_another_name(page, server):
    first, _ = server.install(name="Clerk"), server.install(name="Clerk")
    team, _ = Team(server, first), Team(server, "Scout")
    page.goto("/")
    expect(page.locator("#roster strong")).to_contain_text(["Clerk (2)", "Clerk"])
    follow(page, "Teams")
    expect(page.locator("#roster strong")).to_have_text(["Research", "Research (2)"])
    page.goto(f"{team.path}/members")
    page.get_by_label("Add a Digital Human").select_option(label="Clerk (2)")
    press(page, "Add member")
    expect(page.get_by_role("alert")).to_contain_text("Give one of them another name")
    page.get_by_label("Name in this team").fill("Second clerk")
    press(page, "Add member")
    expect(page.get_by_role("heading", name="Second clerk")).to_be_visible()


def test_the_top_bar_fits_a_phone(visit):
    assert visit(**PHONE).locator(".top nav").evaluate("it => it.scrollWidth <= it.clientWidth")


def test_an_unindented_line_of_the_prompt_is_pointed_at(page, server):
    spec = "name: A\nversion: '1'\nauthor: B\ndescription: C\ntype: automation\nsystem_prompt: |\n  Approve.\n"
    it = server.install({"spec.yaml": spec.encode()})
    page.goto(f"{it.path}/editor")
    page.locator("#source").fill(f"{spec}Never: leave requests\n")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("this line is not indented")
    expect(page.locator("mark")).to_contain_text("Never: leave requests")


def test_a_password_is_saved_and_never_shown(page, server, site):
    it = server.install(package(browser_login=[{"url": site.url, "label": "Site"}]))
    page.goto(f"{it.path}/settings/login")
    page.get_by_text("Save a password, so that").click()
    page.get_by_label("User name").fill("clerk")
    page.get_by_label("Password", exact=True).fill("a-password-of-mine")
    save(page, "#login", "Save the password")
    expect(page.locator("#login")).to_contain_text(f"It signs in to {site.url} by itself.")
    expect(page.get_by_label("Password", exact=True)).to_have_value("")
    press(page, "Forget the password")
    expect(page.locator("#login")).not_to_contain_text("It signs in to")
    assert it.get("/login")["credentials"] == []
