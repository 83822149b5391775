"""The items that a run leaves for the owner to decide."""

import pytest

from tests.support.packages import package
from tests.support.waiting import eventually

LEAVES_ITEMS = """async (run) => {
  const { titles, decided, asks } = run.trigger.input
  if (asks) await run.call('report_to_user', { type: 'escalation', message: 'Go on?' })
  const undecided = titles?.map((title, id) => ({ id, title, choices: ['Pay', 'Refuse'] }))
  await run.call('report_to_user', { type: 'run_complete', message: JSON.stringify(decided ?? {}), undecided })
}"""


@pytest.fixture
def it(server):
    it = server.install(package(LEAVES_ITEMS))
    it.run({"titles": ["Taxi", "Hotel"]})
    return it


def decide(it, decided):
    return it.owner.http.post(f"{it.path}/decisions", json={"decided": decided})


def titles(server):
    return [item["title"] for item in server.get("/undecided")["items"]]


@pytest.mark.both_databases
def test_a_decision_waits_for_the_run_that_is_going_and_starts_one_run(server, it):
    waiting = it.run({"asks": True})
    decide(it, {"1": "Pay"}).raise_for_status()
    assert len(it.runs()) == 2
    server.answer(text="Yes")
    server.outcome(waiting)
    eventually(lambda: server.clock.advance(seconds=10) or len(it.runs()) == 3)
    assert server.outcome(it.runs()[0])["words"] == '{"1":"Pay"}'
    assert titles(server) == ["Taxi"]
    assert decide(it, {"1": "Refuse"}).status_code == 409


def test_a_choice_that_waits_outlasts_a_new_list_unless_its_item_has_changed(server, it):
    waiting = it.run({"asks": True, "titles": ["Taxi, twice the price"]})
    decide(it, {"0": "Pay", "1": "Refuse"}).raise_for_status()
    server.answer(text="Yes")
    server.outcome(waiting)
    eventually(lambda: server.clock.advance(seconds=10) or len(it.runs()) == 3)
    run = server.outcome(it.runs()[0])
    assert (run["words"], run["trigger"]["input"]["seen"]) == ('{"1":"Refuse"}', {"1": "Hotel"})
    assert any("decide again: 0" in told["text"] for told in server.get("/notifications")["items"])


def test_a_choice_is_no_brief_of_the_owners(server, it):
    decide(it, {"0": "Pay"}).raise_for_status()
    assert it.runs()[0]["trigger"]["type"] == "decision"


def test_a_choice_that_was_not_offered_decides_nothing(server, it):
    assert decide(it, {"0": "Pay", "1": "Pay twice"}).status_code == 422
    assert [item["choice"] for item in server.get("/undecided")["items"]] == [None, None]


def test_an_item_that_is_left_stays_off_the_list_until_it_changes(server, it):
    decide(it, {"0": "Leave it", "1": "Leave it"}).raise_for_status()
    it.run({"titles": ["Taxi", "Hotel, twice the price"]})
    assert titles(server) == ["Hotel, twice the price"]
    assert len(it.runs()) == 2


@pytest.mark.limit("reports.MAX_UNDECIDED")
def test_too_many_are_refused(it):
    assert "at most 500 items" in it.run({"titles": ["Taxi"] * 501})["reason"]
