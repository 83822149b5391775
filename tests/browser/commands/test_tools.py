import json
import re

import pytest
from playwright.async_api import Page

from deskhand_browser.chromium import tabs
from tests.support.model import call
from tests.support.site import Reply
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

FORM = """<title>Form</title><h1>Apply</h1>
<form action="/sent"><label>Name <input name="name"></label>
<label>Kind <select name="kind"><option value="a">Annual<option value="s">Sick</select></label>
<label>Urgent <input type="checkbox" name="urgent"></label><button>Send</button></form>"""


def test_a_form_is_read_filled_in_and_sent(driver, site):
    site.pages["/sent"] = "<p>Thank you</p>"
    assert re.sub(r"\[\w+\]", "[]", driver.opens(FORM)).split("\n")[1:] == [
        'h1 "Apply" Name [] textbox "Name" Kind [] combobox "Kind": option "Annual" (selected) option "Sick" '
        'Urgent [] checkbox "Urgent" [] button "Send"'
    ]
    assert "There are: Annual, Sick" in driver.does("browser_fill", uid=driver.uid("Kind"), value="Other")
    entries = {"Name": "审批", "Kind": "Sick", "Urgent": True}
    driver.does("browser_fill", elements=[{"uid": driver.uid(name), "value": v} for name, v in entries.items()])
    driver.clicks("Send")
    assert "Take a new browser_snapshot" in driver.does("browser_click", uid=driver.uid("Send"))
    assert "Thank you" in driver.does("browser_snapshot")
    assert site.seen("/sent")[0].target == "/sent?name=%E5%AE%A1%E6%89%B9&kind=s&urgent=on"


def test_the_mouse_and_keys_reach_the_page_and_its_frames(driver):
    driver.opens("""<script>seen = []; onkeydown = (e) => seen.push(e.key)</script>
      <button onmouseover="seen.push('over')">Hover</button> <button ondblclick="seen.push('double')">Twice</button>
      <div draggable="true" style="cursor:pointer">Card</div>
      <button ondragover="return false" ondrop="seen.push('drop')">Column</button>
      <iframe srcdoc="<button onclick='parent.seen.push(`inner`)'>Inner</button>"></iframe>""")
    driver.does("browser_hover", uid=driver.uid("Hover"))
    driver.does("browser_press_key", key="Escape")
    driver.does("browser_click", uid=driver.uid("Twice"), dblClick=True)
    driver.does("browser_click", uid=driver.uid("Card"), dragTo=driver.uid("Column"))
    driver.does("browser_click", uid=driver.uid("Inner"))
    assert json.loads(driver.evaluates("() => seen")) == ["over", "Escape", "double", "drop", "inner"]
    assert driver.evaluates("(element) => element.textContent", args=[{"uid": driver.uid("Twice")}]) == "Twice"


def test_a_script_needs_a_page(driver, site):
    assert "Call browser_navigate first" in driver.runs("async () => 1")


def test_a_script_runs_as_packages_write_it_even_under_a_strict_policy(driver, site):
    driver.opens(Reply("<p>Strict", headers={"Content-Security-Policy": "default-src 'none'"}))
    source = "\ufeff/** Adds. */\r\n// More.\r\nasync (params) => ({ sum: params.a + 1 }); // End."
    assert driver.runs(source, params={"a": 1}) == '{"sum":2}'
    assert driver.runs("async function (params) { return params }") == "{}"


def test_a_broken_script_fails_with_its_cause(driver, site):
    driver.opens(Reply("<p>Strict", headers={"Content-Security-Policy": "default-src 'none'"}))
    assert driver.runs("async () => { throw new Error('no luck') }") == "Error: Script execution failed: no luck"
    assert "Script execution failed" in driver.runs("async () => {")
    assert "must hold one function" in driver.runs("1 + 1")


def test_a_result_survives_a_spoiled_prototype_or_half_an_emoji(driver, site):
    driver.opens(Reply("<p>Strict", headers={"Content-Security-Policy": "default-src 'none'"}))
    assert driver.runs("async () => { Array.prototype.toJSON = () => 'spoiled'; return [[1]] }") == "[[1]]"
    assert driver.runs("async () => 'a😀'.slice(0, 2)") == "a?"


