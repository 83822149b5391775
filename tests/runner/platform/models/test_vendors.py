import pytest
from pydantic import ValidationError

from deskhand_contracts import vendors
from deskhand_contracts.models import ModelChoice
from deskhand_runner.agent.tools.mcp.schemas import acceptable
from deskhand_runner.platform.models.clients import models_at
from deskhand_runner.platform.models.endpoints import endpoint_of
from deskhand_runner.platform.models.http import http_client
from deskhand_runner.platform.tools import Definition
from deskhand_service.settings import Settings
from tests.support.model import call, report
from tests.support.model_apis import SIGNATURE, Answer
from tests.support.model_client import diagnose
from tests.support.site import Reply
from tests.support.vendors import THINKING

each_vendor = pytest.mark.parametrize("name", vendors.VENDORS)
LOOK = call("look", page="orders")


def model_for(name, base_url=None):
    """It is built, and never asked."""
    endpoint = endpoint_of(ModelChoice(name=name, base_url=base_url))
    return models_at(endpoint, "key", http_client(endpoint.url, Settings()))[0]


@each_vendor
@pytest.mark.reuses_server
def test_a_run_keeps_to_the_vendors_rules(server, start_vendor, name):
    vendor, helper = start_vendor(name), server.install()
    helper.change(model=vendor.choice, budget={"per_run": {"tokens": 12_000}})
    vendor.will(call("Write", file_path="note", content="Hello."), "Now I report.", report())
    run = helper.run()
    assert vendor.refusals == []
    assert run["status"] == "succeeded"
    assert (server.workspace() / "note").read_text() == "Hello."
    assert run["usage"]["input_tokens"] == 300
    assert run["usage"]["output_tokens"] == 30


@each_vendor
def test_the_vendor_passes_the_doctors_test(start_vendor, name):
    vendor = start_vendor(name)
    vendor.will(call("read_page", page="orders"), "OK")
    found = diagnose(**vendor.choice)
    assert found.ok, found.detail


@each_vendor
def test_reasoning_goes_back_to_the_model_that_wrote_it(start_vendor, connect, name):
    vendor = start_vendor(name)
    vendor.will(LOOK, "Done.")
    client = connect(**vendor.choice)
    client.ask(), client.ask()
    is_signed = name in ("openai", "azure", "anthropic", "gemini", "openrouter")
    assert (SIGNATURE if is_signed else THINKING) in vendor.requests[1].body.decode()


@pytest.mark.parametrize("name", ["deepseek", "kimi"])
def test_a_call_that_had_no_reasoning_goes_back_with_the_field(start_vendor, connect, name):
    vendor = start_vendor(name)
    vendor.will(Answer(calls=LOOK, thinking=""), "Done.")
    client = connect(**vendor.choice)
    client.ask()
    assert client.ask().text == "Done."


def test_deepseek_gets_back_the_reasoning_of_a_reply_with_no_words(start_vendor, connect):
    vendor = start_vendor("deepseek")
    vendor.will("", "Done.")
    client = connect(**vendor.choice)
    client.ask(), client.ask()
    assert vendor.requests[1].json["messages"][2]["reasoning_content"] == THINKING


@pytest.mark.parametrize(
    ("first", "second"),
    [("kimi", "anthropic"), ("deepseek", "gemini"), ("openai", "azure"), ("anthropic", "kimi"), ("qwen", "deepseek")],
)
def test_after_a_change_of_vendor_no_reasoning_goes_to_the_next(start_vendor, connect, first, second):
    old, new = start_vendor(first), start_vendor(second)
    old.will(LOOK), new.will("Done.")
    before, after = connect(**old.choice), connect(**new.choice)
    before.ask()
    after.transcript = before.transcript
    assert after.ask().text == "Done."
    assert THINKING not in new.requests[0].body.decode()
    assert SIGNATURE not in new.requests[0].body.decode()


