"""A loopback server for each vendor, which refuses what that vendor refuses. Each rule has its source beside it."""

import re
from typing import NamedTuple

from tests.support.model import ScriptedModel
from tests.support.model_apis import SIGNATURE
from tests.support.site import Reply

KEY = "the-vendors-key"
THINKING = "Let me think."
REASONING_DETAILS = [{"type": "reasoning.encrypted", "data": SIGNATURE, "format": "google-gemini-v1", "index": 0}]


def openai_faults(request):
    body = request.json
    # https://github.com/MoonshotAI/kimi-code/issues/2661
    yield from _root_unions(tool.get("function", tool)["parameters"] for tool in body.get("tools", []))
    if request.path.endswith("/chat/completions"):
        # pydantic_ai/providers/openai.py, `openai_chat_function_tools_require_reasoning_off`
        if body.get("tools") and body.get("reasoning_effort") != "none":
            yield "Function tools with reasoning_effort are not supported here. Please use /v1/responses instead."
        # https://github.com/softwaremill/sttp-ai/pull/494
        if "max_tokens" in body:
            yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return
    # https://github.com/openai/openai-agents-python/issues/919
    for item in body["input"]:
        if item.get("type") == "reasoning" and body.get("store") is False and not item.get("encrypted_content"):
            yield f"Item with id '{item['id']}' not found. Items are not persisted when `store` is set to false."


def azure_faults(request):
    # https://learn.microsoft.com/de-de/azure/foundry/openai/api-version-lifecycle
    if "/deployments/" in request.path and "api-version=" not in request.target:
        yield "A deployment's address needs an api-version."
    yield from openai_faults(request)


def anthropic_faults(request):
    body = request.json
    # The Anthropic library's `MessageCreateParamsBase`
    if "max_tokens" not in body:
        yield "max_tokens: Field required"
    # https://github.com/MoonshotAI/kimi-code/issues/2661
    yield from _root_unions(tool["input_schema"] for tool in body.get("tools", []))
    # https://platform.claude.com/docs/en/build-with-claude/thinking/reference/tool-use
    for block in (block for message in body["messages"] for block in message["content"]):
        if block["type"] == "thinking" and block["signature"] != SIGNATURE:
            yield "Invalid `signature` in `thinking` block"
        # pydantic_ai/models/_tool_call_ids.py
        if block["type"] == "tool_use" and not re.fullmatch(r"[\w-]+", block["id"]):
            yield "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"


def gemini_faults(request):
    # https://docs.apiyi.com/en/faq/gemini-thought-signature-missing.md
    for content in request.json["contents"]:
        calls = [part for part in content["parts"] if "functionCall" in part]
        if calls and not calls[0].get("thoughtSignature"):
            yield "Function call is missing a thought_signature in functionCall parts."


def openrouter_faults(request):
    # https://github.com/openai/openai-agents-python/issues/2137
    for message in _with_calls(request):
        if SIGNATURE not in [detail.get("data") for detail in message.get("reasoning_details", [])]:
            yield "Function call is missing a thought_signature in functionCall parts."


def deepseek_faults(request):
    # https://github.com/EverMind-AI/Raven/issues/297
    if any("reasoning_content" not in message for message in _with_calls(request)):
        yield "The `reasoning_content` in the thinking mode must be passed back to the API."
    yield from _only_max_tokens(request)  # pydantic_ai/providers/deepseek.py


def qwen_faults(request):
    # https://github.com/cloudwego/eino-ext/issues/375
    if not request.json.get("stream") and request.json.get("enable_thinking") is not False:
        yield "parameter.enable_thinking must be set to false for non-streaming calls"


def kimi_faults(request):
    # https://github.com/MoonshotAI/kimi-agent-sdk/issues/169
    if any("reasoning_content" not in message for message in _with_calls(request)):
        yield "thinking is enabled but reasoning_content is missing in assistant tool call message"
    # https://github.com/MoonshotAI/kimi-cli/pull/2030
    for tool in request.json.get("tools", []):
        for name, value in tool["function"]["parameters"].get("properties", {}).items():
            if not {"type", "anyOf"} & set(value):
                yield f"At path 'properties.{name}': type is not defined"


