"""A page gets the same from an answer, direct and relayed. When there is none, the journal says why."""

import gzip
import zlib

import cramjam
import pytest

from tests.support.site import HANG_UP, Raw, Reply

POST = """() => fetch('/save', { method: 'POST' })
  .then(async (it) => [it.status, it.statusText, it.headers.get('x-note'), await it.text(), document.cookie])
  .catch(() => 'failed')"""
OK = b"HTTP/1.1 200 OK\r\n"
SAVED = b"Content-Length: 5\r\n\r\nSaved"
CHUNKED = b"Transfer-Encoding: chunked\r\n"


def encoded(coding, body):
    return b"%sContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n%s" % (OK, coding, len(body), bytes(body))


TOLERATED = {
    "a space before the colon": OK + b"X-Note : a\r\n" + SAVED,
    "a space in a name": OK + b"X Note: a\r\nSet-Cookie: a=1\r\n" + SAVED,
    "a line with no colon": OK + b"rubbish\r\nX-Note: a\r\n" + SAVED,
    "a folded header": OK + b"X-Note: a\r\n  b\r\n" + SAVED,
    "a header in Latin-1": OK + b"X-Note: M\xfcller\r\n" + SAVED,
    "an empty header": OK + b"X-Note:\r\n" + SAVED,
    "a long header": OK + b"X-Note: " + b"a" * 100_000 + b"\r\n" + SAVED,
    "two cookies": OK + b"Set-Cookie: a=1\r\nSet-Cookie: b=2\r\n" + SAVED,
    "the length twice": OK + b"Content-Length: 5\r\n" + SAVED,
    "more than its length": OK + SAVED + b"\r\n",
    "chunked twice": OK + CHUNKED * 2 + b"\r\n5\r\nSaved\r\n0\r\n\r\n",
    "chunks and a length": OK + CHUNKED + b"Content-Length: 1\r\n\r\n5\r\nSaved\r\n0\r\n\r\n",
    "untidy chunks": OK + CHUNKED + b"\r\n02 \nSa\n3;a=b\r\nved\r\n0\r\nX-Late: a\r\n\r\n",
    "bare line feeds": b"HTTP/1.1 200 OK\nX-Note: a\nContent-Length: 5\n\nSaved",
    "no phrase": b"HTTP/1.1 419\r\n" + SAVED,
    "an untidy status line": b"\r\nhttp/1.1  201  Made it \r\n" + SAVED,
    "no status": b"HTTP/1.1\r\n" + SAVED,
    "an interim answer": b"HTTP/1.1 100 Continue\r\n\r\n" + OK + SAVED,
    "no content": b"HTTP/1.1 204 No Content\r\nContent-Length: 5\r\n\r\n",
    "gzip": encoded(b"GZIP", gzip.compress(b"Saved")),
    "gzip with no checksum": encoded(b"gzip", gzip.compress(b"Saved")[:-8]),
    "deflate": encoded(b"deflate", zlib.compress(b"Saved")),
    "raw deflate": encoded(b"deflate", zlib.compress(b"Saved", wbits=-15)),
    "br": encoded(b"br", cramjam.brotli.compress(b"Saved")),
    "zstd": encoded(b"zstd", cramjam.zstd.compress(b"Saved")),
    "two codings": encoded(b"gzip, br", cramjam.brotli.compress(gzip.compress(b"Saved"))),
    "an unknown coding": encoded(b"utf-8", b"Saved"),
}
ENDED_BY_CLOSING = {
    "no length": b"HTTP/1.0 200 OK\r\n\r\nSaved",
    "a length that is no number": OK + b"Content-Length: five\r\n\r\nSaved",
    "HTTP/1.0 that says chunked": b"HTTP/1.0 200 OK\r\n" + CHUNKED + b"\r\nSaved",
}
CASES = [
    *(pytest.param("https", Raw(data, stays_open=True), id=name) for name, data in TOLERATED.items()),
    *(pytest.param("https", Raw(data), id=name) for name, data in ENDED_BY_CLOSING.items()),
    # The session's proxy reads the headers of plain HTTP too.
    *(
        pytest.param("http", Raw(TOLERATED[name], stays_open=True), id=f"{name}, plain")
        for name in ("bare line feeds", "an untidy status line", "an interim answer", "a folded header")
    ),
    pytest.param("http", Raw(OK + b"X-Note: a\r\n"), id="headers with no end, plain"),
]
TOO_LARGE = bytes(2 << 20)
FAILURES = {
    "the connection was lost before an answer came": HANG_UP,
    "the connection was lost in the middle of the answer's headers": Raw(OK),
    "the answer is not HTTP": Raw(b"Welcome to the mail server\r\n\r\n"),
    "the answer's headers are larger than 256 KB": Raw(OK + b"X-Note: a\r\n" * 30_000 + SAVED),
    "the site answered HTTP 200, but its body was cut short": Raw(OK + SAVED[:-1]),
    "the site answered HTTP 200, but it gave several lengths": Raw(OK + b"Content-Length: 4\r\n" + SAVED),
    "the site answered HTTP 200, but a chunk has no size": Raw(OK + CHUNKED + b"\r\nSaved\r\n"),
    "the site answered HTTP 200, but a chunk is longer than it says": Raw(OK + CHUNKED + b"\r\n1\r\nSaved\r\n"),
    "the site answered HTTP 200, but its body is not valid gzip": Raw(encoded(b"gzip", b"Saved")),
    "the site answered HTTP 200, but its body is not valid br": Raw(encoded(b"br", b"Not compressed")),
}


