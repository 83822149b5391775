"""A model server on loopback that speaks each API, and says what the test tells it to."""

import queue
from copy import copy
from itertools import count

from tests.support.model_apis import Answer, in_the_form_of
from tests.support.site import HANG_UP, Reply, Site
from tests.support.waiting import eventually


def call(tool, /, **args):
    return [(tool, args)]


def report(message="Done.", type="run_complete", **more):
    return call("report_to_user", type=type, message=message, **more)


class ScriptedModel(Site):
    """A reply is text, a list of (tool, arguments), an Answer, or a raw Reply. With none to give, the model hangs.

    Text is streamed as it is iterated over, so a generator can hold its end back.
    """

    def __init__(self):
        super().__init__()
        self.usage = True
        self.count = None
        """A function from a request to the tokens that it is said to have."""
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
        if not isinstance(reply, Answer):
            reply = Answer(calls=reply) if isinstance(reply, list) else Answer(reply)
        self.complete(reply := copy(reply), request)
        return in_the_form_of(request, reply, may_stream=self.streams)

    def complete(self, answer, request):
        answer.ids = [f"call_{next(self._ids)}" for _ in answer.calls]
        if self.count or not self.usage:
            answer.prompt_tokens = self.count(request) if self.usage else None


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
