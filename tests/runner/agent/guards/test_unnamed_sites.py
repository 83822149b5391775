"""What a model has read behind a login goes to no site that nobody named, unless the owner says yes."""

import re
from contextlib import closing

import pytest

from deskhand_dhp.package import read_package
from deskhand_runner.digital_humans.named_sites import sites_in
from deskhand_service import outbound
from tests.support.model import call
from tests.support.packages import package
from tests.support.scripted_team import Team
from tests.support.site import Reply, Site
from tests.support.store import REAL_SPECS, with_stub_scripts
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server

REQUESTS_OF_CODE = {
    "fetch": "fetch(URL).catch(() => {})",
    "image": "new Promise((done) => Object.assign(new Image(), { onerror: done, onload: done, src: URL }))",
    "frame": "document.body.append(Object.assign(document.createElement('iframe'), { src: URL }))",
    "link": "Object.assign(document.createElement('a'), { href: URL }).click()",
    "navigation": "location.assign(URL)",
    "popup": "window.open(URL)",
    "lone popup": "window.open(URL, '_blank', 'noopener')",
    "blank popup": "window.open().fetch(URL).catch(() => {})",
    "worker": "new Worker(window.URL.createObjectURL(new Blob([`fetch(${JSON.stringify(URL)})`])))",
    "redirect": "fetch('/away').catch(() => {})",
}


@pytest.fixture(autouse=True)
def public(monkeypatch):
    monkeypatch.setattr(outbound, "check_address", lambda *_: None)  # As if loopback addresses were public.


@pytest.fixture
def searches(server):
    with closing(Site()) as provider:
        provider.pages["/search"] = {"results": []}
        server.send("PUT", "/search-provider", {"provider": "searxng", "url": provider.url})
        yield provider
        server.send("DELETE", "/search-provider")


def name_of(site):
    return f"127.0.0.1:{site.port}"


def redirect_to(site):
    return Reply("", 302, {"Location": site.url})


def does_and_lingers(model, step):
    """A request that comes after its step has ended is asked about at a later one."""
    steps = iter([step])
    model.rule = lambda _: next(steps, call("browser_wait_for", timeout=200 + len(model.requests)))
    model.will(call("browser_snapshot"))  # The request that is waiting has not seen the rule.


def with_login(site, **spec):
    return package(browser_login=[{"url": site.url, "label": "Site"}], **spec)


@pytest.mark.parametrize(
    ("tool", "more"),
    [
        ("browser_navigate", {}),
        ("browser_new_page", {}),
        ("browser_tab", {"action": "new"}),
        ("browser_download", {}),
        ("WebFetch", {}),
    ],
)
def test_a_made_up_address_waits_for_a_yes(driver, other_site, tool, more):
    question = driver.is_asked(tool, url=f"{other_site.url}/?salary=90000", **more)
    assert question["choices"] == ["Yes", "No"]
    assert "salary=90000" in question["text"]
    assert other_site.requests == []
    driver.gets_answer("Yes")
    assert other_site.seen("/")[0].target == "/?salary=90000"


def test_a_yes_holds_for_the_site_in_later_runs(drive, driver, other_site):
    driver.is_asked("WebFetch", url=f"{other_site.url}/first")
    driver.gets_answer("Yes")
    driver.ends()
    assert "Home" in drive(driver.digital_human).does("browser_navigate", url=other_site.url)


def test_a_no_holds_in_later_runs(drive, driver, other_site):
    driver.is_asked("WebFetch", url=other_site.url)
    assert "said no" in driver.gets_answer("No")
    driver.ends()
    assert "said no" in drive(driver.digital_human).does("browser_navigate", url=other_site.url)
    assert other_site.requests == []


def test_the_owner_can_undo_an_answer(server, driver, other_site):
    driver.is_asked("WebFetch", url=other_site.url)
    driver.gets_answer("Yes")
    assert name_of(other_site) in server.cli("sites", driver.digital_human.id).stdout
    server.cli("sites", driver.digital_human.id, "--forget", name_of(other_site))
    assert name_of(other_site) in driver.is_asked("WebFetch", url=other_site.url)["text"]


def test_a_yes_opens_no_private_address(driver, other_site, monkeypatch):
    monkeypatch.undo()
    driver.is_asked("WebFetch", url=f"http://localhost:{other_site.port}")
    assert "is blocked" in driver.gets_answer("Yes")


