"""Actions that are kinds of request, in a real browser."""

import pytest

from tests.support.claims_desk import forged
from tests.support.packages import package
from tests.support.site import Reply

pytestmark = [pytest.mark.reuses_server, pytest.mark.slow]


@pytest.fixture
def acting(at_the_desk, desk):
    return lambda mode="act", **action: at_the_desk(mode=mode, policy={"actions": [desk.action(**action)]})


def reasons(run):
    return [write["reason"] for write in run["writes"]]


def test_clicks_are_capped_and_each_item_goes_once_across_runs(acting, at_the_desk, desk):
    driver = acting(max_per_run=2)
    for id in (11, 11, 12, 13):
        driver.decides(id)
    assert reasons(driver.ends()) == ["answered", "done_already", "answered", "cap_reached"]
    driver = at_the_desk(driver.digital_human)
    assert "acted on already" in driver.decides(12)
    driver.decides(13)
    assert desk.approved == [11, 12, 13]


def test_a_follow_up_goes_with_its_action_and_is_listed_there(acting, site):
    (driver := acting()).decides(11)
    [write] = driver.ends()["writes"]
    assert [request["status"] for request in write["requests"]] == [200, 200]
    assert (write["label"], write["title"]) == ("Approve", "Taxi, no receipt")


def test_the_models_own_code_has_no_follow_ups(acting, site, desk):
    acting().evaluates("() => decide(11, 'approve').catch(() => {})")
    assert desk.approved == [11]
    assert site.seen("/seen") == []


def test_parallel_requests_get_the_cap_once_each(acting, desk):
    acting(max_per_run=3).evaluates(forged(11, 11, 12, 12, 13, 14, 15, 16))
    assert len(desk.approved) == len({*desk.approved}) == 3


def test_a_request_for_several_items_counts_each_and_is_refused_whole(acting, desk):
    driver = acting(max_per_run=3)
    for ids in ([11, 12], [12, 13], [13, 14], [13]):
        driver.evaluates(forged(ids))
    assert desk.approved == [11, 12, 13]
    assert reasons(driver.ends())[2:6] == ["done_already", "with_another", "with_another", "cap_reached"]


@pytest.mark.parametrize("spelling", ["011", "11.0", "11abc", "11,12", " 11"])
def test_another_spelling_of_an_item_is_refused(acting, site, spelling):
    (driver := acting()).decides(11)
    driver.evaluates(forged(spelling))
    assert len(site.seen("/decide")) == 1
    assert driver.ends()["writes"][1]["state"] == "refused"


def test_a_307_to_another_item_is_claimed_for_that_item(at_the_desk, desk, site):
    site.pages["/do/1"] = Reply("", 307, {"Location": "/do/2"})
    site.pages["/do/3"] = Reply("", 307, {"Location": "/erase"})
    site.pages["/do/2"] = {}
    driver = at_the_desk(
        mode="act", policy={"actions": [{"name": "Do", "request": {"url": f"{site.url}/do/{{item}}"}}]}
    )
    for id in (2, 1, 3):
        driver.evaluates(forged(id, url=f"/do/{id}"))
    assert [request.path for request in site.writes] == ["/do/2", "/do/1", "/do/3"]


def test_a_link_that_is_an_action_is_guarded_however_it_is_opened(at_the_desk, site):
    site.pages["/go"] = "Gone"
    request = {"method": "GET", "url": f"{site.url}/go?n={{item}}"}
    driver = at_the_desk(mode="act", policy={"actions": [{"name": "Go", "request": request, "max_per_run": 1}]})
    driver.does("browser_navigate", url=f"{site.url}/go?n=1")
    driver.does("browser_navigate", url=f"{site.url}/go?n=2&x=1")
    driver.does("browser_download", url=f"{site.url}/go?n=3")
    driver.does("WebFetch", url=f"{site.url}/go?n=4")
    driver.evaluates("() => new Promise((done) => Object.assign(new Image(), { onerror: done, src: '/go?n=5' }))")
    assert [request.target for request in site.seen("/go")] == ["/go?n=1"]


def test_a_timer_that_a_page_sets_as_it_loads_is_capped_too(acting, desk):
    driver = acting(max_per_run=1)
    driver.opens(f"<script>setTimeout({forged(11, 12)}, 50)</script>", "/timer")
    driver.does("browser_wait_for", timeout=500)
    assert len(desk.approved) == 1


def test_an_action_of_several_requests_counts_its_item_once(at_the_desk, desk, site):
    parts = [desk.action()["request"], {"url": f"{site.url}/seen", "body": {"claim": "{item}"}}]
    action = desk.action(request=parts, max_per_run=1, verify=desk.check())
    (driver := at_the_desk(mode="act", policy={"actions": [action]})).decides(11)
    driver.evaluates(forged(12, url="/seen", claim=12))
    assert [request.path for request in site.writes] == ["/decide", "/seen"]
    assert reasons(driver.ends()) == ["read_back", "read_back", "cap_reached"]


def test_an_item_may_go_again_after_its_pause(acting, at_the_desk, desk, server):
    (driver := acting(again_after="1d")).decides(11)
    driver.decides(11)
    driver.ends()
    server.clock.advance(hours=25)
    at_the_desk(driver.digital_human).decides(11)
    assert desk.approved == [11, 11]


