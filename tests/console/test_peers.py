from contextlib import closing

from playwright.sync_api import expect

from tests.support.cast import Team
from tests.support.colleague import Colleague
from tests.support.visitor import MARKUP, Visitors, follow, press, save


def test_one_console_invites_and_another_joins(page, browser, server, model, cast, tmp_path):
    with closing(Colleague(tmp_path)) as colleague:
        team = Team(server, "Clerk", goal=MARKUP)
        page.goto(f"{team.path}/settings")
        press(page, "Make an invite link")
        link = page.get_by_label("Invite link").input_value()

        colleague.ready().use(model).install(name="Scout")
        theirs = (visitors := Visitors(browser, colleague)).enter()
        follow(theirs, "Teams")
        follow(theirs, "Join a team")
        theirs.get_by_label("Invite link").fill(link)
        theirs.keyboard.press("Enter")
        expect(theirs.locator("#invitation")).to_contain_text("<img src=x")
        theirs.get_by_label("Scout").check()
        theirs.get_by_label("Suggest a duty").fill(MARKUP)
        theirs.get_by_label("What the others call this computer").fill("laptop")
        expect(theirs.get_by_label("Read only")).to_be_checked()
        press(theirs, "Join")
        expect(theirs.locator("#members")).to_contain_text("Research Lead")

        expect(page.locator("#computers li").first).to_contain_text("laptop Online")
        follow(page.locator("#members"), "Scout")
        save(page, "#member", "Adopt it")
        assert team.member("Scout")["duty"] == MARKUP
        follow(theirs, "Scout")
        theirs.get_by_label("Read and write files").check()
        save(theirs, "#others")

        team.start()
        cast["Research Lead"].assigns("Scout", "Find the prices")
        assert cast["Scout"].does("Write", file_path="a.txt", content="") == "Wrote a.txt."
        for one in (page, theirs):
            follow(one, "Workbench")
            expect(one.locator("#board")).to_contain_text("Find the prices")
            expect(one.locator("#members")).to_contain_text("Online")

        follow(page, "Team settings")
        press(page.locator("#computers"), "Remove")
        expect(theirs.locator("#attention")).to_contain_text("has removed this computer")
        follow(theirs, "Team settings")
        press(theirs, "Leave the team")
        expect(theirs.locator("main")).to_contain_text("No teams yet")
        visitors.leave()
    assert visitors.faults == []