def post(browser, site):
    with browser.at(site.url):
        return browser.evaluate(POST)


@pytest.mark.parametrize(("scheme", "answer"), CASES)
def test_an_answer_that_chromium_takes_reaches_the_page(direct, relayed, open_site, scheme, answer):
    site = open_site(scheme)
    site.pages["/save"] = answer
    expected = post(direct, site)
    assert expected != "failed"
    assert post(relayed, site) == expected


def test_a_status_phrase_in_latin_1_is_taken(relayed, open_site):
    site = open_site("https")
    site.pages["/save"] = Raw(b"HTTP/1.1 200 Ausgef\xfchrt\r\n" + SAVED)
    assert "Saved" in post(relayed, site)


def test_a_plain_page_with_bare_line_feeds_loads(relayed, open_site):
    site = open_site("http")
    site.pages["/"] = Raw(b"HTTP/1.1 200 OK\nContent-Type: text/html\nContent-Length: 5\n\nHello", stays_open=True)
    with relayed.at(site.url):
        assert relayed.evaluate("() => document.body.innerText") == "Hello"


@pytest.mark.parametrize("reason", FAILURES)
def test_a_write_with_no_usable_answer_is_sent_once_and_says_why(relayed, open_site, reason):
    site = open_site("https")
    site.pages["/save"] = FAILURES[reason]
    assert post(relayed, site) == "failed"
    assert len(site.writes) == 1
    assert [(entry["fate"], entry["reason"]) for entry in relayed.journal] == [("no_reply", reason)]


@pytest.mark.parametrize(
    ("coding", "compress"),
    [("identity", bytes), ("gzip", gzip.compress), ("br", cramjam.brotli.compress), ("zstd", cramjam.zstd.compress)],
)
def test_an_answer_that_unpacks_to_too_much_is_refused(relayed, open_site, monkeypatch, coding, compress):
    monkeypatch.setattr("deskhand_browser.network.answers.MAX_FILE_BYTES", 1 << 20)
    site = open_site("http")
    site.pages["/save"] = Reply(bytes(compress(TOO_LARGE)), headers={"Content-Encoding": coding})
    post(relayed, site)
    assert relayed.journal[0]["reason"] == "the site answered HTTP 200, but its body is larger than 1 MB"


def test_a_site_that_stays_silent_is_named_as_that(relayed, open_site, monkeypatch):
    monkeypatch.setattr("deskhand_browser.network.relay.REPLY_SECONDS", 0.2)
    site = open_site("http")
    site.pages["/save"] = site.hang
    post(relayed, site)
    assert relayed.journal[0]["reason"] == "no whole answer came within 0.2 s"


def test_a_write_that_outlasts_its_call_says_so(relayed, open_site, monkeypatch):
    monkeypatch.setattr("deskhand_browser.sessions.session.WRITE_SECONDS", 0.1)
    site = open_site("http")
    site.pages["/save"] = site.hang
    with relayed.at(site.url):
        relayed.evaluate("() => { fetch('/save', { method: 'POST' }) }")
    assert relayed.journal[0]["reason"] == "the call ended before an answer came"


def test_a_download_encodes_its_address(relayed, open_site):
    site = open_site("http")
    site.pages["/%E6%8A%A5%20%E8%A1%A8.csv"] = "a,b"
    with relayed.at(site.url):
        assert relayed.do("download", url=f"{site.url}/报 表.csv")["file"]["name"] == "报 表.csv"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_write_to_where_nothing_listens_is_known_not_to_have_arrived(relayed, open_site, scheme):
    site, gone = open_site("http"), open_site(scheme)
    gone.close()
    with relayed.at(site.url):
        relayed.evaluate(f"() => fetch('{gone.url}', {{ method: 'POST' }}).catch(() => null)")
    [entry] = relayed.journal
    assert entry["fate"] == "not_sent"
    assert entry["reason"].startswith(f"{gone.url} could not be reached: ")
