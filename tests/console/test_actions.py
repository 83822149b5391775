"""The draft and the policy as sentences, and questions that say what they are about."""

import pytest
from playwright.sync_api import expect

from tests.support.console import MARKUP, PHONE, LiveView, press, save
from tests.support.packages import package
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def test_choosing_act_leads_through_the_draft(page, at_the_desk, desk):
    desk.titles[11] = f"Taxi ride {MARKUP}"
    (driver := at_the_desk()).decides(11)
    driver.decides(12, "Reject")
    driver.ends()
    it, draft = driver.digital_human, page.locator("#draft")
    page.goto(f"{it.path}/settings")
    page.get_by_role("radio", name="Act", exact=False).last.check()
    press(page, "Save")
    expect(draft).to_contain_text(f"Taxi ride {MARKUP}"[:60])
    assert it.get()["mode"] == "rehearse"

    draft.get_by_label("Allow “Reject”").uncheck()
    for cap in ("-1", "2.5", ""):
        draft.get_by_label("Times a run").first.fill(cap)
        press(draft, "Accept, and let it act")
        expect(draft).to_contain_text("must be a whole number")
    draft.get_by_label("Times a run").first.fill("3")
    press(draft, "Accept, and let it act")
    expect(draft).to_have_count(0)
    assert it.get()["mode"] == "act"
    assert [(it["name"], it["max_per_run"]) for it in it.get()["policy"]["actions"]] == [("Approve", 3)]


def test_a_policy_is_edited_as_sentences(page, server, desk):
    it = server.install()
    it.change(policy={"actions": [desk.action(max_per_run=3, verify=desk.check())]})
    page.goto(f"{it.path}/settings")
    expect(page.locator("#policy")).to_contain_text("It checks that the item's page says “Approved”.")
    page.get_by_label("Times a run").fill("0")
    page.get_by_label("How often for one item").select_option("1d")
    save(page, "#policy")
    [action] = it.get()["policy"]["actions"]
    assert (action["max_per_run"], action["again_after"], len(action["verify"])) == (0, "1d", 1)


def test_a_question_says_what_it_is_about_in_chinese_on_a_phone(visit, at_the_desk, desk):
    (driver := at_the_desk(mode="ask")).fills("Note", "没有收据")
    driver.is_asked("browser_click", uid=driver.uid("Reject"))
    page = visit(locale="zh-CN", **PHONE)
    page.goto(driver.digital_human.path)
    question = page.locator(".question")
    expect(question).to_contain_text("驳回: Taxi, no receipt")
    expect(question.locator(".changes")).to_contain_text("没有收据")
    expect(question.locator("img")).to_be_visible()
    expect(question.get_by_text("/decide")).to_be_hidden()
    press(question, "允许执行")
    eventually(lambda: desk.decisions)
    assert desk.decisions == [(11, "reject")]


def test_one_demonstration_gives_a_draft(page, server, desk, site):
    listing = site.pages["/"]
    site.pages["/"] = lambda it: (
        listing(it) + "<style>tr:first-child button:first-child { background: #f0f; padding: 30px }</style>"
    )
    it = server.install(package(browser_login=[{"url": site.url, "label": "Desk"}]))
    page.goto(f"{it.path}/settings")
    press(page, "Show it once")
    LiveView(page).click("#f0f")
    eventually(lambda: site.seen("/seen"))
    press(page, "Finish and hand it over")
    press(page, "Decline")
    expect(page.get_by_label("Name of the action")).to_have_value("Approve")
    [action] = it.get()["draft_policy"]["actions"]
    assert [request["body"] for request in action["request"]] == [{"id": "{item}", "decision": "approve"}]
