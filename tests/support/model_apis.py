"""A model's reply in the form of each API: whole, or as a stream of events."""

import json
from dataclasses import dataclass, field

SIGNATURE = "c2lnbmVk"


@dataclass
class Answer:
    text: object = ""
    """A string, or pieces of one."""
    calls: list = field(default_factory=list)
    """Each is (tool, arguments)."""
    finish: str | None = None
    """In the API's own word. By default, that of a whole reply."""
    thinking: str | None = None
    """Signed, in the APIs that sign it."""
    fields: dict = field(default_factory=dict)
    """More of a Chat Completions message."""
    prompt_tokens: int | None = 100
    """None for a reply with no usage."""
    ids: list = field(default_factory=list)

    @property
    def pieces(self):
        return filter(None, [self.text]) if isinstance(self.text, str) else self.text

    @property
    def named_calls(self):
        return [(id, tool, args) for id, (tool, args) in zip(self.ids, self.calls, strict=True)]


def in_the_form_of(request, answer, *, may_stream=True):
    if "enerateContent" in request.path:
        whole, stream, asks_for_a_stream = gemini, gemini_stream, ":stream" in request.path
    else:
        whole, stream = {
            "completions": (chat, chat_stream),
            "messages": (anthropic, anthropic_stream),
            "responses": (responses, responses_stream),
        }[request.path.rpartition("/")[2]]
        asks_for_a_stream = request.json.get("stream")
    return stream(answer) if asks_for_a_stream and may_stream else whole(answer)


def chat(answer):
    tool_calls = [
        {"id": id, "type": "function", "function": {"name": tool, "arguments": _as_text(args)}}
        for id, tool, args in answer.named_calls
    ]
    message = {"role": "assistant", "content": answer.text or None, "tool_calls": tool_calls or None}
    finish = answer.finish or ("tool_calls" if answer.calls else "stop")
    tokens = answer.prompt_tokens
    return {
        "id": "reply",
        "object": "chat.completion",
        "provider": "scripted",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message | _more_fields(answer), "finish_reason": finish}],
        "usage": tokens and {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10},
    }


def chat_stream(answer):
    whole = chat(answer) | {"object": "chat.completion.chunk"}
    [choice] = whole["choices"]

    def chunk(delta, finish_reason=None):
        return whole | {"usage": None, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    yield chunk({"role": "assistant"} | _more_fields(answer))
    yield from (chunk({"content": piece}) for piece in answer.pieces)
    for index, made in enumerate(choice["message"]["tool_calls"] or []):
        yield chunk({"tool_calls": [made | {"index": index}]})
    yield chunk({}, choice["finish_reason"])
    yield whole | {"choices": []}


def anthropic(answer):
    thinking = [{"type": "thinking", "thinking": answer.thinking, "signature": SIGNATURE}] if answer.thinking else []
    calls = [{"type": "tool_use", "id": id, "name": tool, "input": args} for id, tool, args in answer.named_calls]
    tokens = answer.prompt_tokens or 60
    return {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": thinking + (calls or [{"type": "text", "text": answer.text}]),
        "stop_reason": answer.finish or ("tool_use" if calls else "end_turn"),
        "usage": {"input_tokens": tokens - 60, "cache_read_input_tokens": 60, "output_tokens": 10},
    }


def anthropic_stream(answer):
    whole = anthropic(answer)
    yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            start, deltas = {"text": ""}, ({"type": "text_delta", "text": piece} for piece in answer.pieces)
        elif block["type"] == "thinking":
            start = {"thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": answer.thinking},
                {"type": "signature_delta", "signature": SIGNATURE},
            ]
        else:
            start, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": _as_text(block["input"])}]
        yield {"type": "content_block_start", "index": index, "content_block": block | start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


def responses(answer):
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
    content = [{"type": "output_text", "text": answer.text, "annotations": []}]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
    calls = [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": tool, "arguments": _as_text(args)}
        for id, tool, args in answer.named_calls
    ]
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "scripted",
        "status": "incomplete" if answer.finish else "completed",
        "incomplete_details": answer.finish and {"reason": answer.finish},
        "output": ([reasoning] if answer.thinking else []) + (calls or [message]),
        "usage": {
            "input_tokens": answer.prompt_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": 10,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": answer.prompt_tokens + 10,
        },
    }


def responses_stream(answer):
    whole = responses(answer)
    begun = whole | {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    events = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(whole["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
        events.append({"type": "response.output_item.added", "output_index": index, "item": item | empty})
        if item["type"] == "message":
            events.append({"type": "response.output_text.delta", "content_index": 0, "delta": answer.text, **place})
        elif item["type"] == "function_call":
            events.append({"type": "response.function_call_arguments.delta", "delta": item["arguments"], **place})
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": f"response.{whole['status']}", "response": whole})
    return (event | {"sequence_number": number} for number, event in enumerate(events))


def gemini(answer):
    parts = [{"functionCall": {"name": tool, "args": args}} for tool, args in answer.calls] or [{"text": answer.text}]
    if answer.thinking:
        parts[0]["thoughtSignature"] = SIGNATURE
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": answer.finish or "STOP"}],
        "usageMetadata": {"promptTokenCount": answer.prompt_tokens, "candidatesTokenCount": 10},
        "modelVersion": "scripted",
    }


def gemini_stream(answer):
    whole = gemini(answer)
    [candidate] = whole["candidates"]
    yield whole | {"candidates": [{"content": candidate["content"]}]}
    yield whole | {"candidates": [candidate | {"content": {"role": "model", "parts": [{"text": ""}]}}]}


def _more_fields(answer):
    return ({} if answer.thinking is None else {"reasoning_content": answer.thinking}) | answer.fields


def _as_text(args):
    return args if isinstance(args, str) else json.dumps(args)
