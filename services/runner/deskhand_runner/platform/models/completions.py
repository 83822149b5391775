"""Stands between Pydantic AI and OpenAI's library, for Chat Completions servers that are only nearly compatible."""

from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any, Self

sends_stream_options: ContextVar[bool] = ContextVar("sends_stream_options", default=True)


async def create_completion(create: Any, *, messages: Any, tools: Any, extra_body: Any = None, **more: Any) -> Any:
    if not sends_stream_options.get():
        del more["stream_options"]
    # The library walks all messages and tools by their types, which is half of a long request's work and changes none.
    body = {"messages": messages, **({"tools": tools} if tools else {}), **(extra_body or {})}
    reply = await create(messages=[], extra_body=body, **more)
    return _MendedStream(reply) if more["stream"] else reply


class _MendedStream:
    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._numbers: dict[object, int] = {}
        """Of the calls so far, by their ids and the indexes that they came with."""
        self._latest: dict[int | None, int] = {}
        """By index, the call that a piece with no name belongs to."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._stream.close()

    async def __aiter__(self) -> AsyncIterator[Any]:
        from openai.types.chat.chat_completion_chunk import ChoiceDelta

        async for chunk in self._stream:
            for choice in chunk.choices or ():
                choice.delta = choice.delta or ChoiceDelta()  # Or its finish reason would be overlooked.
                for call in choice.delta.tool_calls or ():
                    call.index = self._number_of(call)
            yield chunk

    def _number_of(self, call: Any) -> int:
        """Some servers give every call the index 0, or none, which would join the calls into one."""
        if (call.id and call.function and call.function.name) or call.index not in self._latest:
            self._latest[call.index] = self._numbers.setdefault((call.id, call.index), len(self._numbers))
        return self._latest[call.index]
