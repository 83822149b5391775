"""From the first page to a Digital Human at work, and what it then leaves to its owner."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.approval_site import FakeApprovalSite
from tests.support.console import PHONE, follow, press, save
from tests.support.model import call, report, results_in
from tests.support.packages import package


def sign_in(page):
    press(page, "打开登录")
    page.locator("#live[data-has-picture][data-is-typing]").wait_for()
    page.locator("#live .keys").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.type("demo")
        page.keyboard.press(key)
    expect(page.locator("#live [name=url]")).to_have_value(re.compile(r"\d/$"))
    press(page, "完成并保存登录状态")


def approves_the_first(office):
    def reply(request):
        if not (results := results_in(request)):
            return [
                *call("browser_navigate", url=f"{office.url}/"),
                *call("browser_wait_for", text="Approve"),
                *call("browser_snapshot"),
            ]
        if len(results) == 3:
            return call("browser_click", uid=re.search(r'\[(e\d+)\] button "Approve', results[-1])[1])
        return report("已处理一条。")

    return reply


@pytest.mark.slow
def test_the_first_page_leads_to_a_guarded_digital_human_on_a_phone_in_chinese(visit, server, model, office):
    server.restart(model=None, model_base_url=None, model_api_key=None)
    page = visit(**PHONE, locale="zh-CN")
    page.get_by_label("列出待办工作的页面地址").fill(f"{office.url}/")
    page.get_by_label("给你的数字人起个名字").fill("请假审批员")
    page.keyboard.press("Enter")

    page.locator("#model a").click()
    page.locator("[name=name]").fill("scripted")
    page.locator("[name=base_url]").fill(f"{model.url}/v1")
    model.will(call("read_page", page="orders"), "OK")
    page.keyboard.press("Enter")
    follow(page, "继续设置")
    sign_in(page)
    expect(page.locator("#sign-in")).to_have_class(re.compile("done"))

    page.get_by_label("它该做什么").fill("同意请假申请。")
    save(page, "#task", "保存")
    model.rule = approves_the_first(office)
    press(page, "立即运行")
    expect(page.locator("#rehearsal .account")).to_contain_text("已拦下 1")
    assert "同意请假申请。" in model.requests[-1].body.decode()
    assert office.decisions == []

    page.locator("[name='cap.0']").fill("3")
    page.locator("#draft [name=mode][value=act]").click()
    expect(page.locator("#draft")).to_have_class(re.compile("done"))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    press(page, "完成")
    expect(page.locator(".toast")).to_have_text("设置完成。")
    [it] = server.get("/digital-humans")["items"]
    assert (it["mode"], it["language"]) == ("act", "zh-CN")
    assert [action["max_per_run"] for action in it["effective_policy"]["actions"]] == [3]
    assert it["schedules"][0]["cron"] == "0 9 * * *"


@pytest.mark.slow
def test_the_sample_speaks_chinese_and_its_office_outlasts_a_restart(visit, server):
    page = visit(locale="zh-CN")
    press(page, "试用示例")
    sign_in(page)
    expect(page.locator(".logins")).to_contain_text("已保存")
    [it] = server.get("/digital-humans")["items"]
    server.send("PATCH", f"/digital-humans/{it['id']}", {"mode": "act"})
    press(page, "立即运行")
    expect(page.locator(".run")).to_contain_text("已核实 4")
    english = re.compile(r"[A-Za-z]{3,} [a-z]{2,}|Approve|Reject")
    for path in (f"/digital-humans/{it['id']}", "/notifications", f"/runs/{server.get('/runs')['items'][0]['id']}"):
        page.goto(path)
        assert "已核实" in (text := page.locator("main").inner_text().replace("OA Approval Agent", ""))
        assert english.findall(text) == []

    server.restart()
    again = server.outcome(server.send("POST", f"/digital-humans/{it['id']}/runs"))
    assert (again["status"], again["writes"]) == ("skipped", [])


@pytest.mark.slow
def test_an_item_that_is_left_to_decide_is_carried_out_under_the_guards(page, server, office):
    sample = office.install_sample(server)
    sample.run()
    page.goto(sample.path)
    laptops = page.locator("#undecided li", has_text="six laptops")
    press(laptops, "Approve")
    expect(page.locator(".run").first).to_contain_text("Held 5")
    assert office.decisions == []

    sample.change(mode="act", config={"max_approvals_per_run": 1})
    press(laptops, "Reject")
    expect(page.locator(".run").first).to_contain_text("Verified 1")
    assert office.decisions == [("T-1003", "rejected")]
    press(page.locator("#undecided"), "Leave it")
    expect(page.locator("#undecided")).to_have_count(0)
    expect(page.locator("#charts figcaption").first).to_contain_text("Items done 1")

    follow(page.locator(".run").first, "Steps")
    expect(page.locator(".strip li").first).to_contain_text("Verified Reject: Purchase: six laptops")
    assert page.locator(".strip img").first.evaluate("async it => (await it.decode(), it.naturalWidth)") > 500


def test_many_questions_are_answered_at_once_on_a_phone(visit, server, site):
    approval_site = FakeApprovalSite(site)
    everyone = [server.install(approval_site.guarded(), name=name) for name in "ABC"]
    runs = [(it.change(mode="ask"), it.run([f"PO-{number}"]))[1] for number, it in enumerate(everyone)]
    page = visit(**PHONE)
    follow(page, "Answer them together")
    page.locator("article", has_text="PO-0").get_by_label("Yes", exact=True).check()
    page.locator("article", has_text="PO-1").get_by_label("No", exact=True).check()
    press(page, "Send the answers")
    expect(page.locator("article")).to_have_count(1)
    assert [server.outcome(run)["status"] for run in runs] == ["succeeded", "skipped", "waiting"]
    assert len(site.writes) == 1


def test_the_home_page_is_paged_and_searched(page, server):
    for number in range(27):
        server.install(package(), name=f"Clerk {number}")
    page.reload()
    expect(page.locator("#roster > li")).to_have_count(25)
    follow(page, "Older")
    expect(page.locator("#roster strong")).to_have_text(["Clerk 1", "Clerk 0"])
    page.get_by_label("Find one by its name").fill("clerk 13")
    page.keyboard.press("Enter")
    expect(page.locator("#roster strong")).to_have_text(["Clerk 13"])
