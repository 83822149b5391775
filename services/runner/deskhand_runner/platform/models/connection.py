"""Asks a model, with the one retry policy. Slow to import, so it is loaded when a model is first needed."""

import asyncio
import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Self

import httpx2
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import UserError
from pydantic_ai.messages import ModelMessage, ModelResponse, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from deskhand_contracts.models import ModelChoice
from deskhand_contracts.redaction import Redactor
from deskhand_runner.platform.models import clients, completions, cut_prompts, failures, replies
from deskhand_runner.platform.models.endpoints import endpoint_of
from deskhand_runner.platform.models.failures import Dialect
from deskhand_runner.platform.models.http import NotAStream, expecting_a_stream, http_client, replaying
from deskhand_runner.platform.tools import Definition
from deskhand_sentences.catalogue import Say
from deskhand_service.clock import Clock
from deskhand_service.errors import Conflict
from deskhand_service.settings import Settings

log = logging.getLogger(__name__)

RETRY_SECONDS = (1, 2, 4, 8)
# Rate limits are by the minute.
RETRY_SECONDS_IF_BUSY = (*RETRY_SECONDS, 15, 30, 60, 120)
LONGEST_RETRY_AFTER = 15 * 60


@dataclass(frozen=True)
class _Request:
    messages: list[ModelMessage]
    options: dict[str, Any]
    on_text: Callable[[str], None]
    on_reply: Callable[[ModelResponse], None]