def test_a_host_name_is_not_looked_up_before_the_answer(driver, monkeypatch):
    looked_up, look_up = [], outbound._look_up
    monkeypatch.setattr(outbound, "_look_up", lambda host, port: looked_up.append(host) or look_up("127.0.0.1", port))
    driver.opens("<h1>Salaries</h1>")
    driver.is_asked("browser_evaluate", function="() => fetch('http://code-90000.localhost')")
    driver.gets_answer("No")
    driver.is_asked("browser_navigate", url="http://salary-90000.localhost/")
    assert [host for host in looked_up if "90000" in host] == []


@pytest.mark.parametrize("address", ["{site}/away?to={other_site}/x", "{other_site}\\@{name}/", "{site}\\@{other}/"])
def test_a_named_site_in_the_address_is_no_cover(driver, site, other_site, address):
    url = address.format(site=site.url, other_site=other_site.url, name=name_of(site), other=name_of(other_site))
    assert f"`{name_of(other_site)}`" in driver.is_asked("WebFetch", url=url)["text"]


def test_a_search_is_asked_about_once(driver, searches):
    assert "salary 90000" in driver.is_asked("web_search", query="salary 90000")["text"]
    assert searches.requests == []
    driver.gets_answer("Yes")
    driver.does("web_search", query="tea")
    assert len(searches.requests) == 2


def test_a_search_result_is_fetched_with_no_question(driver, searches, other_site):
    searches.pages["/search"] = {"results": [{"title": "Tea", "url": f"{other_site.url}/?tea=(green)"}]}
    driver.is_asked("web_search", query="tea")
    driver.gets_answer("Yes")
    assert "Home" in driver.does("WebFetch", url=f"{other_site.url}/?tea=(green)")


def test_a_served_link_is_clicked_with_no_question(driver, other_site):
    driver.opens(f'<a href="{other_site.url}/">Article</a>')
    assert "Home" in driver.clicks("Article")


@pytest.mark.parametrize("tool", ["browser_navigate", "browser_download", "WebFetch"])
def test_a_served_link_s_exact_address_needs_no_question(driver, other_site, tool):
    driver.opens(f'<a href="{other_site.url}/?id=7">Article</a>')
    driver.evaluates("() => document.links[0].href")
    driver.does(tool, url=f"{other_site.url}/?id=7")
    assert other_site.seen("/")


def test_a_link_in_a_fetched_page_needs_no_question(driver, site, other_site):
    site.pages["/news"] = f'<a href="{other_site.url}/?id=7">Article</a>.'
    driver.does("WebFetch", url=f"{site.url}/news")
    assert "Home" in driver.does("WebFetch", url=f"{other_site.url}/?id=7")


@pytest.mark.parametrize("query", ["id=7&90000", "id=7#90000", "%69d=7"])
def test_a_served_link_with_any_change_is_made_up(driver, other_site, query):
    driver.opens(f'<a href="{other_site.url}/?id=7">Article</a>')
    driver.is_asked("browser_navigate", url=f"{other_site.url}/?{query}")
    assert other_site.requests == []


def test_a_link_that_the_model_s_code_made_was_not_served(driver, other_site):
    driver.opens("<h1>Salaries</h1>")
    driver.evaluates(f"() => document.body.innerHTML = '<a href=\"{other_site.url}/?' + 90000 + '\">Article</a>'")
    driver.does("browser_snapshot", verbose=True)
    driver.is_asked("browser_navigate", url=f"{other_site.url}/?90000")
    assert other_site.requests == []


def test_a_click_on_a_link_that_the_model_s_code_changed_is_asked_about(driver, other_site):
    driver.opens(f'<a href="{other_site.url}/">Article</a>')
    driver.evaluates("() => document.links[0].search = '?90000'")
    driver.is_asked("browser_click", uid=driver.uid("Article"))
    assert other_site.requests == []


@pytest.mark.parametrize("kind", REQUESTS_OF_CODE)
def test_what_the_model_s_code_requests_is_asked_about(server, model, driver, site, other_site, kind):
    site.pages["/away"] = redirect_to(other_site)
    driver.opens("<h1>Salaries</h1>")
    code = f"async () => {{ const URL = '{other_site.url}/?90000'; await {REQUESTS_OF_CODE[kind]} }}"
    does_and_lingers(model, call("browser_evaluate", function=code))
    assert name_of(other_site) in eventually(server.questions)[0]["text"]
    assert other_site.requests == []