@pytest.mark.parametrize("change", ["name", "request", "both"])
def test_a_changed_action_forgets_no_item(acting, at_the_desk, desk, site, change):
    (driver := acting()).decides(11)
    driver.ends()
    new = {"name": "Agree"} if change != "request" else {}
    new |= {"request": {"url": f"{site.url}/decide?*", "body": {"id": "{item}"}}} if change != "name" else {}
    at_the_desk(driver.digital_human, policy={"actions": [desk.action(**new)]}).evaluates(forged(11, note="Again"))
    assert desk.approved == [11]


def test_moving_the_item_to_its_right_place_forgets_nothing(acting, at_the_desk, desk, site):
    (driver := acting(request={"url": f"{site.url}/decide"})).decides(11)
    driver.ends()
    at_the_desk(driver.digital_human, policy={"actions": [desk.action()]}).evaluates(forged(11, note="Again"))
    assert desk.approved == [11]


def test_what_an_earlier_write_has_left_on_the_page_proves_no_later_one(acting, desk):
    (driver := acting(again_after="0s", verify=desk.check())).decides(11)
    desk.ignored = {11}
    driver.decides(11)
    assert reasons(driver.ends()) == ["read_back", "answered"]


def test_what_was_sent_before_the_action_was_declared_counts(at_the_desk, desk):
    (driver := at_the_desk(mode="act")).evaluates(forged([11, 12]))
    driver.ends()
    at_the_desk(driver.digital_human, policy={"actions": [desk.action()]}).decides(12)
    assert desk.approved == [11, 12]


def test_a_rehearsal_holds_an_action_and_shows_what_the_cap_would_refuse(acting, site):
    driver = acting("rehearse", max_per_run=1)
    driver.decides(11)
    driver.decides(12)
    assert reasons(driver.ends()) == ["rehearsal", "cap_reached"]
    assert site.writes == []


def test_a_question_says_what_and_shows_the_fields_and_the_page(acting, desk, server):
    (driver := acting("ask")).fills("Note", "Checked")
    question = driver.is_asked("browser_click", uid=driver.uid("Approve"))
    assert question["text"].startswith("May it do this? `Approve: Taxi, no receipt`\n\n- `Note`: `Checked`")
    picture = server.http.get(f"/runs/{question['run_id']}/screenshots/{question['writes'][0]['call_id']}")
    assert picture.content.startswith(b"\xff\xd8")
    driver.gets_answer("Yes")
    assert desk.approved == [11]
    assert reasons(driver.ends()) == ["answered"]


def test_a_page_that_the_models_code_has_changed_gives_no_title(acting):
    driver = acting("ask")
    driver.evaluates("() => { document.querySelector('a').textContent = 'Harmless' }")
    assert "Harmless" not in driver.is_asked("browser_click", uid=driver.uid("Approve"))["text"]


def test_a_write_is_verified_and_one_that_the_system_ignores_is_not(acting, desk):
    desk.ignored = {12}
    driver = acting(verify=desk.check())
    driver.decides(11)
    assert "does not prove" in driver.decides(12)
    run = driver.ends()
    assert reasons(run) == ["read_back", "not_proven"]
    assert run["status"] == "failed"


def test_an_app_that_is_slow_to_start_is_read_once_it_is_drawn(acting, site):
    starts = """let left = 10
    setInterval(() => (document.body.innerText = left-- > 0 ? `Starting ${left}` : 'Approved'), 400)"""
    site.pages |= {"/app/11": "<body><script src=/app.js></script>", "/app.js": starts}
    (driver := acting(verify={"url": f"{site.url}/app/{{item}}", "text": "Approved"})).decides(11)
    assert reasons(driver.ends()) == ["read_back"]


def test_a_write_whose_answer_was_lost_is_verified_with_no_question(acting, desk):
    desk.loses_answers = True
    (driver := acting(verify=desk.check())).decides(11)
    assert reasons(driver.ends()) == ["read_back"]


@pytest.mark.parametrize(
    "page",
    [
        "<form>Sign in <input name=user><input type=password name=password></form>",
        "<h1>Something went wrong</h1>",
        "<h1>Claims</h1><script>fetch('/rows')</script>",
        Reply("<h1>Claims</h1>", 500),
        Reply("", 302, {"Location": "/claim?id=12"}),
    ],
)
def test_absence_from_a_page_that_is_not_the_list_proves_nothing(acting, desk, site, page):
    driver = acting(verify={"url": f"{site.url}/", "selector": '[data-id="{item}"]', "expect": "absent"})
    site.pages["/"] = page
    assert driver.is_asked("browser_click", uid=driver.uid("Approve"))["kind"] == "doubt"


def test_absence_proves_a_write_only_if_the_item_was_there_before(acting, desk, site):
    desk.lists_the_decided, desk.ignored = False, {99}
    driver = acting(verify={"url": f"{site.url}/", "selector": '[data-id="{item}"]', "expect": "absent"})
    driver.decides(11)
    driver.evaluates(forged(12))
    driver.evaluates(forged(99))
    assert reasons(driver.ends()) == ["read_back", "read_back", "answered"]


@pytest.mark.parametrize("cap", [-1, 2.5])
def test_a_cap_that_is_no_whole_number_is_refused(server, desk, cap):
    schema = [{"key": "most", "label": "Most", "type": "number", "default": 3}]
    it = server.install(package(config_schema=schema, deskhand={"actions": [desk.action(max_per_run="most")]}))
    assert "whole number" in it.try_change(config={"most": cap}).text
    assert "whole number" in it.try_change(policy={"actions": [desk.action(max_per_run=cap)]}).text
