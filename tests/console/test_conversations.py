import json
import threading

import pytest
from playwright.sync_api import expect

from deskhand_cli.demo.sample import adapted_sample
from tests.support.console import MARKUP, LiveView, follow, press
from tests.support.packages import unpack
from tests.support.scripted_team import ASSISTANT
from tests.support.site import Reply
from tests.support.waiting import eventually

DJANGOS_RED = (186, 33, 33)
GREEN, BLUE = (0, 160, 0), (0, 0, 200)
TOKENS = {"session": "sess7f3a9c1d2e4b", "xsrf": "xsrf5b8e2d7c4a1f", "bearer": "bear9d4c7e1a3b6f2c8d"}
APP = f"""<script>
  const ask = (path, options) => fetch(path, {{ ...options, headers: {{
    Authorization: 'Bearer ' + localStorage.auth, 'X-XSRF-TOKEN': document.cookie.match(/XSRF-TOKEN=(\\w+)/)[1] }} }})
  const paint = (colour) => (go.style = `width: 200px; height: 100px; background: rgb${{colour}}`)
  const approve = () => ask('/approve', {{ method: 'POST', body: JSON.stringify({{ id: 7, again: again.value }}) }})
  onload = async () => {{
    localStorage.auth ??= (await (await fetch('/sign-in', {{ method: 'POST' }})).json()).data
    await Promise.all([ask('/list?page=1'), ask('/list?page=1')])
    paint('{GREEN}')
  }}
</script>
<input id="again" type="password" style="width: 200px; height: 100px; background: rgb{BLUE}">
<div id="go" onclick="approve().then(() => paint('{DJANGOS_RED}'))"></div>"""


def start(page, new_conversation, text):
    follow(page, "Conversations")
    page.get_by_label("What do you want done?").fill(text)
    press(page, "Start")
    page.wait_for_url("**/conversations/conv_*")
    return new_conversation(page.url.rpartition("/")[2])


def open_live_view(page, url):
    page.get_by_label("Your system's address").fill(url)
    press(page, "Log in, or show it once")
    return LiveView(page)


def start_recording(page):
    press(page, "Start recording")
    page.wait_for_url("**recording=on")
    return LiveView(page)


@pytest.mark.slow
def test_a_team_is_formed_watched_kept_and_scheduled_and_a_proposal_takes_a_click(
    page, server, new_conversation, scripted_team
):
    def slowly():
        yield "They have"
        seen.wait()
        yield " **begun**."

    seen, conversation = threading.Event(), start(page, new_conversation, MARKUP)
    conversation.forms_a_team()
    conversation.does("team_post_task", assignee="Scout", title="Read the pricing pages")
    conversation.model.will(slowly())
    expect(page.locator(".by-assistant .prose")).to_have_text("They have")
    page.get_by_label("Message", exact=True).fill("Half a thought")
    seen.set()
    expect(page.locator(".by-assistant .prose strong")).to_have_text("begun")
    expect(page.get_by_label("Message", exact=True)).to_have_value("Half a thought")
    expect(page.locator("#collaboration li", has_text="Scout").first).to_contain_text("Working")

    scripted_team["Scout"].will(MARKUP)
    expect(page.locator(".by-member")).to_contain_text("Scout Member")
    expect(page.locator("main img, main script")).to_have_count(0)
    conversation.replies()
    press(page, "Keep this team")
    expect(page.locator("#collaboration")).to_contain_text("Kept as a saved team")

    page.get_by_role("switch", name="Operate Deskhand").click()
    expect(page.get_by_role("switch")).to_be_checked()
    page.get_by_label("Message", exact=True).fill("Let the scout act.")
    page.get_by_label("Message", exact=True).press("Enter")
    scout = conversation.does("digital_human_status", digitalHumanId="Scout")["digitalHumanId"]
    conversation.does("digital_human_change", digitalHumanId=scout, mode="act", reason=MARKUP)
    expect(page.locator(".question")).to_contain_text("Mode: Rehearse → Act")
    press(page, "Confirm")
    expect(page.locator(".by-deskhand")).to_contain_text("proposal about Scout: Mode: Rehearse → Act")
    assert server.get(f"/digital-humans/{scout}")["mode"] == "act"
    press(page, "Stop")
    expect(page.locator(".by-assistant").last).to_contain_text("Stopped")


@pytest.mark.slow
def test_a_report_is_talked_about_from_its_digital_human_s_page(page, server, office, scripted_team):
    sample = office.install_sample(server)
    run = sample.run()
    page.goto(sample.path)
    follow(page, "Talk to it")
    scripted_team[ASSISTANT].will("It is a trip.")
    page.get_by_label("Message").fill("What is the second one?")
    press(page, "Start")
    expect(page.locator(".by-assistant")).to_contain_text("It is a trip.")
    expect(page.locator("#about")).to_contain_text("Would approve: 3.")
    assert server.get("/conversations")["items"][0]["about_run_id"] == run["id"]