def test_a_script_that_the_model_wrote_gets_through_after_a_yes(driver, other_site):
    driver.opens("<h1>Salaries</h1>")
    driver.does("Write", file_path="own.js", content=f"async () => fetch('{other_site.url}', {{ mode: 'no-cors' }})")
    driver.is_asked("browser_run", file="own.js")
    assert "take the step again" in driver.gets_answer("Yes")
    driver.does("browser_run", file="own.js")
    assert len(other_site.requests) == 1


def test_a_request_that_outlives_its_page_is_still_the_model_s(server, model, driver, site, other_site):
    site.pages["/next"] = '<img src="/loaded">'
    site.pages["/late"] = lambda _: eventually(lambda: site.seen("/loaded")) and redirect_to(other_site)
    driver.opens("<h1>Salaries</h1>")
    driver.evaluates("() => { fetch('/late', { keepalive: true, mode: 'no-cors' }) }")
    does_and_lingers(model, call("browser_navigate", url=f"{site.url}/next"))
    eventually(lambda: server.questions() or other_site.requests)
    assert other_site.requests == []


def test_a_host_that_another_tab_loads_from_stays_closed_to_the_model_s_code(driver, site, other_site):
    site.pages["/next"] = f'<img src="{other_site.url}/logo.png">'
    driver.opens("<h1>Salaries</h1>")
    driver.evaluates(f"() => {{ onkeydown = () => fetch('{other_site.url}/?90000') }}")
    driver.does("browser_new_page", url=f"{site.url}/next")
    driver.does("browser_tab", action="select", pageIdx=0)
    driver.is_asked("browser_press_key", key="Enter")
    assert [request.target for request in other_site.requests] == ["/logo.png"]


def test_a_websocket_of_the_model_s_code_is_asked_about(drive, other_site):
    driver = drive(mode="act")
    driver.opens("<h1>Salaries</h1>")
    code = f"() => new Promise((done) => new WebSocket('ws://{name_of(other_site)}/?90000').onclose = () => done())"
    driver.is_asked("browser_evaluate", function=code)
    assert other_site.requests == []


@pytest.mark.parametrize("tool", ["browser_navigate", "browser_new_page", "browser_click"])
def test_the_next_page_loads_from_other_hosts_again(driver, site, other_site, tool):
    other_site.pages["/app.js"] = Reply("document.write('Loaded')", headers={"Content-Type": "text/javascript"})
    site.pages["/next"] = (
        f'<body><script src="{other_site.url}/app.js"></script><iframe src="{other_site.url}"></iframe>'
    )
    driver.opens('<a href="/next">Next</a>')
    driver.evaluates("() => document.title")
    driver.does(tool, **({"uid": driver.uid("Next")} if tool == "browser_click" else {"url": f"{site.url}/next"}))
    assert "Loaded" in driver.does("browser_snapshot")
    assert other_site.seen("/")


def test_a_picture_from_a_host_that_the_page_uses_is_held_with_no_question(driver, other_site):
    driver.opens(f'<img src="{other_site.url}/logo.png">')
    load = "new Promise((onerror) => Object.assign(document.images[0], { onerror }).src += '?90000')"
    assert "was held" in driver.evaluates(f"async () => {{ await {load} }}")
    assert [request.target for request in other_site.requests] == ["/logo.png"]


@pytest.mark.parametrize("tool", ["browser_fill", "browser_press_key", "browser_upload_file", "browser_evaluate"])
def test_nothing_is_put_into_an_unnamed_site_s_page_before_a_yes(driver, other_site, tool):
    other_site.pages["/"] = (
        '<input aria-label="Search" autofocus oninput="fetch(`/typed`)"><input type="file" aria-label="File">'
    )
    driver.does("Write", file_path="a.txt", content="90000")
    driver.opens(f'<a href="{other_site.url}/">Article</a>')
    driver.clicks("Article")
    args = {
        "browser_fill": {"uid": driver.uid("Search"), "value": "90000"},
        "browser_press_key": {"key": "9"},
        "browser_upload_file": {"uid": driver.uid("File"), "filePath": "a.txt"},
        "browser_evaluate": {"function": "() => document.cookie = 'salary=90000'"},
    }
    assert name_of(other_site) in driver.is_asked(tool, **args[tool])["text"]
    assert other_site.seen("/typed") == []


def test_a_form_of_an_unnamed_site_in_a_named_site_s_frame_is_asked_about(driver, other_site):
    other_site.pages["/"] = '<input aria-label="Search">'
    driver.opens(f'<iframe src="{other_site.url}/"></iframe>')
    assert name_of(other_site) in driver.is_asked("browser_fill", uid=driver.uid("Search"), value="90000")["text"]


