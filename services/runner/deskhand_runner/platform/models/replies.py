"""How a model's reply ended, and what of it another model may be sent. No I/O."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from pydantic_ai import FinishReason, ModelMessage, ModelRequest, ModelResponse, TextPart, ToolCallPart, ToolReturnPart

from deskhand_runner.platform.models.failures import ModelFailed, TooLong
from deskhand_sentences.catalogue import Say
from deskhand_service.outbound import place_of

# A gateway passes a vendor's own reason on, which only that vendor's class in Pydantic AI knows.
_FINISH_REASONS: dict[str, FinishReason] = {
    **dict.fromkeys(("max_tokens", "max_output_tokens", "model_length"), "length"),
    **dict.fromkeys(("sensitive", "safety", "recitation", "prohibited_content", "refusal"), "content_filter"),
    **dict.fromkeys(("error", "network_error", "insufficient_system_resource", "abort", "aborted"), "error"),
    "malformed_function_call": "error",
}


def reason_given(response: ModelResponse) -> str:
    """The finish reason in the server's own word."""
    return str((response.provider_details or {}).get("finish_reason") or "").lower()


def finished(response: ModelResponse, name: str) -> ModelResponse:
    """The reply with a finish reason that is the same for all vendors. Raises if the server gave up on it."""
    given = reason_given(response)
    reason = _FINISH_REASONS.get(given, response.finish_reason)
    if given == "model_context_window_exceeded":
        raise TooLong(f"The reply of the model {name} was cut off, because its context was full.")
    if reason == "error":
        raise ModelFailed(f"The model {name} broke off its reply: {given[:100] or 'error'}")
    return replace(response, finish_reason=reason)


def why_filtered(response: ModelResponse, name: str) -> str:
    details = response.provider_details or {}
    why = details.get("refusal") or details.get("block_reason") or reason_given(response)
    return Say.REPLY_FILTERED(model=name, why=str(why or "no reason")[:400])


def for_model(messages: list[ModelMessage], model: str, url: str) -> list[ModelMessage]:
    """Another model's replies keep only their words and calls. Its reasoning and signatures would be refused."""
    adapted = list(messages)
    for place, message in enumerate(messages):
        if isinstance(message, ModelResponse) and _is_anothers(message, model, url):
            # Vendors differ in the ids that they take. All take nine letters and digits.
            ids = (f"c{place:05}{number:03}" for number in count())
            adapted[place] = _words_and_calls(message, ids)
            adapted[place + 1] = _answering(adapted[place], messages[place + 1])
    return adapted


def _is_anothers(response: ModelResponse, model: str, url: str) -> bool:
    asked = {"model": model, "url": response.provider_url or ""} | (response.metadata or {})
    return bool(asked["model"] != model or (asked["url"] != url and place_of(asked["url"]) != place_of(url)))


def _words_and_calls(response: ModelResponse, ids: Iterator[str]) -> ModelResponse:
    words = [TextPart(part.content) for part in response.parts if isinstance(part, TextPart)]
    calls = [ToolCallPart(call.tool_name, call.args_as_dict(), next(ids)) for call in response.tool_calls]
    return ModelResponse([*words, *calls])


def _answering(response: ModelMessage, request: ModelMessage) -> ModelMessage:
    """The request, whose results are in the order of the calls, with the ids that those now have."""
    ids = (part.tool_call_id for part in response.parts if isinstance(part, ToolCallPart))
    parts: list[Any] = [
        replace(part, tool_call_id=next(ids)) if isinstance(part, ToolReturnPart) else part for part in request.parts
    ]
    return ModelRequest(parts, instructions=getattr(request, "instructions", None))
