"""Notices a server that drops part of a prompt without saying so, as Ollama does. No I/O.

The only sign is that it counts fewer tokens than were sent. A false alarm would fail a run, and a low count has
innocent causes too: gateways make up a small number, and some servers leave out what they had cached.
"""

import re
from collections.abc import Iterable, Sequence

from pydantic_ai.messages import ModelMessage, ModelResponse, ThinkingPart, ToolCallPart, ToolReturnPart
from pydantic_ai.usage import RequestUsage

from deskhand_contracts.common import compact_json
from deskhand_runner.platform.tools import Definition

CONTEXT_SIZES = [2**power for power in range(11, 21)]

# Ollama first drops whole messages, which leaves somewhat less than its context.
_NEAR = 0.9
# Then it cuts to its context, or to half of it, give or take a few tokens.
_EXACT_TOKENS = 8
# Tokenizers do not join these pieces: a word with the sign before it, up to three digits, or a run of signs.
_PIECE = re.compile(r"[^\w\s]?[^\W\d]{1,12}|\d{1,3}|[^\w\s]{1,64}")


def characters_in(messages: Sequence[ModelMessage]) -> int:
    return sum(map(len, _texts(messages)))


def was_truncated(messages: Sequence[ModelMessage], tools: Sequence[Definition], usage: RequestUsage) -> bool:
    """`messages` end with the request that `usage` is for."""
    counted = usage.input_tokens
    if counted < CONTEXT_SIZES[0] * _NEAR:
        return False
    instructions = getattr(messages[-1], "instructions", None) or ""
    is_near_a_context = any(size * _NEAR <= counted <= size + _EXACT_TOKENS for size in CONTEXT_SIZES)
    schemas = [compact_json(tool.schema) for tool in tools]
    fixed = [instructions, *(tool.description for tool in tools)]
    if not is_near_a_context and counted * 8 >= characters_in(messages) + sum(map(len, fixed + schemas)):
        return False  # Most requests end here, which spares them the counting of pieces.

    replies = [message for message in messages if isinstance(message, ModelResponse) and message.metadata]
    before = replies[-1].usage if replies else RequestUsage()
    newest = _least_tokens(_texts(messages[-1:]))
    # Some chat templates write a schema more briefly than JSON does.
    least = _least_tokens([*fixed, *_texts(messages)]) + _least_tokens(schemas) // 2
    if _only_adds_results(messages):
        least = max(least, before.input_tokens + newest)
    if counted >= least:
        return False

    is_exact = any(abs(counted - size) <= _EXACT_TOKENS for size in CONTEXT_SIZES)
    if any(map(_left_out_the_cache, replies)):
        return counted < newest / 2 or (is_exact and counted == before.input_tokens)
    if is_exact:
        return True
    if _could_count(counted, messages[-2:], before.output_tokens) or _could_count(counted, messages, 0):
        return False
    counted += usage.cache_read_tokens
    return counted < least * (_NEAR if is_near_a_context else 0.5)


def _could_count(counted: int, uncached: Sequence[ModelMessage], more: int) -> bool:
    """Whether that may be the count of these messages alone, if all that comes before them was cached."""
    texts = _texts(uncached)
    most = sum(len(text.encode(errors="replace")) for text in texts) / 2 + more
    return _least_tokens(texts) * _NEAR <= counted <= most


def _only_adds_results(messages: Sequence[ModelMessage]) -> bool:
    """If so, this prompt holds all of the last one. After a user's words, servers drop the earlier reasoning."""
    sent_before = (messages[-2].metadata or {}).get("prompt_characters") if len(messages) > 1 else None
    are_results = all(isinstance(part, ToolReturnPart) for part in messages[-1].parts)
    return are_results and sent_before == characters_in(messages[:-2])


def _left_out_the_cache(reply: ModelResponse) -> bool:
    return bool(0 < reply.usage.input_tokens * 8 < (reply.metadata or {}).get("prompt_characters", 0))


def _least_tokens(texts: Iterable[str]) -> int:
    return sum(min(len(_PIECE.findall(text)), len(text) // 4) for text in texts)


def _texts(messages: Sequence[ModelMessage]) -> list[str]:
    """What is sure to reach the model. Pictures and earlier reasoning may not."""
    parts = (part for message in messages for part in message.parts if not isinstance(part, ThinkingPart))
    contents = (
        part.args_as_json_str() if isinstance(part, ToolCallPart) else getattr(part, "content", "") for part in parts
    )
    return [content for content in contents if isinstance(content, str)]
