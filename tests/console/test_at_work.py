"""Home, and a Digital Human's Work activity, which follow the server without a reload."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.approval_site import FakeApprovalSite
from tests.support.console import Session, follow, press
from tests.support.model import report
from tests.support.packages import ASKS, REPORTS, package


@pytest.mark.slow
def test_a_question_appears_and_is_answered_in_place_without_losing_what_is_typed(page, server):
    first, second = (server.install(package(ASKS), name=name) for name in ("First", "Second"))
    page.goto("/")
    asked = first.run()
    page.get_by_label("Or write an answer").fill("Only the small ones")
    second.run()
    expect(page).to_have_title("(2) Digital Humans · Deskhand")
    expect(page.get_by_label("Or write an answer").first).to_be_focused()

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#roster")).to_contain_text("The answer was Only the small ones.")
    press(page, "No")
    expect(page.locator("#roster")).to_contain_text("The answer was No.")
    expect(page.locator(".chart").first).to_contain_text("Runs 2")
    assert server.outcome(asked)["status"] == "succeeded"


def test_previewing_the_link_to_a_question_answers_nothing(server):
    server.install(package(ASKS)).run()
    [question] = server.questions()
    path = f"/questions/{question['id']}"
    with Session(server, "owner-token") as owner, Session(server) as chat_app:
        query = f"?choice=Yes&text=Yes&csrf={owner.csrf}"
        for method in ("GET", "HEAD"):
            assert owner.request(method, path + query).status_code == 200
            assert chat_app.request(method, path + query).status_code == 303
            assert owner.request(method, f"{path}/answer{query}").status_code == 405
            assert server.http.request(method, f"{path}/answer{query}").status_code == 405
        assert server.questions() == [question]
        assert owner.submit(f"{path}/answer", choice="Yes").status_code == 200
        assert owner.submit(f"{path}/answer", choice="No").status_code == 409


@pytest.mark.slow
def test_a_question_in_parts(page, server, model):
    parts = [{"question": "Which site?", "choices": ["North", "South"]}, {"question": "Why?"}]
    model.will(report("Two things.", "escalation", questions=parts), report())
    run = server.install().run()
    page.goto(f"/questions/{server.questions()[0]['id']}")
    page.get_by_label("South").check()
    page.get_by_label("Your answer").last.fill("It is nearer")
    press(page, "Send")
    expect(page.locator(".question")).to_contain_text("Answered: South; It is nearer")
    assert server.outcome(run)["status"] == "succeeded"


def test_steps_appear_as_they_happen_with_a_picture_of_a_failure_and_the_run_can_be_stopped(page, driver, site):
    page.goto(f"/runs/{driver.run['id']}")
    driver.does("browser_navigate", url=site.url)
    page.locator("summary .step").click()
    driver.does("browser_evaluate", function="() => missing.rows")
    expect(page.locator(".fault")).to_contain_text("missing is not defined")
    expect(page.locator(".screenshot")).to_have_js_property("naturalWidth", 1280)
    expect(page.locator("details[open]")).to_contain_text("browser_navigate")
    press(page, "Stop")
    expect(page.locator(".run")).to_contain_text("Stopped by the owner.")


@pytest.mark.slow
def test_a_write_is_approved_proved_and_released(page, server, site):
    approval_site = FakeApprovalSite(site)
    it = server.install(approval_site.guarded())
    it.change(mode="ask")
    page.goto(it.path)
    it.run(["PO-7"])
    expect(page.locator(".question")).to_contain_text("PO-7")
    expect(page.locator(".question")).to_contain_text("No lasts until you lift it")
    press(page, "Yes")
    expect(page.locator(".account")).to_contain_text("Read back from the system.")
    follow(page, "Ledger")
    page.get_by_text("Approve: PO-7").click()
    press(page, "Release")
    expect(page.locator(".writes")).to_contain_text("Released by the owner.")
    assert approval_site.approved == ["PO-7"]


@pytest.mark.slow
def test_pause_resume_export_and_delete(page, server):
    it = server.install(package(REPORTS))
    page.goto(it.path)
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert it.get()["paused"]
    press(page, "Resume")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.get_by_label("More").click()
    press(page, "Delete")
    expect(page.locator("h1")).to_have_text("Welcome to Deskhand")


@pytest.mark.slow
def test_a_page_says_when_the_server_is_gone_and_catches_up_when_it_is_back(page, server):
    server.stop()
    expect(page.locator("#offline")).to_be_visible()
    server.start()
    server.install()
    expect(page.locator("#roster")).to_contain_text("Helper")
    expect(page.locator("#offline")).to_be_hidden()

    [session] = server.get("/tokens")["items"]
    server.send("DELETE", f"/tokens/{session['id']}")
    expect(page.locator("h1")).to_have_text("Sign in")
    assert httpx.get(f"{server.url}/updates").status_code == 303
