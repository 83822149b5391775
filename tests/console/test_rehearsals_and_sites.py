from contextlib import closing

import pytest
from playwright.sync_api import expect

from deskhand_service import outbound
from tests.support.console import press
from tests.support.site import Site

pytestmark = pytest.mark.reuses_server


def test_a_staged_file_opens_from_its_run_s_page(page, server, driver):
    driver.does("Write", file_path="reports/week 1.md", content="Seven claims.")
    server.send("POST", f"/runs/{driver.run['id']}/stop")
    page.goto(f"/runs/{driver.run['id']}")
    with page.expect_download() as download:
        page.get_by_role("link", name="reports/week 1.md").click()
    assert download.value.path().read_text() == "Seven claims."


def test_an_answer_about_a_site_can_be_undone(page, driver, monkeypatch):
    monkeypatch.setattr(outbound, "check_address", lambda *_: None)  # As if loopback addresses were public.
    with closing(Site()) as other_site:
        driver.is_asked("WebFetch", url=other_site.url)
        driver.gets_answer("No")
    page.goto(f"{driver.digital_human.path}/settings/advanced")
    expect(page.get_by_text("You said no to:")).to_be_visible()
    press(page, "Ask me again")
    expect(page.get_by_text("You said no to:")).to_be_hidden()
    assert driver.digital_human.get()["site_answers"] == {}
