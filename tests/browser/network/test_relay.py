"""The same page, direct and relayed, gives the server the same request."""

import re
from dataclasses import dataclass, field

import pytest

from tests.support.site import Reply
from tests.support.waiting import eventually

# The page's own origin, one of the same site, and one of another. A loopback address is its own site.
PLACES = {
    "https": ("https://oa.office.test", "https://api.office.test", "https://partner.test"),
    "loopback": ("http://127.0.0.1", "http://127.0.0.1", "http://localhost"),
    "plain": ("http://oa.office.test", "http://api.office.test", "http://partner.test"),
}
NO_REFERRER = {"Referrer-Policy": "no-referrer"}


@dataclass
class Page:
    """Its button, Send, makes the write. OWN, SIBLING and OTHER stand for the origins of a place."""

    html: str
    headers: dict = field(default_factory=dict)
    inner: str = ""
    """Served at /inner."""


def form(action="/save", more=""):
    return f"<form method=post action='{action}' {more}><input name=note value='Größe 大'><button>Send</button></form>"


def script(code):
    return f"<button id=send>Send</button><script>send.onclick = () => {{ {code} }}</script>"


def fetch(url="/save", options=""):
    return script(f"fetch('{url}', {{ method: 'POST', body: 'a=1', {options} }})")


JSON = "headers: { 'Content-Type': 'application/json' }"
UPLOAD = (
    "<form method=post action=/save enctype=multipart/form-data>"
    "<input type=file name=file aria-label=Attachment><button>Send</button></form>"
)
EVERYWHERE = {
    "form": Page(form()),
    "fetch": Page(fetch(options=JSON)),
    "form to another site": Page(form("OTHER/save")),
    "fetch to the same site": Page(fetch("SIBLING/save", f"credentials: 'include', {JSON}")),
}
OVER_HTTPS = {
    "form to the same site": Page(form("SIBLING/save")),
    "form into a frame": Page(form(more="target=result") + "<iframe name=result></iframe>"),
    "form into another site's frame": Page(form("OTHER/save", "target=result") + "<iframe name=result></iframe>"),
    "form in a frameset": Page("<frameset cols=*><frame src=/inner></frameset>", inner=form()),
    "form in another site's frame": Page("<iframe src=OTHER/inner></iframe>", inner=form()),
    "form into a popup": Page(form(more="target=_blank")),
    "form as text": Page(form(more="enctype=text/plain")),
    "form with a file": Page(UPLOAD),
    "form with no referrer": Page(form(), NO_REFERRER),
    "form with no referrer into a popup": Page(form(more="target=_blank"), NO_REFERRER),
    "form with no referrer to another site": Page(form("OTHER/save"), NO_REFERRER),
    "form with no referrer from another site's frame": Page(
        "<iframe src=OTHER/inner></iframe>", NO_REFERRER, form("OWN/save", "target=_top")
    ),
    "form in a sandbox": Page("<iframe sandbox=allow-forms src=/inner></iframe>", inner=form()),
    "form in a sandbox with no referrer": Page("<iframe sandbox=allow-forms src=/inner></iframe>", NO_REFERRER, form()),
    "form after a 307": Page(form("/moved?/save")),
    "form after a 307 to the same site": Page(form("/moved?SIBLING/save")),
    "form after a 307 from another site": Page(form("OTHER/moved?OWN/save")),
    "fetch to another site": Page(fetch("OTHER/save", JSON)),
    "fetch to another site with cookies": Page(
        "<script src=OTHER/cookies></script>" + fetch("OTHER/save", "credentials: 'include'")
    ),
    "fetch with no cookies": Page(fetch(options="credentials: 'omit'")),
    "fetch with no referrer": Page(fetch(), NO_REFERRER),
    "fetch that is kept alive": Page(fetch(options="keepalive: true")),
    "fetch after a 307": Page(fetch("/moved?SIBLING/save")),
    "fetch with its own headers": Page(fetch(options="headers: { Accept: 'text/csv', Authorization: 'Bearer a' }")),
    "fetch with a Latin-1 header": Page(fetch(options="headers: { 'X-User': 'Müller', 'X-Utf-8': 'MÃ¼ller' }")),
    "fetch to an odd address": Page(fetch("/save?a=[1]|{2}^%zz ü&b=`#part")),
    "fetch of bytes": Page(fetch(options="body: new Uint8Array([0, 255, 13, 10])")),
    "fetch in another site's frame": Page("<iframe src=OTHER/inner></iframe>", inner=fetch()),
    "fetch in a worker": Page(script("new Worker('/inner')"), inner="fetch('/save', { method: 'POST' })"),
    **{
        f"{method} with no body": Page(fetch(options=f"method: '{method}', body: null"))
        for method in ("POST", "PUT", "PATCH", "DELETE")
    },
    "XHR": Page(script("const it = new XMLHttpRequest(); it.open('PUT', '/save'); it.send('a')")),
    "beacon": Page(script("navigator.sendBeacon('/save', 'a')")),
    "beacon with no referrer": Page(script("navigator.sendBeacon('/save', 'a')"), NO_REFERRER),
    "beacon of JSON": Page(script("navigator.sendBeacon('/save', new Blob(['1'], { type: 'application/json' }))")),
    "beacon to another site": Page(script("navigator.sendBeacon('OTHER/save', 'a')")),
}
CASES = [
    *(pytest.param(place, page, id=f"{name}, {place}") for place in PLACES for name, page in EVERYWHERE.items()),
    *(pytest.param("https", page, id=name) for name, page in OVER_HTTPS.items()),
]


