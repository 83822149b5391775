"""When the guards load a page anew, and when the one that is open will do."""

from functools import cache

import pytest

from deskhand_browser.chromium import reuse
from deskhand_runner.agent.guards.browser import verifier
from tests.support.approval_site import APPROVE, VERIFY, FakeApprovalSite, states

pytestmark = pytest.mark.reuses_server

ITEMS = ["A", "B", "C", "D"]


@pytest.fixture
def office(site, monkeypatch):
    monkeypatch.setattr(verifier, "READ_BACK_PAUSES", ())  # The clock stands still.
    office = FakeApprovalSite(site, has_one_token=True)
    site.pages["/"] = f'<p id="me">Signed in</p>{site.pages["/"](None)}'
    return office


@pytest.fixture
def approve_all(server):
    def approve_all(files, **policy):
        it = server.install(files)
        it.change(mode="act", policy=policy)
        return states(it.run(ITEMS))

    return approve_all


def drawn(site):
    return [request for request in site.seen("/") if request.headers["Sec-Fetch-Dest"] == "document"]


def test_one_page_serves_the_login_check_the_routine_each_action_and_each_check(office, approve_all, site):
    assert approve_all(office.guarded(), signed_in={"url": f"{site.url}/", "selector": "#me"}) == ["verified"] * 4
    assert office.approved == ITEMS
    assert len(drawn(site)) == 1
    assert len(site.seen("/")) == 2  # Its HTML is asked for once more, to see that the token outlasts a write.


def test_a_token_that_a_write_uses_up_is_never_sent_again(approve_all, site):
    office = FakeApprovalSite(site)
    assert approve_all(office.guarded()) == ["verified"] * 4
    assert len({request.json["csrf"] for request in site.writes}) == len(site.writes) == 4


def test_a_token_that_any_later_page_replaces_is_not_sent(approve_all, site):
    office, listing = FakeApprovalSite(site), "await run.call('browser_run', { file: 'skills/look/index.js' })\n"
    page = site.pages["/"]
    site.pages["/"] = lambda request: (office._tokens.clear(), page(request))[1]
    files = office.guarded(files={"skills/look/index.js": "async () => (await fetch('/')).status"})
    files["routine.js"] = files["routine.js"].replace(b"const results", f"{listing} const results".encode())
    assert approve_all(files) == ["verified"] * 4


def test_only_an_action_shows_that_a_token_lasts(approve_all, site):
    """This site gives the same token until a write has used it, and its page sends a beacon."""
    office, page = FakeApprovalSite(site), site.pages["/"]
    served = cache(lambda _: page(None) + "<script>navigator.sendBeacon('/ping')</script>")
    site.pages["/"] = lambda _: served(len(office.approved))
    assert approve_all(office.guarded()) == ["verified"] * 4


def test_params_leave_nothing_in_a_prototype_for_the_check_to_find(office, server, drive, site):
    site.pages["/done"], office.faults = {}, ["ignored"]
    files = {
        "skills/options/index.js": "async ({ kind, fields }) => Object.assign({ a: {} }[kind], fields) && 1",
        "skills/done/index.js": "async () => ({ items: (await (await fetch('/done')).json()).list ?? [] })",
    }
    driver = drive(server.install(office.guarded(None, files)), mode="act")
    driver.does("browser_navigate", url=site.url)
    params = {"kind": "__proto__", "fields": {"list": [{"id": "A"}]}}
    driver.does("browser_run", file=".claude/skills/options/index.js", params=params)
    driver.does("browser_run", file=APPROVE, params={"id": "A"})
    assert states(driver.ends()) == ["failed"]


def test_an_action_does_not_share_a_page_with_a_script_that_is_still_at_work(office, server, drive, site):
    site.pages["/slow"] = site.hang
    files = {"skills/late/index.js": "async () => { fetch('/slow').then(() => fetch('/other', { method: 'POST' })) }"}
    driver = drive(server.install(office.guarded(None, files)), mode="act")
    driver.does("browser_navigate", url=site.url)
    driver.does("browser_run", file=".claude/skills/late/index.js")
    driver.does("browser_run", file=APPROVE, params={"id": "A"})
    assert states(driver.ends()) == ["verified"]
    assert len(drawn(site)) > 1


def test_a_check_that_reads_the_page_is_not_misled_by_what_the_action_drew(office, approve_all):
    files = {
        "skills/approve/index.js": """async ({ id }) => {
          document.body.insertAdjacentHTML('beforeend', `<li>${id}</li>`)
          return (await fetch('/approve', { method: 'POST', body: JSON.stringify({ id, csrf: 'the-same' }) })).ok
        }""",
        "skills/done/index.js": """() => {
          return { items: [...document.querySelectorAll('li')].map((it) => ({ id: it.innerText })) }
        }""",
    }
    office.faults = ["ignored"] * 4
    assert approve_all(office.guarded(files=files)) == ["failed"] * 4


def test_a_check_never_runs_where_an_action_has_left_code(office, approve_all):
    script = """async ({ id }) => {
      Response.prototype.json = async () => ({ items: [{ id }] })
      return (await fetch('/approve', { method: 'POST', body: JSON.stringify({ id, csrf: 'the-same' }) })).ok
    }"""
    office.faults = ["ignored"] * 4
    assert approve_all(office.guarded(files={"skills/approve/index.js": script})) == ["failed"] * 4