def test_a_result_that_is_too_large_or_too_deep_is_refused(driver, site):
    driver.opens(Reply("<p>Strict", headers={"Content-Security-Policy": "default-src 'none'"}))
    assert "the limit is" in driver.runs("async () => 'x'.repeat(3e6)")
    assert "nested more than" in driver.runs("async () => JSON.parse('['.repeat(500) + ']'.repeat(500))")


def test_only_a_js_file_that_exists_is_run(driver, site):
    driver.opens(Reply("<p>Strict", headers={"Content-Security-Policy": "default-src 'none'"}))
    assert "not a .js file" in driver.does("browser_run", file="script.txt")
    assert "File not found" in driver.does("browser_run", file="other.js")


def test_a_timeout_really_stops_the_script(driver, site):
    driver.opens("<p>Here")
    for source in ("async () => { for (;;) await fetch('/tick') }", "async () => { for (;;); }"):
        assert "timed out after 1 s" in driver.runs(source, timeout=1000)
        assert "Here" in driver.does("browser_snapshot")
        ticks = len(site.seen("/tick"))
        driver.does("browser_wait", timeout=300)
        assert len(site.seen("/tick")) == ticks > 0


def test_a_tab_that_ignores_being_closed_is_asked_again(driver, monkeypatch):
    driver.opens("<p>Here")
    monkeypatch.setattr(tabs, "CLOSE_SECONDS", 0.5)
    asked = []
    monkeypatch.setattr(Page, "close", lambda page: asked.append(page) or page.wait_for_event("close", timeout=0))
    assert "timed out after 1 s" in driver.runs("() => new Promise(() => {})", timeout=1000)
    eventually(asked[0].is_closed)
    assert "Here" in driver.does("browser_snapshot")


def test_snapshots_hide_passwords_wherever_they_show(driver):
    driver.opens("""<table><tr><td><input type="password" aria-label="Secret"></table><input value="plain">
      <iframe srcdoc="<input type=password value=xy>"></iframe>""")
    driver.does("browser_fill", uid=driver.uid("Secret"), value="correct horse")
    driver.evaluates("() => { document.querySelector('input').type = 'text' }")
    outline = driver.does("browser_snapshot", verbose=True)
    assert "horse" not in outline
    assert "xy" not in outline
    assert "plain" in outline
    assert "horse" not in driver.evaluates("() => document.querySelector('input').value")


def test_a_long_snapshot_comes_in_pages_that_hold_every_row(driver, server):
    rows = "".join(f"<tr><td>Row {n}<td><a href='/{n}'>Open</a>" for n in range(2000))
    pages = [driver.opens(f"<table>{rows}</table>")]
    count = int(re.search(r"Page 1 of (\d+)", pages[0])[1])
    pages += [driver.does("browser_snapshot", page=number) for number in range(2, count + 1)]
    assert max(map(len, pages)) <= 12_000
    assert re.findall(r'Row (\d+) \| \[\w+\] link "Open"', "".join(pages)) == list(map(str, range(2000)))
    driver.does("browser_snapshot", filePath="all.txt")
    driver.ends()
    assert (server.workspace() / "all.txt").read_text().count("Row ") == 2000


def test_dialogs_and_popups_do_not_hang_the_run(driver, site):
    site.pages["/popup"] = "<script>alert('Hello')</script><p>In the popup"
    driver.opens("""<script>alert('Welcome'); onbeforeunload = () => 'Stay'</script>
      <button onclick="document.title = confirm('Sure?'); window.open('/popup')">Go</button>""")
    driver.clicks("Go")
    driver.does("browser_handle_dialog", accept=True)
    assert driver.evaluates("() => document.title").startswith("true")
    driver.does("browser_wait", timeout=300)
    assert len(json.JSONDecoder().raw_decode(driver.does("browser_tab", action="select", pageIdx=1))[0]) == 2
    assert "is on the page" in driver.does("browser_wait_for", text="In the popup")
    driver.does("browser_tab", action="close")
    assert '"status":200' in driver.does("browser_navigate", url=f"{site.url}/popup")


@pytest.mark.limit("tabs.MAX_TABS")
def test_the_oldest_tab_is_closed_when_there_are_too_many(driver, site):
    for number in range(11):
        listed = driver.does("browser_new_page", url=f"{site.url}/?{number}")
    assert listed.count("pageIdx") == 10
    assert "oldest tab was closed" in listed


