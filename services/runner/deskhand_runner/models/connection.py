"""Asks a model, with the one retry policy. Slow to import, so it is loaded when a model is first needed."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import Any, Self

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from deskhand_contracts.models import ModelChoice
from deskhand_contracts.redaction import Redactor
from deskhand_runner.models.http import REQUEST_SECONDS, EndlessReply, http_client
from deskhand_runner.tools.interface import Definition
from deskhand_service.clock import Clock
from deskhand_service.settings import Settings

log = logging.getLogger(__name__)

RETRY_SECONDS = (1, 2, 4, 8)
LONGEST_RETRY_AFTER = 15 * 60
REPLY_TOKENS = 8_192

# The SDKs insist on a key, and would otherwise send one from the environment to any server.
_NO_KEY = "none"


class ModelFailed(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class TooLong(ModelFailed):
    """The request does not fit the model's context."""


class Connection:
    def __init__(self, choice: ModelChoice, clock: Clock, model: Model, client: Any) -> None:
        self.choice = choice
        self._clock = clock
        self._model = model
        self._client = client
        self._redactor = Redactor({choice.api_key or "": "[API key]"})

    @classmethod
    async def open(cls, choice: ModelChoice, settings: Settings, clock: Clock) -> Self:
        provider, _, name = choice.name.partition(":")
        connect = _anthropic if provider == "anthropic" else _openai
        return cls(choice, clock, *await asyncio.to_thread(connect, name, choice, settings))

    async def close(self) -> None:
        await self._client.close()

    async def ask(
        self,
        messages: list[ModelMessage],
        tools: Sequence[Definition],
        reply_tokens: int = REPLY_TOKENS,
        retries: Sequence[int] = RETRY_SECONDS,
        on_text: Callable[[str], None] | None = None,
    ) -> ModelResponse:
        """With `on_text`, the first try is streamed, and it is given the text so far. Not every server can stream."""
        offered = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema, strict=False)
            for t in tools
        ]
        parameters = ModelRequestParameters(function_tools=offered)
        # A limit is sent only if a budget calls for it: compatible servers disagree on that parameter.
        limit = ModelSettings(max_tokens=reply_tokens) if reply_tokens < REPLY_TOKENS else None
        pauses = iter(retries)
        while True:
            streamed_to, on_text = on_text, None
            try:
                if streamed_to:
                    return await self._streamed(messages, limit, parameters, streamed_to)
                return await model_request(
                    self._model, messages, model_settings=limit, model_request_parameters=parameters
                )
            except Exception as error:  # A server that answers rubbish makes the SDKs raise anything.
                if streamed_to and not getattr(error, "retry_after", None):
                    streamed_to("")
                    continue
                failure, pause = self._failure(error), next(pauses, None)
                asked = getattr(error, "retry_after", None) or 0
                if pause is None or not _may_pass(error) or asked > LONGEST_RETRY_AFTER:
                    raise failure from None
            log.warning("%s Trying again in %g s.", failure, max(pause, asked))
            await self._clock.sleep_until(self._clock.now() + timedelta(seconds=max(pause, asked)))

    async def _streamed(
        self,
        messages: list[ModelMessage],
        limit: ModelSettings | None,
        parameters: ModelRequestParameters,
        on_text: Callable[[str], None],
    ) -> ModelResponse:
        text = ""
        async with model_request_stream(
            self._model, messages, model_settings=limit, model_request_parameters=parameters
        ) as stream:
            async for event in stream:
                match event:
                    case PartStartEvent(part=TextPart(content=more)):
                        on_text(text := text + more)
                    case PartDeltaEvent(delta=TextPartDelta(content_delta=more)):
                        on_text(text := text + more)
            return stream.get()

    def _failure(self, error: Exception) -> ModelFailed:
        error = root if isinstance(root := _root_of(error), EndlessReply) else error
        status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else None
        said = self._redactor.text(str(getattr(error, "body", None) or getattr(error, "message", error)))
        if status:
            message = f"The model {self.choice.name} answered HTTP {status}: {said[:400]}"
        elif isinstance(error, exceptions.ModelConnectionError):
            message = f"The model {self.choice.name} could not be reached at {self._model.base_url}: {said[:400]}"
        else:
            message = f"The reply of the model {self.choice.name} could not be read: {said[:400]}"
        too_long = isinstance(error, exceptions.ModelContextWindowExceededError) or status == 413
        too_long |= status == 400 and any(word in said for word in ("context_size", "context length", "too long"))
        return (TooLong if too_long else ModelFailed)(message, status)


def _may_pass(error: Exception) -> bool:
    if isinstance(error, exceptions.ModelQuotaExceededError | exceptions.ModelContextWindowExceededError):
        return False
    if isinstance(error, exceptions.ModelHTTPError):
        return error.status_code in (408, 409, 429) or error.status_code >= 500
    return True


def _root_of(error: BaseException) -> BaseException:
    return _root_of(error.__cause__) if error.__cause__ else error


def _openai(name: str, choice: ModelChoice, settings: Settings) -> tuple[Model, Any]:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    url = choice.base_url or "https://api.openai.com/v1"
    client = AsyncOpenAI(
        base_url=url,
        http_client=http_client(url, settings),
        api_key=choice.api_key or _NO_KEY,
        max_retries=0,
        timeout=REQUEST_SECONDS,
    )
    completions: Any = client.chat.completions
    completions.create = partial(_create_unwalked, completions.create)
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=choice.base_url is None)
    return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client), profile=profile), client


async def _create_unwalked(create: Any, *, messages: Any, tools: Any, extra_body: Any = None, **more: Any) -> Any:
    """The SDK walks all messages and tools by their types, which is half of a long request's work and changes none."""
    body = {"messages": messages, **({"tools": tools} if tools else {}), **(extra_body or {})}
    return await create(messages=[], extra_body=body, **more)


def _anthropic(name: str, choice: ModelChoice, settings: Settings) -> tuple[Model, Any]:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
    from pydantic_ai.providers.anthropic import AnthropicProvider

    # This SDK adds /v1 itself, and people paste addresses with and without it.
    url = (choice.base_url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")
    client = AsyncAnthropic(
        base_url=url,
        http_client=http_client(url, settings),
        api_key=choice.api_key or _NO_KEY,
        max_retries=0,
        timeout=REQUEST_SECONDS,
    )
    caching = AnthropicModelSettings(
        max_tokens=REPLY_TOKENS,
        anthropic_cache_tool_definitions=True,
        anthropic_cache_instructions=True,
        anthropic_cache_messages=True,
    )
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client), settings=caching), client
