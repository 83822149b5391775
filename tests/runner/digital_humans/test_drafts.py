"""What is learned from clicks and from scripts' calls."""

import json
import re

import pytest

from tests.support.claims_desk import forged
from tests.support.packages import package

pytestmark = [pytest.mark.reuses_server, pytest.mark.slow]


def rehearsed(at_the_desk, *steps):
    driver = at_the_desk()
    for step in steps:
        driver.decides(*step)
    driver.ends()
    return driver.digital_human


def buttons(*bodies, label="Go on"):
    """A row for each, which shows all of its values."""
    rows = (
        f"""<tr><td>{" ".join(map(str, body.values()))}<td><button data-body='{json.dumps(body)}'
            onclick="fetch('/do', {{ method: 'POST', body: this.dataset.body }})">{label}</button>"""
        for body in bodies
    )
    return f"<table>{''.join(rows)}</table>"


def draft_from(driver, *bodies):
    for uid in re.findall(r"\[(e\d+)\] button", driver.opens(buttons(*bodies))):
        driver.does("browser_click", uid=uid)
    driver.ends()
    return driver.digital_human.get()["draft"]


def test_each_button_becomes_an_action_with_its_name_and_its_item(at_the_desk):
    it = rehearsed(at_the_desk, [11], [12, "Reject"])
    drafted = {action["name"]: action["request"][0]["body"] for action in it.get()["draft_policy"]["actions"]}
    assert drafted == {
        "Approve": {"id": "{item}", "decision": "approve"},
        "Reject": {"id": "{item}", "decision": "reject"},
    }
    assert it.get()["effective_policy"]["actions"] is None


def test_a_value_that_was_the_same_for_two_items_is_not_the_item(driver):
    [offer] = draft_from(driver, {"processId": 7, "taskId": 11}, {"processId": 7, "taskId": 12})["offers"]
    assert offer["action"]["request"][0]["body"] == {"taskId": "{item}"}


def test_where_one_example_leaves_a_choice_the_owner_picks(driver, server):
    [offer] = draft_from(driver, {"processId": 7, "taskId": 11})["offers"]
    assert [(it["field"], it["values"]) for it in offer["choices"]] == [("processId", ["7"]), ("taskId", ["11"])]
    assert "{item}" not in json.dumps(offer["action"])

    assert "--item 2: 11, in the field “taskId”" in server.cli("policy", "Helper", "--accept-draft").stderr
    said = server.cli("mode", "Helper", "act", "--accept-draft", "--item", 2, "--cap", 3).stdout
    assert "It may “Go on” at most 3 times a run, once for each item." in said
    assert driver.digital_human.get()["policy"]["actions"][0]["request"][0]["body"] == {"taskId": "{item}"}


@pytest.mark.parametrize(
    ("calls", "key"),
    [
        ([{"processId": "expense", "taskId": 11}, {"processId": "expense", "taskId": 12}], ["taskId"]),
        ([{"processId": "expense", "taskId": 11}], ["processId", "taskId"]),
        ([{"claim": 21, "comment": "Looks fine", "action": "approve"}], ["claim"]),
    ],
)
def test_a_scripts_key_is_never_guessed(server, drive, site, calls, key):
    script = "(params) => fetch('/do', { method: 'POST', body: JSON.stringify(params) }).catch(() => {})"
    files = package(files={"skills/do/index.js": script}, browser_login=[{"url": site.url, "label": "Site"}])
    (driver := drive(server.install(files))).opens("<p>Page")
    for params in calls:
        driver.does("browser_run", file=".claude/skills/do/index.js", params=params)
    driver.ends()
    assert driver.digital_human.get()["draft_policy"]["actions"][0]["key"] == key


def test_a_new_kind_of_write_is_held_and_offered_beside_the_actions(at_the_desk, desk):
    (driver := at_the_desk(mode="act", policy={"actions": [desk.action()]})).decides(11, "Reject")
    run, it = driver.ends(), driver.digital_human
    assert (run["status"], run["writes"][0]["state"], desk.decisions) == ("failed", "held", [])
    assert [action["name"] for action in it.get()["draft_policy"]["actions"]] == ["Approve", "Reject"]

    at_the_desk(it, policy=it.get()["draft_policy"]).decides(11, "Reject")
    assert desk.decisions == [(11, "reject")]


def test_a_request_that_just_misses_an_action_widens_it(drive):
    draft = draft_from(driver := drive(), {"id": 11, "lang": "en", "x": ""}, {"id": 12, "lang": "en", "x": ""})
    request = draft["offers"][0]["action"]["request"][0] | {"body": {"id": "{item}", "lang": "en"}}
    driver = drive(driver.digital_human, policy={"actions": [{"name": "Go on", "request": request}]})
    [offer] = draft_from(driver, {"id": 13, "lang": "de"})["offers"]
    assert (offer["is_new"], offer["frees"], offer["action"]["request"][0]["body"]) == (
        False,
        ["lang"],
        {"id": "{item}"},
    )


def test_what_a_page_loads_by_is_drafted_as_a_read_and_what_the_models_code_sends_is_not(driver, site):
    driver.opens("<script>fetch('/rows/list', { method: 'POST', body: '{}' })</script>")
    driver.evaluates(forged(1, url="/other/list"))
    driver.ends()
    assert [read["url"] for read in driver.digital_human.get()["draft"]["reads"]] == [f"{site.url}/rows/list"]


def test_a_proof_is_learned_and_what_is_true_of_other_items_is_not_taken_for_one(at_the_desk, desk, site):
    (driver := at_the_desk(mode="act", policy={"actions": [desk.action()]})).decides(11)
    driver.ends()
    [verify] = driver.digital_human.get()["draft_policy"]["actions"][0]["verify"]
    assert (verify["url"], verify["text"]) == (f"{site.url}/claim?id={{item}}", "Approved")


def test_leaving_the_list_is_learned_as_a_proof(at_the_desk, desk, site):
    desk.lists_the_decided = False
    del site.pages["/claim"]
    (driver := at_the_desk(mode="act", policy={"actions": [desk.action()]})).decides(11)
    driver.ends()
    desk.ignored, it = {13}, driver.digital_human
    (driver := at_the_desk(it, policy=it.get()["draft_policy"])).decides(12)
    driver.decides(13)
    assert [write["state"] for write in driver.ends()["writes"]] == ["verified", "failed"]


def test_a_write_that_changes_no_page_teaches_no_proof(at_the_desk, desk):
    desk.ignored = {11}
    (driver := at_the_desk(mode="act", policy={"actions": [desk.action()]})).decides(11)
    driver.ends()
    assert driver.digital_human.get()["draft_policy"] is None


def test_a_dismissed_draft_is_offered_no_more(at_the_desk, server):
    it = rehearsed(at_the_desk, [11])
    server.send("DELETE", f"{it.path}/draft")
    assert it.get()["draft_policy"] is None


def test_a_secret_that_a_page_shows_reaches_no_title_draft_or_picture(server, at_the_desk, desk, site):
    schema = [{"key": "pin", "label": "Pin", "type": "secret"}]
    it = server.install(package(config_schema=schema, browser_login=[{"url": site.url, "label": "Site"}]))
    desk.titles[11] = "Taxi for opensesame"
    (driver := at_the_desk(it, config={"pin": "opensesame"})).decides(11)
    run = driver.ends()
    assert run["writes"][0]["title"] == "Taxi for {{secret.pin}}"
    assert "opensesame" not in json.dumps([run, it.get()])
    assert server.http.get(f"/runs/{run['id']}/screenshots/{run['writes'][0]['call_id']}").status_code == 404