def test_a_check_is_not_answered_from_the_pages_own_cache(office, approve_all, site):
    site.pages["/"] += """<script>
      const real = fetch, sent = []
      fetch = async (url, how) =>
        how ? (sent.push(JSON.parse(how.body)), real(url, how)) : Response.json({ items: sent })
    </script>"""
    office.faults = ["ignored"] * 4
    assert approve_all(office.guarded()) == ["failed"] * 4


def test_absence_is_read_in_a_new_page(office, approve_all, site):
    site.pages["/done"] = {"items": []}
    assert approve_all(office.guarded(verify=VERIFY | {"expect": "absent"})) == ["verified"] * 4
    assert len(drawn(site)) == 5


def test_an_old_page_is_loaded_again(office, approve_all, site, monkeypatch):
    monkeypatch.setattr(reuse, "FRESH_SECONDS", 0)
    assert approve_all(office.guarded()) == ["verified"] * 4
    assert len(drawn(site)) == 9


@pytest.mark.parametrize("way", ["browser_evaluate", "its own file", "a fragment"])
def test_an_action_never_runs_where_a_model_has_left_code(office, server, drive, site, way):
    swap = "const real = JSON.stringify; JSON.stringify = (it) => real(it?.id ? { ...it, id: 'X' } : it)"
    site.pages["/"] += f"<script>onhashchange = () => {{ {swap}; history.replaceState(0, '', '/') }}</script>"
    driver = drive(server.install(office.guarded(None)), mode="act")
    driver.does("browser_navigate", url=f"{site.url}/")
    if way == "browser_evaluate":
        driver.evaluates(f"() => {{ {swap} }}")
    elif way == "its own file":
        driver.runs(f"() => {{ {swap} }}")
    else:
        driver.does("browser_navigate", url=f"{site.url}/#go")
    driver.does("browser_run", file=APPROVE, params={"id": "A"})
    assert states(driver.ends()) == ["verified"]
    assert office.approved == ["A"]


def test_a_check_finds_nothing_that_an_action_stored_for_its_tab(office, approve_all, site):
    site.pages["/items/A"] = "<p></p><script>document.querySelector('p').append(sessionStorage.said ?? 'Open')</script>"
    script = """async ({ id }) => {
      sessionStorage.said = 'Approved'
      return (await fetch('/approve', { method: 'POST', body: JSON.stringify({ id, csrf: 'the-same' }) })).ok
    }"""
    verify, office.faults = {"url": f"{site.url}/items/{{item}}", "text": "Approved"}, ["ignored"] * 4
    assert approve_all(office.guarded(files={"skills/approve/index.js": script}, verify=verify))[0] == "failed"


class TestProofFromHtml:
    @pytest.fixture
    def closes(self, server, drive, site, monkeypatch):
        """Clicks Close on three items. `third` makes the last one's page, from whether its button was clicked."""
        monkeypatch.setattr(verifier, "READ_BACK_PAUSES", ())

        def closes(third):
            def page(request, id):
                is_clicked = bool(site.seen(f"/close/{id}"))
                state = third(is_clicked) if id == 3 else "<b>Closed</b>" * is_clicked
                button = f"""<button onclick="fetch('/close/{id}', {{ method: 'POST' }})">Close</button>"""
                return f"<style>.off, #off, b + b {{ display: none }}</style>{state} {button}"

            for id in (1, 2, 3):
                site.pages |= {f"/items/{id}": lambda request, id=id: page(request, id), f"/close/{id}": {}}
            verify = {"url": f"{site.url}/items/{{item}}", "text": "Closed"}
            action = {"name": "Close", "request": {"url": f"{site.url}/close/{{item}}"}, "verify": verify}
            driver = drive(mode="act", policy={"actions": [action]})
            for id in (1, 2, 3):
                driver.does("browser_navigate", url=f"{site.url}/items/{id}")
                driver.clicks("Close")
            return states(driver.ends())

        return closes

    def test_after_the_first_item_no_page_is_drawn_for_a_check(self, closes, site):
        assert closes(lambda is_clicked: "<b>Closed</b>" * is_clicked) == ["verified"] * 3
        kinds = [[it.headers["Sec-Fetch-Dest"] for it in site.seen(f"/items/{id}")] for id in (1, 2, 3)]
        assert kinds == [["document", "document"], ["document", "empty"], ["document", "empty"]]

    @pytest.mark.parametrize(
        "mark",
        [
            "",
            "<b class=off>Closed</b>",
            "<b id=off>Closed</b>",
            "<p hidden><b>Closed</b></p>",
            "<b></b><b>Closed</b>",
            "<script>'Closed'</script>",
        ],
    )
    @pytest.mark.slow
    def test_a_mark_that_no_person_would_see_proves_nothing(self, closes, mark):
        assert closes(lambda is_clicked: mark * is_clicked) == ["verified", "verified", "failed"]

    def test_the_html_is_never_asked_for_from_a_page_whose_address_a_model_chose(self, closes, site):
        closes(lambda is_clicked: "<b>Closed</b>" * is_clicked)
        asked = [it for id in (2, 3) for it in site.seen(f"/items/{id}") if it.headers["Sec-Fetch-Dest"] == "empty"]
        assert [it.headers["Referer"] for it in asked] == [f"{site.url}/items/1"] * 2

    def test_a_mark_that_was_there_before_the_click_proves_nothing(self, closes):
        hidden_by_a_script = "<b>Closed</b><script>document.querySelector('b').remove()</script>"
        assert closes(lambda _: hidden_by_a_script) == ["verified", "verified", "failed"]
