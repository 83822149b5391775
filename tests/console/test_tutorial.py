"""The tutorial's steps 5 and 6, and the first start, through the console alone."""

import re

import pytest
from playwright.sync_api import expect

from deskhand_cli.demo.sample import adapted_sample
from tests.support.console import PHONE, LiveView, follow, press, save
from tests.support.model import call
from tests.support.office import DECIDED
from tests.support.packages import ROOT, unpack
from tests.support.site import Reply


def import_folder(page, folder):
    page.goto("/")
    follow(page, "Create Digital Human")
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(page.get_by_text("It has not run yet")).to_be_visible()


def run_now(page, number):
    press(page, "Run now")
    expect(page.locator(".run")).to_have_count(number)
    return page.locator(".run").first


def test_import_sign_in_rehearse_and_act(page, office, tmp_path):
    import_folder(page, unpack(adapted_sample(office.url), tmp_path / "oa-approval-agent"))
    follow(page, "Capabilities and settings")
    page.get_by_label("Approve if the title holds").first.fill("leave request, office supplies")
    page.get_by_label("Reject if the title holds").first.fill("no receipt")
    expect(page.get_by_label("Approve automatically")).not_to_be_checked()
    save(page, "#config")

    follow(page, "Work activity")
    press(page, "Open to log in")
    view = LiveView(page)
    view.type_into_focused_field("demo", "demo")
    expect(view.address).to_have_value(f"{office.url}/")
    view.finish()

    rehearsal = run_now(page, 1)
    expect(rehearsal).to_contain_text("Would approve: 3. Would reject: 1.")
    expect(rehearsal.locator(".account")).to_contain_text("Held 4")
    assert office.decisions == []

    follow(rehearsal, "Let it act")
    page.get_by_label("Approve automatically").check()
    save(page, "#config")
    expect(page.get_by_role("radio", name=re.compile("^Act "))).to_be_checked()
    follow(page, "Work activity")
    expect(run_now(page, 2).locator(".account")).to_contain_text("Verified 4")
    assert sorted(office.decisions) == DECIDED


@pytest.mark.slow
def test_an_expired_login_is_mended_from_a_phone_and_the_run_goes_on(visit, server, office):
    sample = office.install_sample(server)
    office.end_logins()
    assert sample.run()["status"] == "waiting"

    page = visit(**PHONE)
    press(page.locator(".question"), "Open to log in")
    view = LiveView(page)
    view.type_into_focused_field("demo", "demo")
    expect(view.address).to_have_value(f"{office.url}/")
    view.finish()

    expect(page.locator(".run")).to_contain_text("Would approve: 3.")
    assert server.questions() == []
    assert len(sample.runs()) == 1


@pytest.mark.slow
def test_signing_in_to_django_keeps_the_login_and_not_the_password(page, server, admin_url, caplog):
    caplog.set_level("INFO")
    import_folder(page, ROOT / "examples/django-dormant-accounts")
    follow(page, "Capabilities and settings")
    page.locator("[name='config.admin_url']").fill(admin_url)
    save(page, "#config")
    follow(page, "Work activity")
    press(page, "Open to log in")
    view = LiveView(page)
    view.type_into_focused_field("admin", "admin-password")
    expect(view.address).to_have_value(admin_url)
    view.finish()

    expect(run_now(page, 1)).to_contain_text("Dormant accounts: 2. Deactivated: 0.")
    assert b"admin-password" not in server.stored_bytes()
    assert caplog.text
    assert "admin-password" not in caplog.text


@pytest.mark.slow
def test_an_empty_console_leads_to_a_model_and_to_the_sample(page, server, model):
    server.restart(model=None, model_base_url=None, model_api_key=None)
    page.reload()
    follow(page, "Set and test a model")
    page.get_by_label("Model name").fill("scripted")
    page.get_by_label("Base URL").fill(f"{model.url}/v1")
    page.get_by_label("API key").fill("a-key-of-mine")
    model.will(Reply({"error": {"message": "No."}}, 401), call("read_page", page="orders"), "OK")
    press(page, "Save and test")
    expect(page.get_by_role("alert")).to_contain_text("Check the API key.")
    expect(page.get_by_label("API key")).to_have_value("")
    press(page, "Save and test")
    follow(page, "Go to Digital Humans")
    assert [request.headers["Authorization"] for request in model.requests] == ["Bearer a-key-of-mine"] * 3

    press(page, "Try the sample")
    press(page, "Open to log in")
    view = LiveView(page)
    view.type_into_focused_field("demo", "demo")
    expect(view.address).to_have_value(re.compile(r"\d/$"))
    view.finish()
    expect(run_now(page, 1)).to_contain_text("Would approve: 3.")