def test_another_models_results_still_answer_their_calls(model, connect):
    model.will(LOOK + LOOK, "Done.")
    before, after = connect(name="openai:one"), connect(name="openai:other")
    before.ask()
    after.transcript = before.transcript
    after.ask()
    *_, reply, first, second = model.requests[1].json["messages"]
    assert [first["tool_call_id"], second["tool_call_id"]] == [made["id"] for made in reply["tool_calls"]]


def test_after_a_change_of_model_at_one_gateway_no_reasoning_goes_to_the_next(model, connect):
    model.will(Answer(calls=LOOK, thinking=THINKING), "Done.")
    before, after = connect(name="openai:one"), connect(name="openai:other")
    before.ask()
    after.transcript = before.transcript
    after.ask()
    assert THINKING not in model.requests[1].body.decode()


def test_a_reply_that_the_first_release_stored_keeps_its_reasoning(model, connect):
    model.will(LOOK, "Done.")
    client = connect()
    client.ask().verbatim = (
        '[{"parts":[{"content":"Stored.","id":"reasoning_content","provider_name":"openai","part_kind":"thinking"},'
        '{"tool_name":"look","args":{},"tool_call_id":"call_0","part_kind":"tool-call"}],"kind":"response",'
        f'"provider_name":"openai","provider_url":"{model.url}/v1/","finish_reason":"tool_call"}}]'
    )
    client.ask()
    assert model.requests[1].json["messages"][2]["reasoning_content"] == "Stored."


@each_vendor
def test_the_vendor_takes_an_mcp_schema_that_it_would_refuse_as_written(start_vendor, connect, name):
    written = {"anyOf": [{"properties": {"id": {}}}, {"properties": {"tags": {"type": "array"}, "up": {"$ref": "#"}}}]}
    vendor = start_vendor(name)
    vendor.will("Done.")
    client = connect(**vendor.choice)
    client.tools = [Definition("mcp__notes__find", "Find notes.", acceptable(written))]
    assert client.ask().text == "Done."


@pytest.mark.parametrize(
    ("name", "base_url", "class_name", "provider"),
    [
        ("openai:gpt-4o", None, "OpenAIResponsesModel", "openai"),
        ("openai:gpt-4o", "https://api.openai.com/v1", "OpenAIResponsesModel", "openai"),
        ("openai:gpt-6-sol", "http://gateway.test/v1", "OpenAIResponsesModel", "openai"),
        ("openai:gpt-5.4", "http://gateway.test/v1", "OpenAIChatModel", "openai"),
        ("openai:m", "https://openrouter.ai.gateway.test/v1", "OpenAIChatModel", "openai"),
        ("openai:a/m", "https://openrouter.ai/api/v1", "OpenRouterModel", "openrouter"),
        ("openai:m", "https://api.deepseek.com/v1", "DeepSeekChatModel", "deepseek"),
        ("openai:m", "https://api.moonshot.cn/v1", "OpenAIChatModel", "moonshotai"),
        ("openai:m", "https://open.bigmodel.cn/api/paas/v4", "ZaiModel", "zai"),
        ("openai:m", "https://dashscope.aliyuncs.com/compatible-mode/v1", "OpenAIChatModel", "alibaba"),
        ("openai:m", "https://ours.openai.azure.com/openai/v1/", "OpenAIChatModel", "azure"),
        ("openai:m", "https://generativelanguage.googleapis.com/v1beta/openai/", "GoogleModel", "google"),
        ("openai:m", "http://gpu.test:11434/v1", "OllamaModel", "ollama"),
        ("anthropic:m", "https://api.deepseek.com/anthropic", "AnthropicModel", "anthropic"),
        ("moonshotai:m", None, "OpenAIChatModel", "moonshotai"),
    ],
)
def test_the_name_and_the_host_choose_the_class(name, base_url, class_name, provider):
    model = model_for(name, base_url)
    assert type(model).__name__ == class_name
    assert model.system == provider


