"""A form that takes two steps keeps what was chosen in the first, and an empty secret field erases nothing."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.console import Session, press
from tests.support.packages import package, zipped
from tests.support.scripted_team import Team
from tests.support.store import StandaloneStore, store_package

NARROW = package(deskhand={"origins": ["https://oa.example.com"]})
WIDE = package(version="2.0", deskhand={"origins": ["https://other.example.com"]})


@pytest.fixture
def company(server, tmp_path):
    """Another store, which this server has a publisher's token for."""
    with closing(StandaloneStore(tmp_path / "store")) as store:
        token = store.send("POST", "/publishers", {"name": "IT"})["token"]
        server.send("POST", "/stores", {"url": f"{store.url}/store", "name": "Company", "token": token})
        yield store


def press_and_let_the_page_refresh(page, name):
    """The title shows that the refreshed page has been taken over."""
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        press(page, name)
    page.wait_for_selector("form.htmx-request", state="detached")
    page.evaluate("import('/static/js/updates.js').then(({ refresh }) => { document.title = 'stale'; refresh() })")
    expect(page).not_to_have_title("stale")


def as_upload(files):
    return {"name": "package.zip", "mimeType": "application/zip", "buffer": zipped(files)}


def test_a_second_qr_code_has_the_rights_of_the_first(page, server):
    server.restart(public_url=server.url)
    page.goto("/access")
    page.locator("#remote select").select_option(label="Only see")
    press_and_let_the_page_refresh(page, "Show a QR code")
    press_and_let_the_page_refresh(page, "Show a QR code")
    assert [it["scopes"] for it in server.get("/tokens")["items"] if it["kind"] == "link"] == [["read"], ["read"]]


def test_an_unused_code_is_revoked(page, server):
    server.send("POST", "/sign-in-links", {"name": "Old phone"})
    page.goto("/access")
    press(page.locator("#codes li", has_text="Old phone"), "Revoke")
    expect(page.locator("#codes")).to_have_count(0)


def test_a_second_token_is_for_whom_the_first_was(page, server):
    it = server.install()
    page.goto("/access")
    page.get_by_label("Name of a new token").fill("Dashboard")
    page.locator("[name=tied_to]").select_option(it.id)
    press_and_let_the_page_refresh(page, "Make a token")
    expect(page.locator("[name=tied_to]")).to_have_value(it.id)


def test_a_second_invite_lasts_as_long_as_the_first(page, server):
    page.goto(f"/teams/{Team(server, 'Scout').id}/members")
    page.get_by_label("Hours that the link works").fill("1")
    press_and_let_the_page_refresh(page, page.locator("form:has([name=hours]) button").inner_text())
    expect(page.get_by_label("Hours that the link works")).to_have_value("1")


def test_a_file_that_is_submitted_as_it_is_goes_to_the_chosen_store(page, company):
    page.goto("/stores/publications")
    page.get_by_label("Package").set_input_files(as_upload(store_package(files={"README.md": "Ask help@acme.com"})))
    page.locator("[name=store_id]").select_option(label="Company")
    press_and_let_the_page_refresh(page, "Submit")
    press_and_let_the_page_refresh(page, "Submit it as it is")
    assert len(company.get("/submissions")["items"]) == 1


def test_a_search_for_names_keeps_the_chosen_store(page, server, company):
    page.goto(f"{server.install(store_package()).path}/share")
    [chosen] = page.locator("[name=store_id]").select_option(label="Company")
    with page.expect_navigation():
        press(page, "Search")
    expect(page.locator("[name=store_id]")).to_have_value(chosen)


def test_an_upload_that_may_do_more_waits_for_consent(page, server):
    it = server.install(NARROW)
    page.goto("/new")
    page.locator("[type=file]").first.set_input_files(as_upload(WIDE))
    press(page, "Update Helper to 2.0")
    expect(page.locator(".powers")).to_contain_text("https://other.example.com")
    assert it.get()["package"]["version"] == "1.0"
    press(page, "Accept and update")
    page.wait_for_url(f"**{it.path}")
    assert it.get()["package"]["version"] == "2.0"


def test_an_edit_that_may_do_more_waits_for_consent(page, server):
    it = server.install(NARROW)
    page.goto(f"{it.path}/editor")
    page.locator("#source").fill(WIDE["spec.yaml"].decode())
    press(page, "Save")
    expect(page.locator(".powers")).to_contain_text("https://other.example.com")
    assert it.get()["package"]["version"] == "1.0"
    press(page, "Accept and update")
    expect(page.locator(".toast")).to_have_text("Saved.")
    assert it.get()["package"]["version"] == "2.0"


@pytest.mark.parametrize(
    ("choice", "has_key"), [("Send the stored key to this server", True), ("Forget the key", False)]
)
def test_another_base_url_asks_what_becomes_of_the_key(page, server, model, site, choice, has_key):
    server.send("PUT", "/model", {"name": "openai:mine", "base_url": f"{model.url}/v1", "api_key": "stored-key"})
    page.goto("/model")
    page.locator("[name=base_url]").fill(f"{site.url}/v1")
    press(page, "Save and test")
    press_and_let_the_page_refresh(page, choice)
    assert server.get("/model")["base_url"] == f"{site.url}/v1"
    assert server.get("/model")["has_api_key"] == has_key


@pytest.mark.parametrize(("action", "has_token"), [("token", True), ("token/remove", False)])
def test_a_stores_token_goes_only_by_its_own_button(server, company, action, has_token):
    def stored():
        return next(it for it in server.get("/stores")["items"] if it["name"] == "Company")

    with Session(server, "owner-token") as console:
        console.submit(f"/stores/{stored()['id']}/{action}", token="").raise_for_status()
    assert stored()["has_token"] == has_token


def test_a_variable_that_is_saved_empty_keeps_its_value(server):
    it = server.install(package("async (run) => run.call('Bash', { command: 'echo ${#GH_TOKEN}' })"))
    it.change(mode="act", shell={"unsandboxed": True, "variables": {"GH_TOKEN": "twelve-chars"}})
    with Session(server, "owner-token") as console:
        console.submit(f"{it.path}/shell", granted="true", unsandboxed="true", variable="GH_TOKEN", value="")
    assert it.run()["words"].startswith("12")


def test_a_search_server_that_is_saved_as_shown_keeps_its_password(server, site):
    server.send("PUT", "/search-provider", {"provider": "searxng", "url": site.url.replace("//", "//ann:word@")})
    with Session(server, "owner-token") as console:
        console.submit("/search-provider", **server.get("/search-provider"))
    assert site.requests[-1].headers.get("Authorization") == "Basic YW5uOndvcmQ="
