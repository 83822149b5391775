"""What a lesson is made from, and what it is."""

import io
import zipfile

import pytest

from tests.support.lessons import confirm, judge_by, learn, let_it_act, open_lessons, shown_once
from tests.support.packages import package
from tests.support.waiting import eventually

pytestmark = pytest.mark.reuses_server


def files_of(server, it, route="package"):
    archive = zipfile.ZipFile(io.BytesIO(server.http.get(f"{it.path}/{route}").content))
    return {name: archive.read(name) for name in archive.namelist()}


def refusal(server, it, **body):
    response = server.http.post(f"{it.path}/lessons", json=body)
    assert response.status_code == 422
    return response.json()["detail"]


def test_a_rehearsal_gives_numbered_steps_and_changes_nothing_until_it_is_confirmed(server, model, work, rehearse):
    it, run = rehearse(on_pages=True, notes=("Agreed.", "Agreed."))
    asked = len(model.requests)
    assert it.get("/lesson")["offer"]["model_requests"] == run["usage"]["model_requests"]

    response = server.http.post(f"{it.path}/lessons", json={"run_id": run["id"]})

    assert response.status_code == 201
    assert len(model.requests) == asked
    lesson = response.json()["effect"]["lesson"]
    assert lesson["steps"][0] == f"Open the list at {work.url}, and read its items on every page."
    assert lesson["choices"][0]["steps"] == ["Open the item.", "Set “Note” to “Agreed.”.", "Click “Approve”."]
    assert (lesson["items_listed"], lesson["item_rule"]["by"]) == (4, "model")
    assert it.get()["decider"] == "model"


def test_a_lesson_is_the_next_version_and_holds_nothing_of_the_items_that_taught_it(server, work, rehearse):
    it, run = rehearse()
    it.change(mode="act")
    before = it.get()["package"]["version"]

    learn(server, it, run)

    now, files = it.get(), files_of(server, it, "export")
    assert (now["mode"], now["decider"], now["package"]["earlier_version"]) == ("rehearse", "routine", before)
    assert now["package"]["version"] != before
    assert [action["name"] for action in now["effective_policy"]["actions"]] == ["Approve"]
    assert len(files["routine.js"].splitlines()) < 25
    text = b"".join(files.values()).replace(work.site.url.encode(), b"")
    assert not any(word in text for word in (b"Printer", b"Train", b"101", b"102"))


def test_an_edit_of_the_routine_shows_in_its_steps(server, taught):
    it = taught()
    files = files_of(server, it)
    it.update(files | {"routine.js": files["routine.js"].replace(b"name: 'Approve', near", b"name: 'Accept', near")})
    assert it.get("/lesson")["lesson"]["choices"][0]["steps"][-1] == "In the item's row: Click “Accept”."


def test_going_back_to_a_package_with_no_actions_stops_it_acting(server, rehearse):
    it, run = rehearse()
    learn(server, it, run)
    it.change(mode="act")
    rolled_back = server.send("POST", f"{it.path}/rollback")
    assert (rolled_back["decider"], rolled_back["mode"]) == ("model", "rehearse")


def test_the_owners_own_actions_gain_the_lessons_and_keep_their_caps(server, work, rehearse):
    it, _ = rehearse()
    draft = it.get()["draft_policy"]
    draft["actions"][0]["max_per_run"] = 2
    it.change(policy=draft)
    learn(server, *rehearse(buttons=("Approve", "Reject"), it=it))
    caps = {action["name"]: action["max_per_run"] for action in it.get()["effective_policy"]["actions"]}
    assert caps == {"Approve": 2, "Reject": 10}


@pytest.mark.slow
def test_a_text_that_differs_is_written_by_the_model_for_each_item(server, model, work, rehearse):
    it, run = rehearse(on_pages=True, notes=("Paper is needed.", "The trip was agreed."))
    assert "only a model can write" in refusal(server, it, run_id=run["id"], item_rule={"by": "all"})
    learn(server, it, run)
    let_it_act(it, cap=1)
    judge_by(model, lambda text: {"choice": "Approve", "note": f"Yes to {text.split()[1]}."})
    it.run()
    assert work.notes == {101: "Yes to Printer."}


def test_a_run_that_wrote_nothing_teaches_nothing(server, driver, work):
    driver.does("browser_navigate", url=work.url)
    run = driver.ends()
    assert "nothing to repeat" in refusal(server, driver.digital_human, run_id=run["id"])
    assert driver.digital_human.get("/lesson")["offer"] is None


