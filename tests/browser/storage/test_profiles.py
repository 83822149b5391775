import json
from threading import Barrier

import pytest

from tests.support.model import report
from tests.support.office import cookie_state
from tests.support.packages import package
from tests.support.site import Reply
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

VISITS = """async (run) => {
  await run.call('browser_navigate', { url: run.trigger.input.url })
  return run.call('browser_evaluate', { function: run.trigger.input.script })
}"""
DATABASE = """const done = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result) })
  const opening = indexedDB.open('auth')
  opening.onupgradeneeded = () => opening.result.createObjectStore('tokens')
  const tokens = (await done(opening)).transaction('tokens', 'readwrite').objectStore('tokens')"""


def visitor(server, site, **spec):
    return server.install(package(VISITS, browser_login=[{"url": site.url, "label": "Site"}], **spec))


def visit(digital_human, site, script="document.cookie", path="/"):
    run = digital_human.run({"url": site.url + path, "script": script})
    assert run["status"] == "succeeded", run
    return run["report"]


@pytest.mark.both_databases(quick="both")
def test_every_kind_of_storage_survives_a_restart_and_is_encrypted(server, site):
    helper = visitor(server, site)
    stored = {
        "localStorage": [{"name": "l", "value": "local-word"}],
        "sessionStorage": [{"name": "s", "value": "tab-word"}],
    }
    helper.sign_in(cookie_state(id="cookie-word") | {"origins": [{"origin": site.url, **stored}]})
    assert b"-word" not in server.stored_bytes()
    visit(helper, site, f"async () => {{ {DATABASE}; await done(tokens.put('db', 'd')); sessionStorage.more = 'new' }}")
    server.restart()

    read = "[document.cookie, localStorage.l, sessionStorage.s, sessionStorage.more, await done(tokens.get('d'))]"
    seen = visit(helper, site, f"async () => {{ {DATABASE}; return {read} }}")
    assert json.loads(seen) == ["id=cookie-word", "local-word", "tab-word", "new", "db"]


def test_a_cookie_that_the_site_renews_or_deletes_is_saved(server, site):
    site.pages["/renew"] = Reply(headers={"Set-Cookie": "id=2"})
    site.pages["/drop"] = Reply(headers={"Set-Cookie": "old=; Max-Age=0"})
    helper = visitor(server, site)
    helper.sign_in(cookie_state(id="1", old="1"))
    visit(helper, site, "fetch('/drop')", "/renew")
    assert visit(helper, site) == "id=2"


def test_two_digital_humans_use_two_accounts_on_one_site_at_once(server, site):
    both_are_here = Barrier(2, timeout=30)
    site.pages["/who"] = lambda request: (both_are_here.wait(), request.cookies["user"])[1]
    runs = []
    for user in ("first", "second"):
        helper = visitor(server, site)
        helper.sign_in(cookie_state(user=user))
        runs.append(helper.start({"url": f"{site.url}/who", "script": "document.body.textContent"}))
    assert [server.outcome(run)["report"] for run in runs] == ["first", "second"]


def test_giving_up_a_shared_login_leaves_it_to_its_first_user(server, site):
    first, second = visitor(server, site, name="First"), visitor(server, site)
    first.sign_in(cookie_state(id="shared"))
    second.change(login_profile="First")
    server.send("DELETE", f"{second.path}/login")
    assert first.get("/login")["hosts"] == ["127.0.0.1"]
    assert second.get("/login")["hosts"] == []


def test_an_unknown_login_cannot_be_shared(server, site):
    second = visitor(server, site)
    assert second.try_change(login_profile="Frist").status_code == 422


def test_a_shared_login_outlives_its_first_user(server, site):
    first, second = visitor(server, site, name="First"), visitor(server, site)
    first.sign_in(cookie_state(id="shared"))
    second.change(login_profile="First")
    server.send("DELETE", first.path)
    assert visit(second, site) == "id=shared"
    server.send("DELETE", f"{second.path}/login")
    assert visit(second, site, "[document.cookie]") == '[""]'


def test_runs_that_share_a_login_save_only_what_they_changed(server, site, model, driver):
    other = visitor(server, site)
    other.change(login_profile=driver.digital_human.id)
    visit(other, site, "document.cookie = 'a=old'; document.cookie = 'b=old'")
    driver.opens("<p>Page")
    visit(other, site, "document.cookie = 'a=new'")
    driver.evaluates("document.cookie = 'b=new'")
    model.will(report())
    server.outcome(driver.run)
    assert sorted(visit(other, site).split("; ")) == ["a=new", "b=new"]


def test_a_run_does_not_overwrite_a_login_made_since_it_began(server, site, model, driver):
    driver.opens("<p>Page")
    driver.digital_human.sign_in(cookie_state(id="fresh"))
    driver.evaluates("document.cookie = 'id=stale'")
    model.will(report("Signed out?", "escalation"))
    server.outcome(driver.run)
    server.send("POST", f"/questions/{server.questions()[0]['id']}/answer", {"text": "Try again."})
    eventually(lambda: "Try again." in model.requests[-1].body.decode())
    assert driver.evaluates("document.cookie") == "id=fresh"
    assert len(site.seen("/")) == 2


@pytest.mark.parametrize("state", [{}, {"cookies": [{"name": "id", "value": "secret;word"}]}, []])
def test_a_bad_login_is_refused_and_the_saved_one_stays(server, state):
    helper = server.install()
    helper.sign_in(cookie_state(id="1"))
    reply = server.http.put(f"{helper.path}/login", json=state)
    assert reply.status_code == 422
    assert "secret" not in reply.text
    assert helper.get("/login")["hosts"] == ["127.0.0.1"]


def test_trying_a_script_cannot_sign_out(server, site):
    site.pages["/drop"] = Reply(headers={"Set-Cookie": "id=; Max-Age=0"})
    helper = visitor(server, site)
    helper.sign_in(cookie_state(id="kept"))
    signs_out = "async () => { await fetch('/drop'); return [document.cookie] }"
    assert server.send("POST", f"{helper.path}/trials", {"source": signs_out})["value"] == [""]
    assert visit(helper, site) == "id=kept"
