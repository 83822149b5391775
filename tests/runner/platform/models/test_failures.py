import pytest

from deskhand_runner.platform.models.failures import ModelFailed, TooLong
from tests.support.model_apis import Answer
from tests.support.site import Reply


def error(status, message, /, **more):
    return Reply({"error": {"message": message, **more}}, status)


def failure_after(reply, model, client):
    model.rule = lambda _: reply
    with pytest.raises(ModelFailed) as raised:
        client.ask()
    return raised.value


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_busy_server_is_waited_for_for_minutes(model, connect, status):
    failure_after(error(status, "Later."), model, client := connect())
    assert client.clock.waits[:4] == [1, 2, 4, 8]
    for wait, least in zip(client.clock.waits[4:], (15, 30, 60, 120), strict=True):
        assert least <= wait <= least * 1.25


@pytest.mark.parametrize("name", ["gemini:gemini-3", "openai:behind-a-gateway"])
def test_the_wait_that_gemini_gives_in_the_body_is_honoured(model, connect, name):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "41s"}]
    model.will(error(429, "Slow down.", code=429, status="RESOURCE_EXHAUSTED", details=details), "Done.")
    (client := connect(name=name)).ask()
    assert client.clock.waits == [41]


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("openai:m", error(429, "No credit.", code="insufficient_quota")),
        ("glm:m", error(429, "No balance.", code="1113")),
        ("kimi:m", error(429, "Suspended.", type="exceeded_current_quota_error")),
        ("openai:m", error(200, "Add credits.", code=402)),
        ("openrouter:a/m", error(200, "Add credits.", code=402)),
        (
            "openai:m",
            Reply({"choices": None, "base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}}),
        ),
    ],
)
def test_an_empty_account_is_not_waited_for(model, connect, name, reply):
    failure_after(reply, model, connect(name=name))
    assert len(model.requests) == 1


def test_an_error_inside_http_200_is_shown_in_its_own_words(model, connect):
    failure = failure_after(error(200, "Add credits.", code=402), model, connect())
    assert str(failure) == "The model openai:scripted answered HTTP 402: {'message': 'Add credits.', 'code': 402}"


@pytest.mark.parametrize("streamed", [True, False])
def test_a_rate_limit_inside_http_200_is_waited_for(model, connect, streamed):
    body = {"error": {"code": 429, "message": "Later."}}
    model.will(*(Reply(iter([body]) if streamed else body) for _ in range(5)), "Done.")
    assert connect().ask().text == "Done."


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "Invalid request: Your request exceeded model token limit: 262144"),
        error(400, "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]"),
        error(400, "Prompt 超长", code="1261"),
        error(400, "The input token count (70000) exceeds the maximum number of tokens allowed (32768)."),
        error(400, "This model's maximum prompt length is 131072 but the request contains 140000 tokens."),
        error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        error(429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000."),
        error(200, "This endpoint's maximum context length is 8192 tokens.", code=400),
        Answer("Half", finish="model_context_window_exceeded"),
    ],
)
def test_an_overflow_is_known_in_each_vendors_words(model, connect, reply):
    assert isinstance(failure_after(reply, model, connect()), TooLong)


def test_too_many_tools_is_no_overflow(model, connect):
    reply = error(400, "Invalid 'tools': array too long. Expected an array with maximum length 128.")
    assert not isinstance(failure_after(reply, model, connect()), TooLong)


@pytest.mark.parametrize(
    ("name", "finish"),
    [
        ("deepseek:m", "insufficient_system_resource"),
        ("glm:m", "network_error"),
        ("openai:behind-a-gateway", "network_error"),
        ("openrouter:a/m", "error"),
        ("gemini:gemini-3", "MALFORMED_FUNCTION_CALL"),
    ],
)
def test_a_reply_that_the_server_gave_up_on_is_asked_for_again(model, connect, name, finish):
    model.will(Answer("Half", finish=finish), "Whole.")
    assert connect(name=name).ask().text == "Whole."


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("openai:m", Answer(finish="content_filter")),
        ("openai:m", Answer(fields={"refusal": "I cannot help."})),
        ("openai:m", Answer(finish="sensitive")),
        ("openai:gpt-6-sol", Answer("Half", finish="content_filter")),
        ("glm:m", Answer(finish="sensitive")),
        ("anthropic:m", Answer("Half", finish="refusal")),
        ("gemini:gemini-3", Answer(finish="SAFETY")),
        ("azure:m", error(400, "The prompt was stopped.", code="content_filter")),
        ("qwen:m", error(400, "Input data may be inappropriate.", code="data_inspection_failed")),
    ],
)
def test_a_filtered_reply_is_named_as_that(model, connect, name, reply):
    assert "content filter" in str(failure_after(reply, model, connect(name=name)))
    assert len(model.requests) == 1


def test_the_key_is_not_repeated_from_a_refusal(model, connect):
    reply = Answer(fields={"refusal": "I will not use the-secret-key."})
    assert "the-secret-key" not in str(failure_after(reply, model, connect(api_key="the-secret-key")))