@pytest.fixture
def send_both_ways(direct, relayed, open_site):
    """Gives the writes that the server got from the bare browser, and those that it got through the relay."""

    def send_both_ways(place, page):
        scheme = PLACES[place][0].partition(":")[0]
        site = open_site(scheme)
        origins = dict(zip(("OWN", "SIBLING", "OTHER"), (f"{it}:{site.port}" for it in PLACES[place]), strict=True))
        _serve(site, page, origins)
        # Over plain HTTP the session's proxy closes each connection, for reads too, and says so.
        skipped = ["Connection"] if scheme == "http" else []
        # A full Chromium blocks third-party cookies, which the relay cannot see.
        skipped += [] if direct.is_headless_shell else ["Sec-Fetch-Storage-Access"]
        both = [_writes_of(browser, site, page, origins["OWN"]) for browser in (direct, relayed)]
        return [[_comparable(write, skipped) for write in writes] for writes in both]

    return send_both_ways


def _serve(site, page, origins):
    def filled_in(text):
        return re.sub("|".join(origins), lambda name: origins[name[0]], text)

    def allowing(request):
        return {
            "Access-Control-Allow-Origin": request.headers.get("Origin", ""),
            "Access-Control-Allow-Credentials": "true",
            "Access-Control-Allow-Headers": "content-type",
        }

    inner_type = {} if page.inner.startswith("<") else {"Content-Type": "text/javascript"}
    site.pages = {
        "/": Reply(filled_in(page.html), headers=page.headers | {"Set-Cookie": "session=1; HttpOnly"}),
        "/inner": Reply(filled_in(page.inner), headers=page.headers | inner_type),
        "/cookies": Reply(headers={"Content-Type": "text/javascript", "Set-Cookie": "shared=1; SameSite=None; Secure"}),
        "/save": lambda request: Reply("Saved", headers=allowing(request)),
        "/moved": lambda request: Reply(status=307, headers={"Location": request.target.partition("?")[2]}),
    }


def _writes_of(browser, site, page, url):
    site.requests.clear()
    with browser.at(url):
        if page.html == UPLOAD:
            browser.choose_file("Attachment", "报表.txt", b"a\r\n\xff\x00")
        if "<button" in page.html + page.inner:
            browser.click("Send")
        eventually(lambda: browser.pause() or any(write.path == "/save" for write in site.writes))
    return site.writes


def _comparable(write, skipped):
    def same_boundary(text):
        return re.sub(r"WebKitFormBoundary\w{16}", "Boundary", text)

    headers = sorted((name, same_boundary(value)) for name, value in write.headers.items() if name not in skipped)
    body = same_boundary(write.body.decode("latin-1"))
    return {"method": write.method, "target": write.target, "headers": headers, "body": body}


@pytest.mark.parametrize(("place", "page"), CASES)
def test_a_relayed_write_is_the_request_that_the_browser_would_have_sent(send_both_ways, place, page):
    direct, relayed = send_both_ways(place, page)
    assert relayed == direct


@pytest.mark.parametrize("mode", ["no-cors", "same-origin"])
def test_a_fetch_in_another_mode_differs_only_in_being_called_cors(send_both_ways, mode):
    [direct], [relayed] = send_both_ways("https", Page(fetch(options=f"mode: '{mode}'")))
    direct["headers"] = sorted((dict(direct["headers"]) | {"Sec-Fetch-Mode": "cors"}).items())
    assert relayed == direct


def test_a_form_that_no_person_submitted_is_not_said_to_be_a_persons(send_both_ways):
    html = "<form method=post action=/save></form><script>document.forms[0].submit()</script>"
    [direct], [relayed] = send_both_ways("https", Page(html))
    assert "Sec-Fetch-User" not in dict(direct["headers"])
    assert relayed == direct