@pytest.fixture
def recorded(page, new_conversation, admin_url, tmp_path):
    """A conversation in which the owner has shown how to delete a user."""
    conversation = start(page, new_conversation, "")
    page.get_by_label("Choose a folder").set_input_files(unpack(adapted_sample(admin_url), tmp_path / "accounts"))
    expect(page.locator(".by-deskhand")).to_contain_text("added the folder accounts")
    view = open_live_view(page, f"{admin_url}auth/user/")
    view.type_into_focused_field("admin", "admin-password")
    expect(view.address).to_have_value(f"{admin_url}auth/user/")

    view = start_recording(page)
    expect(view.address).to_have_value(f"{admin_url}auth/user/")
    view.address.fill(deletion := f"{admin_url}auth/user/3/delete/")
    view.address.press("Enter")
    expect(page.get_by_label("Address")).to_have_value(deletion)
    view.click(DJANGOS_RED)
    expect(view.address).to_have_value(f"{admin_url}auth/user/")
    press(page, "Finish and hand it over")
    expect(page.locator(".by-owner")).to_contain_text("4 recorded requests")
    return conversation


@pytest.mark.slow
def test_a_recording_of_django_holds_the_right_requests(admin_url, recorded):
    deletion = f"{admin_url}auth/user/3/delete/"
    conversation = recorded

    listed, asked, sent, _ = conversation.messages("owner")[0]["recording"]["requests"]
    assert listed["url"] == f"{admin_url}auth/user/"
    assert asked["url"] == deletion
    assert sent["method"] == "POST"
    assert sent["url"] == deletion
    assert sent["status"] == 302
    assert sent["body"] == "csrfmiddlewaretoken=••••••&post=yes"
    source = f'input[name="csrfmiddlewaretoken"] in the page {deletion}'
    assert sent["tokens"] == [{"name": "csrfmiddlewaretoken", "sent_in": "body", "source": source}]


@pytest.mark.slow
def test_a_recording_reaches_the_model_without_secrets(server, recorded):
    conversation = recorded
    listed, _, sent, _ = conversation.messages("owner")[0]["recording"]["requests"]

    handed = "".join(conversation.model.mail)
    assert sent["body"] in handed
    conversation.does("browser_navigate", url=listed["url"])
    cookie = conversation.does("browser_evaluate", function="() => document.cookie.split('=')[1]")
    assert "dormant-2" in conversation.does("browser_snapshot")
    assert not any(secret in handed for secret in (cookie, "admin-password", "sessionid"))
    assert b"admin-password" not in server.stored_bytes()


@pytest.mark.slow
def test_a_recording_of_a_script_s_requests_says_where_each_token_is_kept(page, server, new_conversation, site):
    site.pages |= {
        "/": Reply(APP, headers={"Set-Cookie": f"XSRF-TOKEN={TOKENS['xsrf']}"}),
        "/sign-in": Reply({"data": TOKENS["bearer"]}, headers={"Set-Cookie": f"sid={TOKENS['session']}; HttpOnly"}),
        "/list": {"items": [{"id": id, "link": f"/item;s={TOKENS['session']}"} for id in range(7, 57)]},
        "/approve": {"ok": True},
    }
    conversation = start(page, new_conversation, "")
    open_live_view(page, site.url).spot(GREEN)
    view = start_recording(page)
    eventually(lambda: len(site.seen("/list")) == 4)
    view.click(BLUE)
    page.keyboard.type("open sesame")
    view.click(GREEN)
    view.spot(DJANGOS_RED)
    press(page, "Finish and hand it over")
    expect(page.locator(".by-owner")).to_contain_text("3 recorded requests")

    _, listed, sent = requests = conversation.messages("owner")[0]["recording"]["requests"]
    assert [item["id"] for item in json.loads(listed["answer"])["items"][:-1]] == [7, 8]
    assert sent["url"] == f"{site.url}/approve"
    assert sent["body"] == '{"id":7,"again":"••••••"}'
    assert sent["headers"]["authorization"] == "Bearer ••••••"
    assert {token["name"]: token["source"] for token in sent["tokens"]} == {
        "authorization": "localStorage['auth']",
        "x-xsrf-token": "the cookie XSRF-TOKEN",
        "again": "a password that the owner typed",
    }
    assert not any(secret in f"{requests} {conversation.model.request.body}" for secret in TOKENS.values())
    assert [read["url"] for read in server.get(f"{conversation.speaker}/login")["to_confirm"]["requests"]] == [
        f"{site.url}/sign-in"
    ]
