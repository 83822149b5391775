import gzip
import json
from itertools import islice

import pytest

from deskhand_runner.platform.models.failures import ModelFailed
from tests.support import model_apis
from tests.support.model import call
from tests.support.model_apis import Answer
from tests.support.site import Reply

LOOK = call("look", page="orders")
APIS = {
    "openai:scripted": model_apis.chat_stream,
    "openrouter:google/gemini-3": model_apis.chat_stream,
    "openai:gpt-6-sol": model_apis.responses_stream,
    "anthropic:claude-sonnet-5": model_apis.anthropic_stream,
    "gemini:gemini-3": model_apis.gemini_stream,
}


def without_its_end(stream):
    events = list(stream(Answer(calls=LOOK, ids=["call_0"])))
    return Reply(islice(events, len(events) - (2 if len(events) > 2 else 1)))


def refusing(parameter, message):
    return lambda request: Reply({"error": {"message": message}}, 400) if request.json.get(parameter) else "Done."


@pytest.mark.parametrize("name", APIS)
def test_a_plain_answer_to_a_request_for_a_stream_is_used(model, connect, name):
    model.streams = False
    model.rule = lambda _: LOOK
    client = connect(name=name)
    assert client.ask().calls[0].args == {"page": "orders"}
    assert len(model.requests) == 1
    assert [reply.usage.input_tokens for reply in client.paid_for] == [100]


def test_a_plain_answer_may_be_compressed_and_called_a_stream(model, connect):
    body = gzip.compress(b"\n\n" + json.dumps(model_apis.chat(Answer("Done."))).encode())
    model.will(Reply(body, headers={"Content-Encoding": "gzip", "Content-Type": "text/event-stream"}))
    assert connect().ask().text == "Done."


@pytest.mark.parametrize("name", APIS)
def test_a_stream_with_no_finish_reason_is_asked_for_again(model, connect, name):
    model.will(without_its_end(APIS[name]), "Whole.")
    decided = connect(name=name).ask()
    assert decided.calls == []
    assert decided.text == "Whole."


def test_a_stream_that_broke_off_is_paid_for(model, connect):
    model.will(without_its_end(model_apis.chat_stream), "Whole.")
    client = connect()
    client.ask()
    assert len(client.paid_for) == 2


def test_streams_that_keep_breaking_off_are_named_as_that(model, connect):
    model.will("Whole.")
    client = connect()
    client.ask()
    model.rule = lambda _: without_its_end(model_apis.chat_stream)
    with pytest.raises(ModelFailed, match="cut off: its stream ended too soon"):
        client.ask()


def test_a_server_whose_streams_never_finish_is_asked_plainly(model, connect):
    model.rule = lambda request: without_its_end(model_apis.chat_stream) if request.json["stream"] else "Plain."
    assert connect().ask().text == "Plain."


@pytest.mark.parametrize("name", ["openai:scripted", "anthropic:claude-sonnet-5"])
def test_a_refusal_to_stream_is_remembered(model, connect, name):
    model.rule = refusing("stream", "Streaming is not supported with tools.")
    client = connect(name=name)
    client.ask(), client.ask()
    assert [bool(request.json.get("stream")) for request in model.requests] == [True, False, False]


def test_a_refusal_of_stream_options_is_remembered(model, connect):
    model.rule = refusing("stream_options", "Unrecognized request argument supplied: stream_options")
    client = connect()
    client.ask(), client.ask()
    assert ["stream_options" in request.json for request in model.requests] == [True, False, False]
    assert model.requests[-1].json["stream"] is True


def test_an_error_from_upstream_is_not_taken_for_a_refusal_to_stream(model, connect):
    model.rule = refusing("stream", "The upstream provider does not know this model.")
    with pytest.raises(ModelFailed, match="HTTP 400"):
        connect().ask()


def test_a_server_that_refuses_every_form_is_not_asked_for_ever(model, connect):
    model.rule = refusing("model", "Something about a stream.")
    with pytest.raises(ModelFailed, match="HTTP 400"):
        connect().ask()
    assert len(model.requests) == 2


def test_usage_that_each_chunk_repeats_is_counted_once(model, connect):
    events = list(model_apis.chat_stream(Answer(iter(["One, ", "two."]))))
    model.will(Reply(event | {"usage": events[-1]["usage"]} for event in events))
    client = connect()
    client.ask()
    assert client.paid_for[0].usage.input_tokens == 100


@pytest.mark.parametrize("index", [{}, {"index": 0}])
def test_calls_that_a_stream_does_not_number_stay_apart(model, connect, index):
    events = list(model_apis.chat_stream(Answer(calls=call("look", page="a") + call("look", page="b"), ids="12")))
    for event in events[1:3]:
        [made] = event["choices"][0]["delta"]["tool_calls"]
        del made["index"]
        made |= index
    model.will(Reply(iter(events)))
    assert [made.args for made in connect().ask().calls] == [{"page": "a"}, {"page": "b"}]


def test_a_finish_reason_in_a_chunk_with_no_delta_is_read(model, connect):
    events = list(model_apis.chat_stream(Answer("Half", finish="length")))
    del events[-2]["choices"][0]["delta"]
    model.will(Reply(iter(events)), "Asked again.")
    assert "cut off" in connect().ask().text