@pytest.mark.parametrize("name", [name for name, vendor in vendors.VENDORS.items() if vendor.url])
def test_with_no_base_url_the_library_is_given_the_vendors_address(name):
    model = model_for(f"{name}:a/m")
    address = model.base_url if name == "gemini" else str(model.client.base_url)
    assert address.rstrip("/") == vendors.VENDORS[name].url


@pytest.mark.parametrize(
    ("name", "given", "url"),
    [
        ("openai:m", "http://gateway.test/v1/chat/completions/", "http://gateway.test/v1"),
        ("openai:m", "https://api.openai.com", "https://api.openai.com/v1"),
        ("anthropic:m", "http://gateway.test/v1/messages", "http://gateway.test"),
        ("gemini:m", "http://gateway.test/v1beta/", "http://gateway.test"),
        ("azure:m", "https://ours.test/", "https://ours.test/openai/v1"),
        ("azure:m", "https://ours.test/openai/responses?api-version=2025-04-01", "https://ours.test/openai/v1"),
        ("openai:m", "https://ours.services.ai.azure.com/models", "https://ours.services.ai.azure.com/models"),
        ("ollama:m", "http://gpu.test:8000", "http://gpu.test:8000/v1"),
    ],
)
def test_a_pasted_address_is_put_right(name, given, url):
    assert endpoint_of(ModelChoice(name=name, base_url=given)).url == url


def test_a_base_urls_query_follows_the_whole_path(model, connect):
    model.will("Done.")
    connect(base_url=f"{model.url}/openai/deployments/d/?api-version=2024-10-21").ask()
    assert model.requests[0].target == "/openai/deployments/d/chat/completions?api-version=2024-10-21"


def test_an_azure_deployment_that_hides_a_new_model_moves_to_the_responses_api(start_vendor, connect):
    vendor = start_vendor("azure")
    vendor.will(LOOK, "Done.")
    target = f"{vendor.url}/openai/deployments/ours/chat/completions?api-version=2024-10-21"
    client = connect(**vendor.choice | {"name": "azure:ours", "base_url": target})
    client.ask(), client.ask()
    assert [request.target for request in vendor.requests[1:]] == ["/openai/v1/responses"] * 2


def test_a_gateway_without_the_responses_api_is_asked_by_chat_completions(model, connect):
    model.rule = lambda request: Reply("Not found", 404) if request.path == "/v1/responses" else "Done."
    assert connect(name="openai:gpt-6-sol").ask().text == "Done."


def test_openai_is_told_to_store_nothing(model, connect):
    model.will("Done.")
    connect(name="openai:gpt-6-sol").ask()
    assert model.requests[0].json["store"] is False


@pytest.mark.parametrize(
    ("name", "parameter"),
    [("openai:o3", "max_completion_tokens"), ("azure:ours", "max_completion_tokens"), ("openai:m", "max_tokens")],
)
def test_a_limit_goes_by_the_name_that_the_model_takes(model, connect, name, parameter):
    model.will("Done.")
    connect(name=name).ask(reply_tokens=512)
    assert {key: value for key, value in model.requests[0].json.items() if "max_" in key} == {parameter: 512}


@pytest.mark.parametrize(("name", "limit"), [("claude-sonnet-5", 32_000), ("another-vendors", 8_192)])
def test_claude_has_room_to_think(model, connect, name, limit):
    model.will("Done.")
    connect(name=f"anthropic:{name}").ask()
    assert model.requests[0].json["max_tokens"] == limit


def test_azure_with_no_address_says_what_it_needs():
    assert "needs a base URL" in diagnose(name="azure:ours").detail


def test_a_name_that_the_vendors_class_refuses_is_explained(model):
    assert "must be prefixed" in diagnose(name="openrouter:gpt-6", base_url=model.url).detail


def test_an_unknown_vendor_is_told_the_known_ones():
    with pytest.raises(ValidationError, match="openrouter, deepseek"):
        ModelChoice(name="acme:m")
