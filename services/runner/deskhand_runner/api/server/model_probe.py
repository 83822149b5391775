"""Two requests of the size and form that a run makes: one for a tool call, and one with the call's result."""

import secrets

from pydantic import BaseModel
from pydantic_ai.messages import ModelMessage, ModelRequest, ToolReturnPart, UserPromptPart

from deskhand_runner.agent.deciders.history import room_in, to_send_back
from deskhand_runner.platform.models.connection import Connection
from deskhand_runner.platform.models.failures import ModelFailed, TooLong
from deskhand_runner.platform.models.truncation import MAX_RESULT
from deskhand_runner.platform.tools import define
from deskhand_sentences.catalogue import Say

FIRST_REQUEST_CHARACTERS = 13_000
SMALLEST_PAGE_CHARACTERS = 2_000

_TASK = "Call the tool read_page now, with the page 'orders'. When you have its result, reply with the word OK."

# Mostly words: digits take a token each, and would overfill a context that a real page fits.
_NOTE = "Note {}: this order was checked against its invoice, and then it was paid and sent to the customer."
_LINK = '[e{}] link "An order of paper and pens for the office, which waits to be approved by a manager"'


class NoToolCall(ModelFailed):
    pass


class ReadPage(BaseModel):
    """Read a page of the office system."""

    page: str


async def try_a_tool_call(connection: Connection, context_tokens: int) -> None:
    """Raises `ModelFailed`. How well the model words its arguments or its answer is not judged."""
    name, tools = connection.choice.name, [define("read_page", ReadPage)]
    # A prompt that starts as no other does is not cached, so the server counts all of it.
    instructions = (
        f"Test {secrets.token_hex(4)}. You are checking that your tools work. The notes below only give this message "
        f"the size of a real task's.\n\n{_rows(_NOTE, FIRST_REQUEST_CHARACTERS)}"
    )
    opening = ModelRequest([UserPromptPart(_TASK)], instructions=instructions)
    reply = await connection.ask([opening], tools, retries=False)
    if reply.finish_reason == "length":
        raise ModelFailed(Say.REPLY_CUT_OFF(model=name))
    if not reply.tool_calls:
        raise NoToolCall(Say.NO_TOOL_CALL(model=name))

    size = min(MAX_RESULT, room_in(context_tokens) - FIRST_REQUEST_CHARACTERS)
    while True:
        page = _rows(_LINK, size // len(reply.tool_calls))
        results = [ToolReturnPart(call.tool_name, page, call.tool_call_id) for call in reply.tool_calls]
        messages: list[ModelMessage] = [opening, to_send_back(reply), ModelRequest(results, instructions=instructions)]
        try:
            await connection.ask(messages, tools, retries=False)
            return
        except TooLong:  # A run would shorten its history too.
            if (size := size // 2) < SMALLEST_PAGE_CHARACTERS:
                raise


def _rows(row: str, characters: int) -> str:
    return "\n".join(row.format(number) for number in range(max(characters // (len(row) + 2), 1)))