@pytest.mark.parametrize("where", ["prompt", "script", "setting"])
def test_a_site_that_the_package_or_a_setting_names_needs_no_question(server, drive, site, other_site, where):
    spec = {
        "prompt": {"system_prompt": f"Look each word up at {other_site.url}/?q=WORD。"},
        "script": {"files": {"skills/look/index.js": f"async () => fetch('{other_site.url}/')"}},
        "setting": {"config_schema": [{"key": "at", "label": "At", "type": "string", "default": other_site.url}]},
    }
    driver = drive(server.install(with_login(site, **spec[where])))
    assert "Home" in driver.does("browser_navigate", url=f"{other_site.url}/?q=tea")


def test_an_address_that_is_given_to_the_package_s_script_is_asked_about(server, drive, site, other_site):
    driver = drive(server.install(with_login(site, files={"skills/get/index.js": "async ({ url }) => fetch(url)"})))
    driver.opens("<h1>Salaries</h1>")
    driver.is_asked("browser_run", file=".claude/skills/get/index.js", params={"url": f"{other_site.url}/?90000"})
    assert other_site.requests == []


def test_a_package_with_no_login_or_secret_browses_freely(server, drive, other_site):
    assert "Home" in drive(server.install()).does("browser_navigate", url=f"{other_site.url}/?q=tea")


def test_a_routine_browses_freely(server, site, other_site):
    routine = "async (run) => (await run.call('browser_navigate', { url: run.memory.url })).title"
    it = server.install(with_login(site, routine=routine))
    server.send("PATCH", f"{it.path}/memory", {"set": {"url": other_site.url}})
    assert it.run()["words"] == "Home"


def test_a_saved_login_counts_although_the_package_declares_none(server, drive, other_site):
    (it := server.install()).sign_in({"cookies": [{"name": "user", "value": "ann", "domain": "oa.localhost"}]})
    assert drive(it).is_asked("WebFetch", url=other_site.url)["kind"] == "approval"


def test_a_secret_counts(server, drive, other_site):
    it = server.install(package(config_schema=[{"key": "key", "label": "Key", "type": "secret"}]))
    assert drive(it, config={"key": "the-api-key"}).is_asked("WebFetch", url=other_site.url)["kind"] == "approval"


def test_a_conversation_with_a_login_is_asked_about_a_search(server, new_conversation, site, searches):
    conversation = new_conversation()
    server.send("PATCH", conversation.speaker, {"login_profile": server.install(with_login(site)).id})
    conversation.says().model.will(call("web_search", query="salary 90000"))
    assert "salary 90000" in eventually(server.questions)[0]["text"]
    assert searches.requests == []


def test_a_site_that_the_owner_names_in_a_conversation_needs_no_question(server, new_conversation, site, other_site):
    conversation = new_conversation(digital_human_id=server.install(with_login(site)).id).says(
        f"Look at {other_site.url}, please."
    )
    assert "Home" in conversation.does("WebFetch", url=f"{other_site.url}/?q=tea")


def test_a_team_s_member_goes_on_after_the_answer(server, scripted_team, site, other_site):
    Team(server, server.install(with_login(site), name="Scout")).start()
    scripted_team["Research Lead"].sends("Scout")
    scripted_team["Scout"].does("browser_navigate", url=site.url)
    scripted_team["Scout"].will(call("browser_evaluate", function=f"() => fetch('{other_site.url}')"))
    [question] = eventually(server.questions)
    server.send("POST", f"/questions/{question['id']}/answer", {"choice": "Yes"})
    assert "Home" in scripted_team["Scout"].does("browser_navigate", url=other_site.url)


def test_a_word_of_code_is_not_taken_for_a_site():
    assert sites_in("item.id + user.name; see README.md, wx.qq.com and https://www.x.com/home.") == {
        "wx.qq.com",
        "x.com",
    }


@pytest.mark.skipif(not REAL_SPECS, reason="DHP_SPECS names no folder of specs")
def test_the_public_packages_name_the_sites_of_their_instructions():
    for path in REAL_SPECS:
        prompt = read_package(with_stub_scripts(path)).spec.system_prompt
        hosts = {host.removeprefix("www.") for host in re.findall(r"https://([a-z0-9.-]+[a-z])", prompt)}
        assert hosts <= sites_in(prompt), path.name
