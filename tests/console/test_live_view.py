"""Each way of putting input into the server's browser, checked by what the site then receives."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest
import segno
import zxingcpp
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.console import PHONE, LiveView, follow, press
from tests.support.packages import package
from tests.support.site import Reply, Site
from tests.support.waiting import eventually

STYLE = """<meta name="viewport" content="width=device-width"><style>
  body > *, form > * { display: block; width: 200px; height: 50px; margin: 20px; border: 0; appearance: none }
  form { display: contents } style, script { display: none }</style>"""
FORM = f"""{STYLE}<form action="/sent"><input name="user" style="background: red">
<select name="site" style="background: lime"><option>North<option disabled>East<option>南方</select>
<button style="background: blue"></button></form>"""


@pytest.fixture
def open_view(server, site, visit):
    def open_view(html, **options):
        site.pages |= {"/": html, "/sent": Reply("Welcome", headers={"Set-Cookie": "session=1"})}
        helper = server.install(package(browser_login=[{"url": site.url, "label": "Site"}]))
        page = visit(**options)
        page.goto(helper.path)
        press(page, "Open to log in")
        return LiveView(page)

    return open_view


def sent_to(site, view):
    eventually(lambda: view.page.evaluate("true") and site.seen("/sent"))
    return dict(parse_qsl(urlsplit(site.seen("/sent")[0].target).query))


def test_mouse_keys_paste_chinese_input_and_a_dropdown(open_view, site):
    view = open_view(FORM, permissions=["clipboard-read", "clipboard-write"])
    page = view.page
    view.click("red")
    page.keyboard.type("wrong")
    page.keyboard.press("Control+a")
    page.keyboard.type("Ab!x")
    page.keyboard.press("Backspace")
    page.evaluate("navigator.clipboard.writeText(' pasted ')")
    page.keyboard.press("Control+v")
    input_method = page.context.new_cdp_session(page)
    for spelled in ("s", "shen", "shenpi"):
        input_method.send("Input.imeSetComposition", {"text": spelled, "selectionStart": 1, "selectionEnd": 1})
    input_method.send("Input.insertText", {"text": "审批"})

    view.click("lime")
    expect(page.get_by_role("button", name="East")).to_be_disabled()
    press(page, "南方")
    view.click("blue")
    assert sent_to(site, view) == {"user": "Ab! pasted 审批", "site": "南方"}

    page.keyboard.press("Shift+Escape")
    expect(view.address).to_be_focused()


@pytest.mark.slow
def test_a_finger_taps_scrolls_and_drags_a_slider(open_view, site):
    view = open_view(
        f"""{STYLE}<form action="/sent"><input name="user" style="background: red">
        <input name="slid" type="range" value="50" style="background: lime"><p style="height: 700px"></p>
        <button style="background: blue"></button></form>""",
        **PHONE,
    )
    page, screen = view.page, view.page.context.new_cdp_session(view.page)

    def swipe(x, y, right, down):
        for kind, part in [("touchStart", 0), *(("touchMove", step / 5) for step in range(1, 6))]:
            point = {"x": x + right * part, "y": y + down * part}
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.touchscreen.tap(*view.spot("red"))
    expect(page.get_by_label("Type into the page")).to_be_focused()
    page.keyboard.insert_text("phones")
    page.evaluate("document.execCommand('delete')")  # A phone's keyboard sends no key for this.
    swipe(*view.spot("lime"), 150, 0)
    swipe(300, 740, 0, -520)
    eventually(lambda: view.spot("blue") == view.spot("blue") and view.spot("blue")[1] < 740)
    page.touchscreen.tap(*view.spot("blue"))
    assert sent_to(site, view) == {"user": "phone", "slid": "100"}


@pytest.mark.slow
def test_single_sign_on_in_a_popup_of_another_origin_with_a_dialog(open_view, site, server):
    provider = Site()
    provider.pages["/"] = f"""<title><img src=x> SSO</title>{STYLE}<button style="background: lime"
      onclick="opener.postMessage(prompt('<b>Your code?</b>'), '*'); window.close()"></button>"""
    try:
        view = open_view(f"""{STYLE}<button style="background: red" onclick="window.open('{provider.url}')"></button>
          <script>onmessage = ({{ data }}) => location = '/sent?code=' + data</script>""")
        page = view.page
        view.click("red")
        press(page, "Allow for this sign-in")  # It is a private address that the package does not name.
        expect(page.get_by_role("button", name="<img src=x> SSO")).to_be_visible()
        view.click("lime")
        expect(page.locator(".asks")).to_contain_text("<b>Your code?</b>")
        page.get_by_label("Your answer").fill("4711")
        press(page, "OK")
        assert sent_to(site, view) == {"code": "4711"}
        expect(view.address).to_have_value(f"{site.url}/sent?code=4711")
        view.finish()
        follow(page, "Review them")
        page.get_by_label(provider.url).check()
        press(page, "Confirm")
        expect(page.locator(".toast")).to_be_visible()
        [it] = server.get("/digital-humans")["items"]
        assert server.get(f"/digital-humans/{it['id']}/login")["confirmed"]["origins"] == [provider.url]
    finally:
        provider.close()


@pytest.mark.slow
def test_a_qr_code_can_be_scanned_from_the_picture(open_view):
    text = "https://sso.example.com/scan?token=" + "0123456789abcdef" * 4
    view = open_view(segno.make(text).svg_inline(scale=3))
    assert eventually(lambda: zxingcpp.read_barcodes(view.picture()))[0].text == text


@pytest.mark.slow
def test_finishing_too_soon_says_so_and_keeps_the_view(open_view, site):
    view = open_view(FORM)
    view.spot("red")
    press(view.page, "Finish and save the login")
    expect(view.page.get_by_role("alert")).to_contain_text("you are not signed in")
    view.address.fill(f"{site.url}/sent")
    view.address.press("Enter")
    sent_to(site, view)
    eventually(lambda: view.picture().getpixel((100, 40)) != (255, 0, 0) and "sent" in view.address.input_value())
    view.finish()


def test_a_run_can_be_watched_and_not_touched(driver, site, page, server):
    site.pages["/"] = f"""{STYLE}<a href="/clicked" style="background: red; position: fixed; inset: -20px;
      width: 100%; height: 100%"></a>"""
    driver.does("browser_navigate", url=site.url)
    page.goto(driver.digital_human.path)
    follow(page, "Watch")
    view = LiveView(page)
    eventually(lambda: view.picture().getpixel((50, 50))[:2] >= (240, 0) and view.picture().getpixel((50, 50))[1] < 20)

    with connect(ticket_to(server, f"/runs/{driver.run['id']}")) as socket:
        for press_or_release in ("down", "up"):
            socket.send(json.dumps({"do": press_or_release, "x": 0.5, "y": 0.5}))
        socket.ping().wait()
    driver.does("browser_snapshot")
    assert site.seen("/clicked") == []
    assert server.http.post(f"/runs/{driver.ends()['id']}/tickets").status_code == 409


def ticket_to(server, path):
    return server.url.replace("http", "ws") + server.send("POST", f"{path}/tickets")["url"]


def test_a_ticket_works_once_and_for_a_minute(server, site):
    helper = server.install()
    view = server.send("POST", f"{helper.path}/live-views", {"url": site.url})
    used, late = (ticket_to(server, f"{helper.path}/live-views/{view['id']}") for _ in range(2))
    with connect(used) as socket:
        assert socket.recv(40)
    with pytest.raises(InvalidStatus):
        connect(used)
    server.clock.advance(seconds=61)
    for url in (late, late.partition("?")[0]):
        with pytest.raises(InvalidStatus):
            connect(url)
    other = server.install(name="Other")
    assert server.http.post(f"{other.path}/live-views/{view['id']}/tickets").status_code == 404