class Connection:
    def __init__(self, choice: ModelChoice, clock: Clock, models: list[Model], http: httpx2.AsyncClient) -> None:
        self.choice = choice
        self.reply_tokens: int = (models[0].settings or {}).get("max_tokens", clients.REPLY_TOKENS)
        """What a budget must have room for, if a reply is to have no lower limit."""
        self._endpoint = endpoint_of(choice)
        self.takes_cache_marks = self._endpoint.vendor == "anthropic" or bool(
            self._endpoint.is_the_vendors_own
            and dict(models[0].profile).get("openai_supports_prompt_cache_breakpoints")
        )
        self._clock = clock
        self._models = {clients.uses_responses_api(model): model for model in models}
        self._dialect = Dialect(uses_responses_api=clients.uses_responses_api(models[0]))
        self._has_answered = False
        self._http = http
        self._redactor = Redactor({choice.api_key or "": "[API key]"})

    @classmethod
    async def open(cls, choice: ModelChoice, settings: Settings, clock: Clock) -> Self:
        endpoint = endpoint_of(choice)
        http = await asyncio.to_thread(http_client, endpoint.url, settings)
        try:
            return cls(choice, clock, await asyncio.to_thread(clients.models_at, endpoint, choice.api_key, http), http)
        except UserError as error:
            await http.aclose()
            raise Conflict(f"The model {choice.name} cannot be used: {error}") from None

    async def aclose(self) -> None:
        await self._http.aclose()

    async def ask(
        self,
        messages: list[ModelMessage],
        tools: Sequence[Definition],
        reply_tokens: int | None = None,
        *,
        retries: bool = True,
        on_text: Callable[[str], None] | None = None,
        on_reply: Callable[[ModelResponse], None] | None = None,
    ) -> ModelResponse:
        """A reply that is whole, or else has the finish reason `length`. Raises `ModelFailed`.

        `on_text` is given the text so far. `on_reply` is given each reply that is paid for, whether it is used or not.
        """
        offered = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema, strict=False)
            for t in tools
        ]
        options: dict[str, Any] = {"model_request_parameters": ModelRequestParameters(function_tools=offered)}
        # A limit is sent only if a budget calls for it: compatible servers disagree on that parameter.
        if reply_tokens and reply_tokens < self.reply_tokens:
            options["model_settings"] = ModelSettings(max_tokens=reply_tokens)
        name, model = self.choice.name, self._endpoint.model
        messages = replies.for_model(messages, model, self._endpoint.url)
        request = _Request(messages, options, on_text or _ignore, on_reply or _ignore)
        response = await self._with_retries(request, retries)
        if response.finish_reason == "content_filter":
            raise failures.ModelFailed(self._redactor.text(replies.why_filtered(response, name)))
        # The vendors' own servers refuse a prompt that is too long.
        if not self._endpoint.is_the_vendors_own and cut_prompts.was_truncated(messages, tools, response.usage):
            read = f"{response.usage.input_tokens:,}"
            raise failures.Truncated(Say.PROMPT_CUT(model=name, tokens=read, remedy=Say.RAISE_THE_CONTEXT()))
        metadata = {"model": model, "url": self._endpoint.url, "prompt_characters": cut_prompts.characters_in(messages)}
        return replace(response, metadata=(response.metadata or {}) | metadata)

    async def _with_retries(self, request: _Request, retries: bool) -> ModelResponse:
        dialect, refused, earlier = self._dialect, set[Dialect](), list[failures.ModelFailed]()
        while True:
            try:
                response = await self._send(request, dialect)
                self._dialect, self._has_answered = dialect, True
                return replies.finished(response, self.choice.name)
            except Exception as error:  # A server that answers rubbish makes the libraries raise anything.
                failure = failures.failure_of(error, self.choice.name, self._endpoint.url, self._redactor)
            request.on_text("")
            if other := dialect.after(failure, has_both_apis=len(self._models) > 1):
                refused.add(dialect)
                if other not in refused:
                    dialect = other
                    continue
            pause = _pause_after(failure, len(earlier)) if retries else None
            if pause is None:
                raise failure
            earlier.append(failure)
            if not self._has_answered and sum(isinstance(one, failures.Unreadable) for one in earlier) == 2:
                dialect = replace(dialect, streams=False)  # Perhaps none of this server's streams is whole.
            log.warning("%s Trying again in %.0f s.", failure, pause)
            await self._clock.sleep_until(self._clock.now() + timedelta(seconds=pause))

    async def _send(self, request: _Request, dialect: Dialect) -> ModelResponse:
        model = self._models[dialect.uses_responses_api]
        if not dialect.streams:
            return await _ask_plainly(model, request)
        completions.sends_stream_options.set(dialect.sends_stream_options)
        try:
            with expecting_a_stream():
                return await self._stream(model, request)
        except Exception as error:
            if not isinstance(plain := failures.cause_in(error, NotAStream), NotAStream):
                raise
        with replaying(plain.body):
            return await _ask_plainly(model, request)

    async def _stream(self, model: Model, request: _Request) -> ModelResponse:
        text = ""
        async with model_request_stream(model, request.messages, **request.options) as stream:
            try:
                async for event in stream:
                    match event:
                        case PartStartEvent(part=TextPart(content=more)):
                            request.on_text(text := text + more)
                        case PartDeltaEvent(delta=TextPartDelta(content_delta=more)):
                            request.on_text(text := text + more)
            except Exception:
                if stream.get().parts:
                    request.on_reply(stream.get())
                raise
            request.on_reply(response := stream.get())
        if not (replies.reason_given(response) or response.finish_reason == "content_filter"):
            raise failures.Unreadable(
                f"The reply of the model {self.choice.name} was cut off: its stream ended too soon."
            )
        return response


async def _ask_plainly(model: Model, request: _Request) -> ModelResponse:
    request.on_reply(response := await model_request(model, request.messages, **request.options))
    return response


def _pause_after(failure: failures.ModelFailed, earlier_failures: int) -> float | None:
    """None to give up."""
    pauses = (RETRY_SECONDS_IF_BUSY if isinstance(failure, failures.Busy) else RETRY_SECONDS)[earlier_failures:]
    if not pauses or isinstance(failure, failures.Rejected) or failure.retry_after > LONGEST_RETRY_AFTER:
        return None
    # Runs that share a key meet its limit together, and should not all come back together.
    jitter = random.uniform(1, 1.25) if earlier_failures >= len(RETRY_SECONDS) else 1
    return max(pauses[0] * jitter, failure.retry_after)


def _ignore(_: object) -> None:
    pass
