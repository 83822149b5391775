import pytest

from tests.support.approval_site import states
from tests.support.model import report
from tests.support.office import cookie_state
from tests.support.packages import package, scheduled
from tests.support.site import Reply
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server


@pytest.fixture
def signed_out_page(site):
    site.pages["/"] = lambda request: "<p id='me'>Me" if request.cookies.get("id") == "good" else "<p>Sign in"
    return {"signed_in": {"url": site.url, "selector": "#me"}}


@pytest.mark.slow
def test_an_expired_login_costs_one_question_and_no_tokens_and_a_new_login_answers_it(server, model, signed_out_page):
    helper = server.install(package(deskhand=signed_out_page, subscriptions=scheduled(every="1h")))
    run = helper.run()
    server.clock.advance(hours=1)
    helper.finished_runs(1)
    assert run["status"] == "waiting"
    assert [q["kind"] for q in server.questions()] == ["login"]
    assert model.requests == []

    model.will(report())
    helper.sign_in(cookie_state(id="good"))
    assert server.outcome(run)["status"] == "succeeded"
    assert server.questions() == []
    assert helper.get()["last_run"]["id"] == run["id"]


@pytest.mark.thorough
def test_saying_so_is_not_signing_in_but_the_owner_can_overrule_the_check(server, model, signed_out_page):
    server.install(package(deskhand=signed_out_page)).run()
    assert server.answer(choice="I have signed in")["status"] == "waiting"
    model.will(report())
    assert server.answer(choice="Go on without signing in")["status"] == "succeeded"


def test_a_401_from_the_logins_origin_asks_and_the_call_is_made_again(driver, server, model, site):
    site.pages["/api"] = lambda request: {"items": 3} if request.cookies.get("id") == "good" else Reply({}, 401)
    driver.opens("<p>Page")
    asked = len(model.requests)
    assert driver.is_asked("browser_evaluate", function="fetch('/api').then((r) => r.json())")["kind"] == "login"
    assert len(model.requests) == asked

    driver.digital_human.sign_in(cookie_state(id="good"))
    eventually(lambda: len(model.requests) > asked)
    assert model.requests[-1].json["messages"][-1]["content"] == '{"items":3}'


def test_a_401_that_the_page_mends_or_that_comes_from_another_origin_asks_nothing(drive, site, other_site):
    replies = iter([Reply({}, 401), {}])
    site.pages["/api"], other_site.pages["/"] = lambda _: next(replies), Reply("No", 401)
    driver = drive(allowed_origins=[other_site.url])
    driver.opens("<p>Page")
    assert driver.evaluates("async () => { await fetch('/api'); return (await fetch('/api')).status }") == "200"
    assert '"status":401' in driver.does("browser_navigate", url=other_site.url)


@pytest.mark.slow
def test_a_yes_outlasts_a_login_that_expired_while_the_question_waited(drive, server, site):
    page, valid = """<button onclick="fetch('/pay', {method: 'POST', body: '881'})">Pay</button>""", ["old"]
    site.pages |= {"/": lambda it: page if it.cookies.get("id") in valid else Reply("Sign in", 401), "/pay": {}}
    (helper := server.install(package(browser_login=[{"url": site.url, "label": "Office"}]))).sign_in(
        cookie_state(id="old")
    )
    (driver := drive(helper, mode="ask")).does("browser_navigate", url=site.url)
    driver.is_asked("browser_click", uid=driver.uid("Pay"))
    valid[:] = ["new"]
    server.answer(choice="Yes")
    assert [question["kind"] for question in server.questions()] == ["login"]
    helper.sign_in(cookie_state(id="new"))
    eventually(lambda: site.writes)
    assert [write.cookies["id"] for write in site.writes] == ["new"]


def test_an_action_that_met_a_401_is_carried_out_after_the_new_login(server, install, approval_site):
    approval_site.faults = [401]
    helper = install(approval_site.guarded(max_per_run=1))
    helper.sign_in(cookie_state(id="old"))
    run = helper.run(["A"])
    assert server.questions()[0]["kind"] == "login"
    helper.sign_in(cookie_state(id="new"))
    run = server.outcome(run)
    assert run["status"] == "succeeded"
    assert states(run) == ["failed", "verified"]
    assert approval_site.approved == ["A"]


def test_a_site_that_is_down_is_no_expired_login(server, site, signed_out_page):
    site.pages["/"] = Reply("Bad gateway", 502)
    assert server.install(package("async () => 'Ran.'", deskhand=signed_out_page)).run()["report"] == "Ran."
