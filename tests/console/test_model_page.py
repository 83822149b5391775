from contextlib import closing

from playwright.sync_api import expect

from tests.support.console import press
from tests.support.model import call
from tests.support.vendors import KEY, VendorServer


def test_the_owner_picks_a_vendor_and_pastes_a_key(page, server):
    with closing(VendorServer("kimi")) as kimi:
        kimi.will(call("read_page", page="orders"), "OK")
        page.goto(f"{server.url}/model")
        page.get_by_label("Vendor").first.select_option(label="Kimi (Moonshot AI)")
        page.get_by_label("Model name").fill("kimi-k2.6")
        page.locator("#model [name=api_key]").fill(KEY)
        page.locator("[name=base_url]").fill(kimi.choice["base_url"])
        press(page, "Save and test")
        expect(page.get_by_text("Saved, and the model answers.")).to_be_visible()
    assert server.get("/model")["name"] == "kimi:kimi-k2.6"


def test_another_vendor_does_not_keep_the_last_ones_address(page, server):
    page.goto(f"{server.url}/model")
    page.get_by_label("Vendor").first.select_option("qwen")
    expect(page.locator("[name=base_url]")).to_have_value("")
    expect(page.get_by_text("unless your key is from mainland China")).to_be_visible()
