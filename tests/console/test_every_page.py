"""What must hold on all pages."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from deskhand_console import audit_labels
from deskhand_console.app import PAGES
from deskhand_console.language import catalogue
from deskhand_runner.app import ENDPOINTS
from tests.support.console import MARKUP, PHONE, Session, press
from tests.support.packages import package
from tests.support.seeded_server import seed
from tests.support.server import TOKEN
from tests.support.translations import messages

SHOWS_MARKUP = """async (run) => {
  const text = run.config.motto
  await run.call('browser_navigate', { url: run.config.site })
  const posts = `() => fetch('/x', { method: 'POST', body: ${JSON.stringify(text)} })`
  await run.call('browser_evaluate', { function: posts }).catch(() => {})
  await run.call('browser_snapshot')
  await run.call('Write', { file_path: 'note.md', content: text })
  await run.call('report_to_user', { type: 'escalation', message: text, choices: [text] })
  const links = `![logo](${run.config.site}/pixel.png) [go](javascript:alert(3)) [out](/sign-out)`
  return `${text}\\n\\n${links}\\n\\n**Bold**`
}"""


@pytest.mark.timeout(400)
@pytest.mark.slow
def test_every_page_is_accessible_and_fits_a_phone(visit, server, office, site, scripted_team, is_thorough):
    pages = [visit(color_scheme="light"), visit(**PHONE, color_scheme="dark", locale="zh-CN")]
    axe, faults = Axe(), []

    def check(page):
        page.evaluate("document.querySelectorAll('main details:not(.menu, .reference *)').forEach(d => d.open = true)")
        # Both have the same markup, so the phone's needs only the rules about looks.
        only = {"runOnly": ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]}
        options = {"resultTypes": ["violations"], **(only if page is pages[1] else {})}
        for found in axe.run(page, options=options).response["violations"]:
            faults.append((page.url, found["id"], found["nodes"][0]["html"]))
        if page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]:
            faults.append((page.url, "is too wide"))

    for page in pages:
        check(page)
    paths = seed(server, office, site, scripted_team)
    for number, (name, path) in enumerate(paths.items()):
        # Pages share their parts, and axe takes a second over each. So a quick run takes one in eight.
        for page in pages if is_thorough or number % 8 == 0 else []:
            assert page.goto(path).status == (404 if name == "missing" else 200)
            check(page)
    for page in pages:
        page.goto("/")
        page.get_by_role("link", name="OA").click()
        page.locator(".logins button").click()
        page.locator("#live[data-has-picture]").wait_for()
        check(page)
    stranger = visit(scopes=None)
    stranger.goto("/")
    check(stranger)
    assert faults == []
    check_no_page_speaks_in_commands_keys_or_english(*pages, paths)
    check_enter_presses_the_main_button_or_none(pages[0], paths)
    check_each_opens_or_says_why_not_for_those_who_may_only_look(server, paths)


def check_no_page_speaks_in_commands_keys_or_english(english, chinese, paths):
    """Files, and what people and models have written, are shown as they are."""
    words = """() => {
      const theirs = 'pre, textarea, .prose, .code, .reference, .editor nav, .last a'
      for (const it of document.querySelectorAll(theirs)) it.remove()
      return document.body.innerText
    }"""
    raw = re.compile(r"deskhand [a-z]+|\b[a-z]+(?:_[a-z0-9]+)+\b|[{}`]|\b(?:None|null|True|False)\b(?=[,;:)])")
    ours = [it for it in messages() if len(it.split()) > 2 and "{" not in it and catalogue("zh-CN")[it] != it]
    faults = []
    for name, path in paths.items():
        english.goto(path)
        chinese.goto(path)
        faults += [(name, it) for it in raw.findall(english.evaluate(words))]
        shown = chinese.evaluate(words)
        faults += [(name, it) for it in ours if it in shown]
    assert [it for it in faults if it != ("editor", "system_prompt")] == []  # It is in the file that is shown.


def check_enter_presses_the_main_button_or_none(page, paths):
    watch = """() => {
      document.querySelectorAll('main details:not(.menu)').forEach((it) => (it.open = true))
      for (const form of document.forms) form.noValidate = true
      addEventListener('submit', (event) => {
        event.preventDefault()
        event.stopImmediatePropagation()
        const others = event.target.querySelectorAll('button:not([type=button], [hidden])').length > 1
        const it = event.submitter
        const isMain = !it || (it.checkVisibility() && !it.name && it.matches(others ? '.primary' : ':not(.danger)'))
        window.pressed = isMain ? '' : it.textContent
      }, true)
      const firstOf = (form) => [...form.querySelectorAll('input:enabled')].find((it) => it.checkVisibility())
      const fields = [...document.forms].map(firstOf)
      return (window.fields = fields.filter(Boolean)).length
    }"""
    faults, tried = [], 0
    for name, path in paths.items():
        page.goto(path)
        for number in range(page.evaluate(watch)):
            page.evaluate("number => { window.pressed = ''; fields[number].focus() }", number)
            page.keyboard.press("Enter")
            tried += 1
            faults += [(name, button) for button in [page.evaluate("pressed")] if button]
    assert faults == []
    assert tried > 40


def check_each_opens_or_says_why_not_for_those_who_may_only_look(server, paths):
    sample = paths["activity"].rpartition("/")[2]
    with Session(server, TOKEN) as session:
        assert [name for name, path in paths.items() if session.get(path).status_code != 200] == ["missing"]
    for tied_to in (None, sample):
        token = server.send("POST", "/tokens", {"name": "Look", "scopes": ["read"], "tied_to": tied_to})["token"]
        with Session(server, token) as session:
            replies = {name: session.get(path) for name, path in paths.items()}
        assert {reply.status_code for reply in replies.values()} == {200, 403, 404}
        assert {replies[name].status_code for name in ("home", "activity", "settings", "run", "ledger")} == {200}
        assert replies["audit"].status_code == 403
        assert "Run now</button>" not in replies["home"].text
        assert ("Ticket triage" in replies["home"].text) == (tied_to is None)

    wanted = {"name": "Team", "scopes": ["read"], "tied_to": paths["workbench"].rpartition("/")[2]}
    with Session(server, server.send("POST", "/tokens", wanted)["token"], follow_redirects=True) as session:
        opens = {name for name, path in paths.items() if session.get(path).status_code == 200}
    assert opens >= {"home", "workbench", "team runs", "past team run", "team settings", "member"}
    assert not opens & {"activity", "run", "fresh team", "file", "part"}


def test_markup_stays_text_and_a_report_loads_nothing(page, server, site):
    site.pages["/"] = f"<title>{MARKUP.replace('<', '&lt;')}</title>"
    settings = [
        {"key": "motto", "label": MARKUP, "description": MARKUP, "type": "text", "default": MARKUP},
        {"key": "site", "label": "Site", "type": "url", "default": site.url},
        {"key": "pick", "label": "Pick", "type": "select", "options": [{"label": MARKUP, "value": MARKUP}]},
    ]
    login = [{"url": site.url, "label": MARKUP}]
    it = server.install(package(SHOWS_MARKUP, name=MARKUP, config_schema=settings, browser_login=login))
    server.send("PATCH", f"{it.path}/memory", {"set": {MARKUP: MARKUP}, "notes": MARKUP})
    server.send("POST", "/tokens", {"name": MARKUP, "scopes": ["read"]})
    server.send("POST", "/workspaces", {"name": MARKUP})
    run = it.run()
    (server.workspace() / "note.md").write_text(MARKUP)

    tabs = [f"{it.path}/{tab}" for tab in ("settings", "memory", "ledger", "editor", "files?file=note.md")]
    for path in [*tabs, "/access", "/audit", "/workspaces", f"/runs/{run['id']}", it.path, "/"]:
        page.goto(path)
        assert "<img src=x" in page.locator("main").text_content()
        expect(page.locator("main img:not([src^='/runs/']), main script")).to_have_count(0)
    page.locator(".question [name=choice]").click()
    page.goto(it.path)
    expect(page.locator(".run .prose strong")).to_have_text("Bold")
    expect(page).to_have_title(f"{MARKUP} · Deskhand")
    expect(page.locator(".run .prose")).to_contain_text("<img src=x")
    expect(page.locator(".run .prose :is(img, script, [href])")).to_have_count(0)
    assert site.seen("/pixel.png") == []


def test_the_language_follows_the_browser_until_one_is_chosen(visit, server, office):
    sample, page = office.install_sample(server), visit(locale="zh-CN")
    page.goto(f"{sample.path}/settings")
    expect(page.get_by_label("自动审批")).to_be_visible()
    expect(page.locator("h1")).to_have_text("OA 审批助手")
    press(page, "English")
    press(page, "Dark")
    expect(page.get_by_label("Approve automatically")).to_be_visible()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 22, 21)"


def test_the_chinese_catalogue_has_every_message_and_no_other():
    chinese = catalogue("zh-CN")
    assert set(chinese) == set(messages())
    for english, translation in chinese.items():
        assert sorted(re.findall(r"{\w*}", english)) == sorted(re.findall(r"{\w*}", translation)), english


def test_the_audit_trail_has_words_for_every_change():
    changes = {e.handler.__name__ for e in ENDPOINTS if e.method != "GET" and not e.path.startswith("/internal")}
    assert set(audit_labels.ACTIONS) == changes - {"take_guest_events", "take_file"}  # A guest's mail is no change.


def test_every_page_needs_a_session_and_every_form_its_token(server):
    closed = [(page.method, re.sub(r"{[\w:]+}", "x", page.path)) for page in PAGES if not page.is_open]
    assert {page.path for page in PAGES if page.is_open} == {"/sign-in", "/pair", "/preferences", "/docs", "/join"}
    with Session(server) as stranger, Session(server, "owner-token") as owner, Session(server, "owner-token") as other:
        others_token = other.csrf
        for method, path in closed:
            assert stranger.request(method, path).headers["Location"].startswith("/sign-in"), path
            if method == "POST":
                assert {owner.post(path, data={"csrf": token}).status_code for token in ("", others_token)} == {403}
