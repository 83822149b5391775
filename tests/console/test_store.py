"""From sharing a Digital Human to installing and updating it, in the console."""

import pytest
from playwright.sync_api import expect

from deskhand_dhp.files import read_zip
from tests.support.console import MARKUP, answering, follow, press, save
from tests.support.store import Publisher, store_package


@pytest.mark.slow
def test_a_digital_human_is_shared_reviewed_installed_updated_and_taken_down(page, server):
    files = {"README.md": f"Ask helpdesk@acme.com {MARKUP}"}
    mine = server.install(store_package(description=MARKUP, files=files))
    mine.change(policy={"origins": ["https://oa.acme.com"]})
    page.goto(mine.path)
    page.get_by_label("More").click()
    follow(page, "Share")
    expect(page.locator("#contents")).to_contain_text("helpdesk@acme.com README.md:1")
    press(page, "Include it")
    expect(page.locator("#contents")).to_contain_text("oa.acme.com")
    with page.expect_download() as download:
        follow(page, "Export")
    assert b"oa.acme.com" in read_zip(download.value.path().read_bytes())["spec.yaml"]
    press(page, "Submit version 1.0")
    expect(page.locator("#submit")).to_contain_text("not listed until a reviewer approves")

    follow(page, "Store")
    expect(page.locator("main")).to_contain_text("No packages yet")
    follow(page, "Review")
    follow(page, "Helper")
    first, main = page.url, page.locator("main")
    expect(main).to_contain_text("<img src=x")
    press(page, "Reject")
    expect(page.locator("#decide .bad")).to_contain_text("Reason")
    save(page, "#decide", "Approve")
    expect(page.locator("#take-down")).to_be_visible()

    page.goto("/stores")
    page.get_by_role("searchbox").fill("help")
    press(page, "Search")
    follow(page, "Helper")
    expect(main).to_contain_text("Open https://oa.acme.com")
    expect(main).to_contain_text("Checksum verified")
    expect(page.locator("main img, main script")).to_have_count(0)
    page.get_by_label("Name of another copy").fill("Installed helper")
    press(page, "Install")
    expect(page.locator(".profile")).to_contain_text("Rehearse")
    installed = page.url

    server.upload("PUT", f"{mine.path}/package", store_package(version="2.0"))
    server.send("POST", f"/submissions/{server.send('POST', f'{mine.path}/submissions')['id']}/approve")
    page.goto(installed)
    follow(page, "See what changes")
    expect(page.locator("#update")).to_contain_text("Open any public site")
    save(page, "#update", "Accept and update")
    expect(page.locator("#update")).to_contain_text("Version 2.0 is installed.")
    save(page, "#rollback", "Go back to version 1.0")

    page.goto(first)
    page.get_by_label("Reason").fill(MARKUP)
    save(page, "#take-down", "Take down")
    page.goto("/")
    expect(page.locator(".notice.bad")).to_contain_text(
        "Installed helper runs a version that was taken down. helper 1.0"
    )
    expect(page.locator("main img, main script")).to_have_count(0)

    page.goto("/stores/publications")
    save(page, "#own", "Unpublish")
    assert server.get("/offers")["items"] == []
    save(page, "#own", "Relist")
    assert len(server.get("/offers")["items"]) == 1


@pytest.mark.slow
def test_stores_and_publishers_are_managed_and_a_submitted_page_never_runs(page, server):
    page.goto("/stores/settings")
    page.get_by_label("Name of a new publisher").fill("Purchasing")
    press(page, "Make a token")
    token = page.locator("#publishers .copyable input").input_value()
    page.get_by_label("Address of another store").fill(f"{server.url}/store")
    page.get_by_label("Token (optional)").fill(token)
    save(page, "#stores", "Add the store")
    expect(page.locator("#stores")).to_contain_text("Change its token")
    save(page, "#publishers", "Revoke")
    page.goto("/stores/publications")
    expect(page.locator("main")).to_contain_text("does not accept its token")
    page.get_by_label("Package").set_input_files(
        {
            "name": "spec.yaml",
            "mimeType": "text/plain",
            "buffer": store_package(system_prompt="http://10.0.0.1")["spec.yaml"],
        }
    )
    press(page, "Submit")
    expect(page.locator("#submit")).to_contain_text("Whoever gets the package")
    press(page, "Submit it as it is")
    expect(page.locator("#submit")).to_contain_text("10.0.0.1 is a private address")

    Publisher(server).publish(store_package(files={"page.html": "<script>fetch('/sign-out')</script>"}))
    with page.expect_download():
        page.evaluate("location = '/store/packages/helper/1.0/page.html'")
    assert page.url.endswith("/stores/publications")


def test_an_update_says_that_the_store_has_moved_on_and_the_trail_names_what_was_taken_down(page, server):
    publisher = Publisher(server)
    publisher.publish(store_package())
    it = server.send("POST", "/stores/own/installs", {"slug": "helper"})
    publisher.publish(store_package(version="1.1"))
    page.goto(f"/digital-humans/{it['id']}/update")
    latest = publisher.publish(store_package(version="1.2"))
    press(page, "Update")
    expect(page.locator(".toast")).to_contain_text("The store has moved on to version 1.2.")
    expect(page.locator("#update")).to_contain_text("Version 1.2 of")

    page.goto("/stores/publications")
    server.send("POST", f"{latest}/take-down", {"reason": "Wrong sums.", "all_versions": False})
    page.goto("/audit")
    expect(page.locator("main li").first.locator("div")).to_have_text(
        "Took a package down helper 1.2 Reason: Wrong sums."
    )


def test_a_new_token_asks_first_and_is_brought_into_view_and_a_wrong_one_is_explained(page, server):
    for number in range(12):
        Publisher(server, f"Department {number}")
    page.set_viewport_size({"width": 1000, "height": 500})
    page.goto("/stores/settings")
    with answering(page, no=True) as asked:
        page.get_by_role("button", name="New token").first.click()
    assert "The old one stops working at once." in asked[0]
    page.get_by_label("Name of a new publisher").fill("Purchasing")
    press(page, "Make a token")
    expect(page.locator("#publishers li")).to_have_count(13)
    expect(page.locator("#publishers .copyable")).to_be_in_viewport(ratio=1)

    page.get_by_label("Address of another store").fill(f"{server.url}/store")
    page.get_by_label("Token (optional)").fill("two words")
    press(page, "Add the store")
    expect(page.get_by_role("alert")).to_contain_text("Token (optional): must have only Latin letters")


def test_a_package_is_relisted_after_a_later_version_was_rejected(page, server):
    mine = server.install(store_package())
    server.send("POST", f"/submissions/{server.send('POST', f'{mine.path}/submissions')['id']}/approve")
    mine.update(store_package(version="1.1"))
    later = server.send("POST", f"{mine.path}/submissions")
    server.send("POST", f"/submissions/{later['id']}/reject", {"reason": "No."})
    page.goto("/stores/publications")
    press(page, "Unpublish")
    press(page, "Relist")
    expect(page.locator("main")).to_contain_text("Version 1.0 is listed")