def test_waiting_for_a_text_gives_up(driver):
    driver.opens("<p>Page")
    assert "did not appear" in driver.does("browser_wait_for", text="Never", timeout=100)


def test_only_web_addresses_open(driver):
    for url in ("file:///nowhere", "view-source:file:///nowhere", "chrome://version", "javascript:1"):
        for tool in ("browser_navigate", "browser_new_page", "browser_download"):
            assert "cannot be opened" in driver.does(tool, url=url)


def test_a_file_of_the_workspace_is_uploaded(driver):
    driver.opens("<input type='file' aria-label='Attach'>")
    driver.does("Write", file_path="note.txt", content="hello")
    driver.does("browser_upload_file", uid=driver.uid("Attach"), filePath="note.txt")
    chosen = (
        "async () => { const [f] = document.querySelector('input').files; return [f.name, f.type, await f.text()] }"
    )
    assert json.loads(driver.evaluates(chosen)) == ["note.txt", "text/plain", "hello"]


def test_a_download_is_saved_under_a_safe_name(driver, site, server):
    attachment = {"Content-Disposition": "attachment; filename*=UTF-8''..%2F%E6%8A%A5%E8%A1%A8.csv"}
    site.pages["/export"] = Reply("a,b", headers=attachment)
    driver.opens("<a href='/export'>Export</a>")

    driver.does("browser_click", uid=driver.uid("Export"))
    driver.does("browser_download")
    driver.does("browser_download", url=f"{site.url}/export")
    assert "HTTP 404" in driver.does("browser_download", url=f"{site.url}/missing")
    driver.ends()
    saved = [(path.read_text(), "报表" in path.name) for path in (server.workspace() / "downloads").iterdir()]
    assert saved == [("a,b", True)] * 2


def test_a_screenshot_is_saved(driver, server):
    driver.opens("<button>Look</button>")
    driver.does("browser_screenshot", uid=driver.uid("Look"), format="jpeg", filePath="look.jpg")
    assert server.staged_file(driver.run, "look.jpg").startswith(b"\xff\xd8")


def test_a_screenshot_is_shown_only_while_the_model_takes_pictures(driver, model):
    driver.opens("<button>Look</button>")
    driver.does("browser_screenshot", fullPage=True)
    assert b"data:image/png;base64," in model.requests[-1].body

    seeing = len(model.requests)
    model.rule = lambda request: (
        Reply({"error": {"message": "No images"}}, 400)
        if b"data:image" in request.body and len(model.requests) > seeing
        else None
    )
    model.will(call("browser_screenshot"))
    assert driver.ends()["status"] == "succeeded"
    assert [b"data:image" in request.body for request in model.requests[-2:]] == [True, False]


def test_a_request_can_be_inspected_without_its_credentials(driver, site):
    site.pages["/api"] = {"answer": 42}
    driver.opens("<p>Page")
    driver.evaluates("async () => (await fetch('/api', { headers: { Authorization: 'abc123' } })).text()")
    [entry] = json.loads(driver.does("browser_inspect", target="network", resourceTypes=["fetch"]))["items"]
    details = driver.does("browser_inspect", target="network", id=entry["id"])
    assert entry["status"] == 200
    assert "42" in details
    assert "abc123" not in details


def test_console_messages_can_be_inspected(driver):
    driver.opens("<p>Page")
    driver.evaluates("console.warn('Careful')")
    assert "Careful" in driver.does("browser_inspect", target="console")


def test_sites_see_an_ordinary_browser(server, model, site, begin, request):
    server.restart(timezone="Asia/Shanghai", locale="zh-CN")
    driver = request.getfixturevalue("driver")
    driver.opens("<p>Page")
    seen = "() => [navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone, navigator.webdriver]"
    assert json.loads(driver.evaluates(seen)) == ["zh-CN", "Asia/Shanghai", False]
    assert "Headless" not in str(site.requests[0].headers) + driver.evaluates("() => navigator.userAgentData.brands")
    assert site.requests[0].headers["Accept-Language"].startswith("zh-CN")

    driver.does("browser_navigate", url=f"{site.url}/phone", device="h5")
    assert "Mobile" in site.seen("/phone")[0].headers["User-Agent"]
