"""`run.decide`, in a routine that a person wrote."""

import pytest

from tests.support.lessons import judge_by
from tests.support.model import call
from tests.support.packages import package
from tests.support.waiting import eventually

ASKS = "await run.decide({{ item: {{ id: {id}, text: 'Claim {id}' }}, choices: ['pay', 'refuse'], fields: ['why'] }})"


def with_routine(server, body, **spec):
    return server.install(package(f"async (run) => {{ {body} }}", **spec))


@pytest.mark.reuses_server
def test_it_gives_the_choice_and_the_texts_and_counts_as_a_request(server, model):
    model.will(call("decide", choice="pay", why="It is small.", other="ignored"))
    run = with_routine(server, f"return {ASKS.format(id=1)}").run()
    assert run["words"] == '{"choice":"pay","why":"It is small."}'
    assert (run["usage"]["model_requests"], run["usage"]["input_tokens"]) == (1, 100)
    assert server.get("/usage", by="model")["items"][0]["usage"]["model_requests"] == 1


@pytest.mark.reuses_server
@pytest.mark.parametrize("reply", ["pay", call("decide", choice="pay all"), call("browser_navigate", url="x")])
def test_a_reply_that_is_none_of_the_choices_is_an_error_and_is_not_kept(server, model, reply):
    it = with_routine(server, f"return {ASKS.format(id=1)}")
    model.will(reply, call("decide", choice="refuse"))
    first = it.run()
    assert (first["status"], first["usage"]["model_requests"]) == ("failed", 1)
    assert "refuse" in it.run()["words"]


@pytest.mark.reuses_server
def test_it_stops_at_the_budget(server, model):
    judged = judge_by(model, lambda _: "pay")
    it = with_routine(server, f"for (let id = 1; id < 20; id++) {ASKS.format(id='id')}")
    it.change(budget={"per_run": {"tokens": 800}})
    run = it.run()
    assert "budget" in run["reason"]
    assert 0 < len(judged) < 8


@pytest.mark.reuses_server
def test_the_models_text_cannot_name_a_secret(server, model):
    it = with_routine(
        server, f"return {ASKS.format(id=1)}", config_schema=[{"key": "pin", "label": "PIN", "type": "secret"}]
    )
    it.change(config={"pin": "4711-0815"})
    model.will(call("decide", choice="pay", why="{{secret.pin}}"))
    assert "{{secret.pin}}" not in it.run()["words"]


@pytest.mark.both_databases
def test_a_restart_pays_for_no_judgement_twice(server, model):
    it = with_routine(server, f"return [{ASKS.format(id=1)}, {ASKS.format(id=2)}].map((it) => it.choice).join()")
    model.will(call("decide", choice="pay"))
    run = it.start()
    eventually(lambda: len(model.requests) == 2)

    server.restart()
    eventually(lambda: len(model.requests) == 3)
    model.will(call("decide", choice="refuse"))

    assert server.outcome(run)["words"] == "pay,refuse"
    assert it.run()["usage"]["model_requests"] == 0


@pytest.mark.reuses_server
def test_a_model_cannot_call_a_routines_tools(server, model, begin):
    begin(with_routine(server, "return run.handOver('Go on.')"))
    assert "no tool" in model.does("decide", item="x", choices=["a"])


@pytest.mark.reuses_server
@pytest.mark.limit("judging.MAX_ITEM_CHARACTERS")
def test_too_long_an_item_is_refused_and_not_cut(server, model):
    run = with_routine(server, "return run.decide({ item: 'x'.repeat(30001), choices: ['pay'] })").run()
    assert ("at most 30,000" in run["reason"], model.requests) == (True, [])
