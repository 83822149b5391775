import pytest

from tests.support.model import call, report, results_in
from tests.support.model_apis import Answer

pytestmark = pytest.mark.reuses_server
CUT_TEXT = Answer("The first half", finish="length")
CUT_CALL = Answer(calls=call("Write", file_path="half", content="Hal"), finish="length")
FILTERED = Answer(calls=CUT_CALL.calls, finish="content_filter")
UNUSABLE = [(CUT_TEXT, "was cut off"), (CUT_CALL, "was cut off"), (FILTERED, "content filter")]


@pytest.mark.parametrize(
    ("name", "finish"),
    [
        ("openai:scripted", "length"),
        ("openai:gpt-6-sol", "max_output_tokens"),
        ("anthropic:scripted", "max_tokens"),
        ("gemini:gemini-3", "MAX_TOKENS"),
    ],
)
def test_only_the_last_call_of_a_cut_reply_is_not_made(model, connect, name, finish):
    model.will(Answer(calls=call("look", page="whole") + call("look", page="ha"), finish=finish))
    whole, cut = connect(name=name).ask().calls
    assert whole.fault is None
    assert "cut off" in cut.fault


def test_a_run_goes_on_without_a_call_that_was_cut_off(server, model):
    model.will(CUT_CALL, report())
    assert server.install().run()["status"] == "succeeded"
    assert not (server.workspace() / "half").exists()
    assert "cut off" in results_in(model.requests[1])[0]


def test_a_model_whose_words_were_cut_off_is_told_so(server, model):
    model.will(CUT_TEXT, report())
    assert server.install().run()["status"] == "succeeded"
    assert "cut off" in model.requests[1].json["messages"][-1]["content"]


@pytest.mark.parametrize(("reply", "named"), UNUSABLE)
def test_a_run_that_gets_no_usable_reply_says_why(server, model, reply, named):
    model.rule = lambda _: reply
    run = server.install().run()
    assert named in run["reason"]
    assert not (server.workspace() / "half").exists()
    assert run["usage"]["input_tokens"] == 100 * len(model.requests)


def test_a_reply_that_filled_the_context_is_paid_for_and_asked_for_again(server, model):
    model.will(Answer("Half", finish="model_context_window_exceeded"), report())
    run = server.install().run()
    assert run["status"] == "succeeded"
    assert run["usage"]["input_tokens"] == 200


@pytest.mark.parametrize(("reply", "named"), UNUSABLE)
def test_a_conversation_that_gets_no_usable_reply_says_why(server, new_conversation, reply, named):
    conversation = new_conversation()
    conversation.model.rule = lambda _: reply
    assert named in server.outcome(conversation.says().turn)["reason"]


def test_the_owner_reads_what_there_is_of_a_cut_reply(server, new_conversation):
    conversation = new_conversation()
    conversation.model.will(CUT_TEXT)
    server.outcome(conversation.says().turn)
    assert conversation.messages()[-1]["text"].startswith("The first half\n\n[The reply was cut off here")


def test_a_conversation_goes_on_after_a_filtered_reply(server, new_conversation):
    conversation = new_conversation()
    conversation.model.will(FILTERED, "Gladly.")
    server.outcome(conversation.says().turn)
    assert server.outcome(conversation.says("Something else, then.").turn)["report"] == "Gladly."


@pytest.mark.parametrize(("reply", "named"), UNUSABLE[1:])
def test_a_proposal_of_members_that_is_of_no_use_is_named_and_paid_for(server, model, reply, named):
    def spent():
        return sum(total["usage"]["input_tokens"] for total in server.get("/usage")["items"])

    before = spent()
    model.will(reply)
    assert named in server.http.post("/team-proposals", json={"goal": "Compare prices."}).json()["detail"]
    assert spent() - before == 100
