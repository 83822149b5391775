"""Pydantic AI's model for each vendor. A vendor's library is imported only when one of its models is used."""

from functools import partial
from typing import Any

import httpx2
from pydantic_ai.models import Model

from deskhand_runner.platform.models.completions import create_completion
from deskhand_runner.platform.models.endpoints import Endpoint
from deskhand_runner.platform.models.http import REQUEST_SECONDS

REPLY_TOKENS = 8_192
# Claude's thinking counts against the limit, which Anthropic's API insists on.
CLAUDE_REPLY_TOKENS = 32_000

# The libraries insist on a key, and would otherwise send one from the environment to any server.
_NO_KEY = "none"


def models_at(endpoint: Endpoint, key: str | None, http: httpx2.AsyncClient) -> list[Model]:
    """The model, once for each API that it may be asked by. The one to try comes first."""
    if endpoint.vendor == "anthropic":
        return [_anthropic(endpoint, key or _NO_KEY, http)]
    if endpoint.vendor == "gemini":
        return [_gemini(endpoint, key or _NO_KEY, http)]
    if endpoint.vendor in ("openai", "azure"):
        return _openai(endpoint, key or _NO_KEY, http)
    return [_compatible(endpoint, key or _NO_KEY, http)]


def uses_responses_api(model: Model) -> bool:
    # By name, since importing the class would load OpenAI's library for every vendor.
    return type(model).__name__ == "OpenAIResponsesModel"


def _anthropic(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        base_url=endpoint.url,
        default_query=endpoint.query,
        http_client=http,
        api_key=key,
        max_retries=0,
        timeout=REQUEST_SECONDS,
    )
    # Claude 3, and other vendors' models behind this API, may refuse a higher limit.
    writes_at_length = "claude" in endpoint.model and "claude-3" not in endpoint.model
    settings = AnthropicModelSettings(
        max_tokens=CLAUDE_REPLY_TOKENS if writes_at_length else REPLY_TOKENS,
        anthropic_cache_tool_definitions=True,
        anthropic_cache_instructions=True,
        anthropic_cache_messages=True,
    )
    return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=client), settings=settings)


def _gemini(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=key, base_url=endpoint.url, http_client=http)
    return GoogleModel(endpoint.model.removeprefix("models/"), provider=provider)


def _openai(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> list[Model]:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    provider: Any = AzureProvider if endpoint.vendor == "azure" else OpenAIProvider
    known: dict[str, Any] = dict(OpenAIProvider.model_profile(endpoint.model) or {})
    profile = _chat_profile(openai_chat_function_tools_require_reasoning_off=False)
    if not (endpoint.vendor == "azure" or endpoint.is_the_vendors_own or known.get("openai_supports_reasoning")):
        profile["openai_chat_supports_max_completion_tokens"] = False
    client = _openai_client(endpoint, key, http)
    chat = OpenAIChatModel(endpoint.model, provider=provider(openai_client=client), profile=profile)
    if endpoint.vendor == "azure" and "/deployments/" in endpoint.url:
        # Such an address serves Chat Completions only.
        resource, _, deployment = endpoint.url.partition("/deployments/")
        endpoint = endpoint._replace(url=f"{resource}/v1", model=deployment, query={})
    responses = OpenAIResponsesModel(
        endpoint.model,
        provider=provider(openai_client=_openai_client(endpoint, key, http)),
        settings=OpenAIResponsesModelSettings(openai_store=False),
    )
    needs_reasoning_off = known.get("openai_chat_function_tools_require_reasoning_off")
    refuses_tools_in_chat = needs_reasoning_off and known.get("thinking_enabled_by_default")
    is_openai = endpoint.vendor == "openai" and endpoint.is_the_vendors_own
    return [responses, chat] if is_openai or refuses_tools_in_chat else [chat, responses]


def _compatible(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models import deepseek, ollama, openai, openrouter, zai
    from pydantic_ai.providers.alibaba import AlibabaProvider
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.moonshotai import MoonshotAIProvider
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider
    from pydantic_ai.providers.zai import ZaiProvider

    with_max_tokens = {"openai_chat_supports_max_completion_tokens": False}
    # Kimi refuses an earlier call without its `reasoning_content`, even if there was none.
    with_reasoning = {"openai_chat_thinking_requires_field_on_tool_calls": True}
    classes: dict[str, tuple[Any, Any, dict[str, bool]]] = {
        "openrouter": (openrouter.OpenRouterModel, OpenRouterProvider, {}),
        "deepseek": (deepseek.DeepSeekChatModel, DeepSeekProvider, {}),
        "qwen": (openai.OpenAIChatModel, AlibabaProvider, with_max_tokens),
        "kimi": (openai.OpenAIChatModel, MoonshotAIProvider, with_reasoning),
        "glm": (zai.ZaiModel, ZaiProvider, with_max_tokens),
        "ollama": (ollama.OllamaModel, OllamaProvider, {}),
    }
    model_class, provider_class, rules = classes[endpoint.vendor]
    provider = provider_class(openai_client=_openai_client(endpoint, key, http))
    model: Model = model_class(endpoint.model, provider=provider, profile=_chat_profile(**rules))
    return model


def _chat_profile(**more: bool) -> Any:
    # Some servers repeat the running total in each chunk, and none sends amounts that are to be added up.
    return {"openai_chat_streaming_repeats_usage_totals": True, **more}


def _openai_client(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Any:
    from openai import AsyncOpenAI

    client = AsyncOpenAI(
        base_url=endpoint.url,
        default_query=endpoint.query,
        default_headers={"api-key": key} if endpoint.vendor == "azure" else None,
        http_client=http,
        api_key=key,
        max_retries=0,
        timeout=REQUEST_SECONDS,
    )
    completions: Any = client.chat.completions
    completions.create = partial(create_completion, completions.create)
    return client
