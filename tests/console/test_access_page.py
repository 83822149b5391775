import io

import httpx
import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from tests.support.console import PHONE, follow, press


@pytest.mark.slow
def test_a_phone_is_paired_by_a_qr_code_and_signed_out_from_the_desk(page, visit, server):
    server.restart(public_url=server.url)
    server.install()
    page.goto("/access")
    page.get_by_label("It may").first.select_option(label="Only see")
    press(page, "Show a QR code")
    [code] = zxingcpp.read_barcodes(Image.open(io.BytesIO(page.locator(".qr").screenshot())))

    assert "set-cookie" not in httpx.get(code.text).headers  # A camera's preview does not use it up.
    phone = visit(scopes=None, **PHONE)
    phone.goto(code.text)
    press(phone, "Sign in on this device")
    expect(phone.locator("#roster")).to_contain_text("Helper")
    expect(phone.get_by_role("button", name="Run now")).to_have_count(0)

    press(page.locator("#devices li", has_text="My phone"), "Revoke")
    expect(phone.locator("h1")).to_have_text("Sign in")


def test_a_token_is_shown_once(page, server):
    page.goto("/access")
    page.get_by_label("Name of a new token").fill("Dashboard")
    press(page, "Make a token")
    expect(page.locator("#tokens li")).to_contain_text("Dashboard")
    token = page.get_by_label("Token", exact=True).input_value()
    assert server.http.get("/runs", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    page.reload()
    assert token not in page.content()
    follow(page, "Audit trail")
    expect(page.locator(".list li").first).to_contain_text("Made a token Dashboard")