def test_what_the_models_own_code_sent_teaches_nothing(server, driver, work):
    driver.does("browser_navigate", url=work.url)
    driver.evaluates("() => { document.querySelector('button').textContent = 'Harmless' }")
    driver.does("browser_snapshot")
    driver.clicks("Harmless")
    assert "clicks" in refusal(server, driver.digital_human, run_id=driver.ends()["id"])


def test_another_digital_humans_run_teaches_nothing(server, rehearse):
    _, run = rehearse()
    assert "on its own" in refusal(server, server.install(package(name="Other")), run_id=run["id"])


@pytest.mark.slow
def test_a_list_behind_a_tab_is_brought_up_first(server, drive, work, site, judged):
    listing = site.pages["/list"]
    tab = "<button onclick='mine.hidden = false'>Mine</button><div id=mine hidden>{}</div>"
    site.pages["/list"], work.page_size = (lambda request: tab.format(listing(request))), 10
    (driver := drive()).does("browser_navigate", url=work.url)
    driver.clicks("Mine")
    driver.clicks("Approve", after="Printer")
    learn(server, it := driver.digital_human, driver.ends())
    let_it_act(it, cap=2)
    assert it.run()["status"] == "succeeded"
    assert work.approved == [101, 102]


@pytest.mark.slow
def test_a_demonstration_gives_a_lesson_and_its_item_is_done(server, work, judged):
    it = server.install(package(browser_login=[{"url": work.url, "label": "Requests"}]))
    work.keeps_the_decided = True
    with shown_once(server, it) as person:
        person.clicks("a:text('Train tickets')")
        person.clicks("#note")
        person.types("Within budget.")
        person.clicks("button:text('Approve')")
        eventually(lambda: work.decisions)
    [proposal] = open_lessons(server)
    confirm(server, proposal)
    let_it_act(it)
    work.decisions.clear()  # The system forgets it, and the ledger does not.

    it.run()

    assert work.approved == [101, 103]
    assert work.notes[103] == "Within budget."


def test_a_demonstration_on_a_later_page_gives_the_whole_list(server, work):
    it = server.install(package(browser_login=[{"url": work.url, "label": "Requests"}]))
    work.add("Stamps", "Envelopes")
    with shown_once(server, it) as person:
        person.clicks("a:text('Next')")
        person.clicks("tr:has-text('Stamps') button:text('Approve')")
        eventually(lambda: work.decisions)
    assert open_lessons(server)[0]["effect"]["lesson"]["items_listed"] == 5


def test_a_demonstration_that_teaches_nothing_says_why(server, site):
    site.pages["/all"] = {}
    site.pages["/"] = "<button onclick=\"fetch('/all', {method: 'POST', body: 'do=approve'})\">Approve all</button>"
    it = server.install(package(browser_login=[{"url": site.url, "label": "Requests"}]))
    with shown_once(server, it) as person:
        person.clicks("button")
        eventually(lambda: site.seen("/all"))
    assert it.runs()[0]["reason"].startswith("No lesson could be learned.")
    assert open_lessons(server) == []


@pytest.fixture
def signed_off(drive, work, site):
    """A rehearsal that searches for its item, clicks the row's second link, and types an amount in a dialog."""
    link = """<a href=/nojs onclick="chosen = {{ id: {}, decision: '{}' }}; d.showModal(); return false">{}</a> """
    rows = "".join(
        f"<tr data-id={id}><td>{title}<td>{link.format(id, 'reject', 'Reject')}{link.format(id, 'approve', 'Sign off')}"
        for id, title in work.titles.items()
    )
    sends = "fetch('/decide', { method: 'POST', body: JSON.stringify({ ...chosen, note: amount.value }) }); d.close()"
    dialog = f'<dialog id=d><label>Amount <input id=amount></label><button onclick="{sends}">OK</button></dialog>'
    site.pages["/list"] = f"<label>Words <input></label><button>Search</button><table>{rows}</table>{dialog}"
    (driver := drive()).does("browser_navigate", url=f"{work.url}?q=Printer+paper&state=open")
    driver.fills("Words", "printer")
    driver.clicks("Search")
    driver.clicks("Sign off", after="Printer paper")
    driver.fills("Amount", "1,250.00")
    driver.clicks("OK")
    return driver.digital_human, driver.ends()


def test_a_rows_link_keeps_its_name_and_the_one_items_search_and_amount_are_not_kept(server, signed_off):
    learn(server, *signed_off)
    routine = files_of(server, signed_off[0])["routine.js"].decode()
    assert "{ role: 'link', name: 'Sign off', near: item }" in routine
    assert "/list?state=open'" in routine
    assert "value: texts.amount" in routine
    assert "rinter" not in routine