def glm_faults(request):
    # pydantic_ai/models/zai.py, `zai_clear_thinking`: reasoning that is kept must come back as it was
    if request.json.get("thinking", {}).get("clear_thinking") is False:
        yield from ("The reasoning is missing." for it in _with_calls(request) if "reasoning_content" not in it)


def ollama_faults(request):
    yield from _only_max_tokens(request)  # pydantic_ai/providers/ollama.py


class Vendor(NamedTuple):
    model: str
    base_path: str
    path: str
    """Where a run's requests must go, as a pattern."""
    faults: object
    key_header: str = "Authorization"


VENDORS = {
    "openai": Vendor("gpt-6.2-sol", "/v1", "/v1/(responses|chat/completions)", openai_faults),
    "anthropic": Vendor("claude-sonnet-5", "", "/v1/messages", anthropic_faults),
    "gemini": Vendor("gemini-3.8-flash", "", r"/v1beta/models/gemini-3.8-flash:\w+", gemini_faults, "x-goog-api-key"),
    "azure": Vendor(
        "gpt-6.2-sol", "", "/openai/(v1/responses|(v1|deployments/[^/]+)/chat/completions)", azure_faults, "api-key"
    ),
    "openrouter": Vendor("google/gemini-3.8-flash", "/api/v1", "/api/v1/chat/completions", openrouter_faults),
    "deepseek": Vendor("deepseek-v4-pro", "", "/chat/completions", deepseek_faults),
    "qwen": Vendor("qwen3-32b", "/compatible-mode/v1", "/compatible-mode/v1/chat/completions", qwen_faults),
    "kimi": Vendor("kimi-k2.6", "/v1", "/v1/chat/completions", kimi_faults),
    "glm": Vendor("glm-5.3", "/api/paas/v4", "/api/paas/v4/chat/completions", glm_faults),
    "ollama": Vendor("qwen3:8b", "", "/v1/chat/completions", ollama_faults),
}


class VendorServer(ScriptedModel):
    """Its model thinks before each reply, in the vendor's own way."""

    def __init__(self, name):
        super().__init__()
        self.refusals = []
        self._name, self._vendor = name, VENDORS[name]
        self.choice = {
            "name": f"{name}:{self._vendor.model}",
            "base_url": self.url + self._vendor.base_path,
            "api_key": KEY,
        }

    def answer(self, request):
        if not re.fullmatch(self._vendor.path, request.path):
            return self._refuse(404, f"There is no {request.path}")
        if request.headers.get(self._vendor.key_header, "").removeprefix("Bearer ") != KEY:
            return self._refuse(401, "The key is wrong.")
        if fault := next(self._vendor.faults(request), None):
            return self._refuse(400, fault)
        return super().answer(request)

    def complete(self, answer, request):
        super().complete(answer, request)
        if self._name == "openrouter":
            answer.fields = {"reasoning_details": REASONING_DETAILS}
        elif self._name == "ollama":
            answer.fields = {"reasoning": THINKING}
        elif answer.thinking is None:
            answer.thinking = THINKING
        if self._name == "kimi":
            answer.ids = [f"functions.{tool}:{number}" for number, (tool, _) in enumerate(answer.calls)]

    def _refuse(self, status, message):
        self.refusals.append(message)
        return Reply({"error": {"code": status, "message": message}}, status)


def _with_calls(request):
    return [message for message in request.json["messages"] if message.get("tool_calls")]


def _root_unions(schemas):
    if any({"anyOf", "oneOf", "allOf"} & set(schema) for schema in schemas):
        yield "input_schema does not support oneOf, allOf, or anyOf at the top level"


def _only_max_tokens(request):
    if "max_completion_tokens" in request.json:
        yield "This server reads only max_tokens, so the reply would have no limit."
