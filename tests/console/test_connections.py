import pytest
from playwright.sync_api import expect

from tests.support.console import MARKUP, answering, follow, press, save
from tests.support.packages import package
from tests.support.triggers import ECHOES, Trigger, subscribed


@pytest.fixture
def hooked(server):
    return server.install(package(ECHOES, subscriptions=subscribed("webhook", path="in"), permissions=["bash"]))


def test_the_shell_is_granted(page, hooked):
    it = hooked
    page.goto(it.path)
    follow(page, "Set it up")
    page.get_by_label("It may run commands").check()
    page.get_by_label("Name of a new variable").fill("GH_TOKEN")
    page.get_by_label("Its value").fill("hidden")
    save(page, "#shell")
    assert it.get()["shell"]["variables"] == ["GH_TOKEN"]
    assert it.get()["shell"]["network"] is False


def test_a_channel_that_fails_says_why(page, site, hooked):
    it = hooked
    page.goto(f"{it.path}/settings/schedule")
    page.get_by_label("Every run that has a report").check()
    save(page, "#notify")

    follow(page, "Add a channel")
    page.get_by_label("Address").fill(f"{site.url}/chat")
    save(page, "#add", "Add")
    press(page, "Test")
    expect(page.locator("#channels")).to_contain_text("HTTP 404")
    Trigger(it).post({"kind": MARKUP})
    page.goto("/notifications")
    expect(page.locator("main")).to_contain_text("HTTP 404")
    expect(page.locator("main img")).to_have_count(0)


def test_a_filtered_delivery_is_replayed(page, hooked):
    it = hooked

    page.goto(f"{it.path}/triggers")
    page.get_by_text("Change it").click()
    page.locator(section := f"#{Trigger(it).made['id']}").get_by_label("Path").fill("orders")
    page.get_by_label("Only if").fill("payload.kind eq order")
    save(page, section)
    Trigger(it).post({"kind": MARKUP})
    expect(page.locator("#deliveries")).to_contain_text(f"does not hold: it is {MARKUP}")
    press(page, "Replay")
    expect(page.get_by_role("link", name="Its run")).to_be_visible()
    assert Trigger(it).made["path"] == "orders"


def test_a_double_click_on_replay_discards_nothing_and_discard_asks(page, hooked):
    hook = Trigger(hooked)
    hook.post({"n": 1})
    hooked.finished_runs(1)
    hooked.change(paused=True)
    page.goto(f"{hooked.path}/triggers")
    page.get_by_role("button", name="Replay").click()
    page.get_by_role("button", name="Discard").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.dialogs == []
    with answering(page, no=True):
        press(page, "Discard")
    assert sorted(it["state"] for it in hook.deliveries()) == ["started", "waiting"]


def test_a_mailbox_is_added_with_no_address_to_write_and_the_only_default_warns_as_it_goes(page, server):
    page.goto("/channels")
    page.get_by_label("Your mailbox").fill("me@example.com")
    page.get_by_label("Password of the mailbox").fill("a-password")
    page.get_by_label("Outgoing mail server").fill("localhost:465")
    save(page, "#email", "Add the mailbox")
    assert [(it["kind"], it["place"]) for it in server.get("/channels")["items"]] == [("email", "localhost")]
    with answering(page, no=True) as asked:
        press(page, "Delete")
    assert "It is the only default channel." in asked[0]
