"""A model server on loopback that speaks both APIs, and says what the test tells it to."""

import json
import queue
from itertools import count

from tests.support.site import HANG_UP, Reply, Site
from tests.support.waiting import eventually


def call(tool, /, **args):
    return [(tool, args)]


def report(message="Done.", type="run_complete", **more):
    return call("report_to_user", type=type, message=message, **more)


class ScriptedModel(Site):
    """A reply is text, a list of (tool, arguments), or a raw Reply. With none to give, the model hangs.

    Text is streamed as it is iterated over, so a generator can hold its end back.
    """

    def __init__(self):
        super().__init__()
        self.usage = True
        self.streams = True
        self.rule = None
        """A function from a request to its reply, or to None to take the next one queued."""
        self._replies = queue.Queue()
        self._ids = count()

    def will(self, *replies):
        for reply in replies:
            self._replies.put(reply)

    def does(self, tool, /, **args):
        """Answers the request that is waiting with one call, and returns the result that comes back."""
        asked = len(self.requests)
        self.will(call(tool, **args))
        eventually(lambda: len(self.requests) > asked)
        return results_in(self.requests[-1])[-1]

    def answer(self, request):
        reply = self.rule(request) if self.rule else None
        while reply is None:
            # An earlier request may have been cut off, and must not take the next one's reply.
            if self.closed.is_set() or request is not self.requests[-1]:
                return HANG_UP
            try:
                reply = self._replies.get_nowait()
            except queue.Empty:
                self.closed.wait(0.005)
        if isinstance(reply, Reply) or reply is HANG_UP:
            return reply
        text = None if isinstance(reply, list) else reply
        calls = [(f"call_{next(self._ids)}", *one) for one in reply] if text is None else []
        if request.json.get("stream") and self.streams:
            stream = {"/v1/chat/completions": _openai_stream, "/v1/messages": _anthropic_stream}[request.path]
            return stream(text or "", calls)
        speak = {"/v1/chat/completions": _openai, "/v1/messages": _anthropic}[request.path]
        return {key: value for key, value in speak(text, calls).items() if self.usage or key != "usage"}


def results_in(request):
    """The tool results in a request, in either API's shape."""
    found = []
    for message in request.json["messages"]:
        if message["role"] == "tool":
            found.append(message["content"])
        elif isinstance(message.get("content"), list):
            found += [_text(block["content"]) for block in message["content"] if block["type"] == "tool_result"]
    return found


def opening_of(request):
    return _text(next(message for message in request.json["messages"] if message["role"] == "user")["content"])


def _text(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def _openai(text, calls):
    tool_calls = [
        {"id": id, "type": "function", "function": {"name": tool, "arguments": _arguments(args)}}
        for id, tool, args in calls
    ]
    message = {"role": "assistant", "content": text, "tool_calls": tool_calls or None}
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def _arguments(args):
    return args if isinstance(args, str) else json.dumps(args)


def _anthropic(text, calls):
    blocks = [{"type": "tool_use", "id": id, "name": tool, "input": args} for id, tool, args in calls]
    return {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": blocks or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 10},
    }


def _openai_stream(pieces, calls):
    whole = _openai(None, calls) | {"object": "chat.completion.chunk"}
    [choice] = whole["choices"]

    def chunk(delta, finish_reason=None):
        return whole | {"usage": None, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    yield from (chunk({"content": piece}) for piece in pieces)
    for index, made in enumerate(choice["message"]["tool_calls"] or []):
        yield chunk({"tool_calls": [made | {"index": index}]})
    yield chunk({}, choice["finish_reason"])
    yield whole | {"choices": []}


def _anthropic_stream(pieces, calls):
    whole = _anthropic("", calls)
    yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for piece in pieces:
            yield {"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": piece}}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}
