"""A language model as the decider."""

import asyncio
import mimetypes
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile

from pydantic_ai.messages import BinaryContent, ModelResponse

from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Decided, Ended, Event, Reported, Rested, Returned, Told
from deskhand_contracts.models import ModelChoice
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.conversations.drafts import drafting
from deskhand_runner.deciders import history, prompt
from deskhand_runner.deciders.fitting import BYTES_PER_TOKEN
from deskhand_runner.guards.budget import affordable_reply
from deskhand_runner.models.connection import REPLY_TOKENS, Connection, ModelFailed, TooLong
from deskhand_runner.runs.job import Job
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.spending.prices import price_of
from deskhand_runner.tools.interface import Definition, ToolError

REMINDERS = 2
PICTURE_TOKENS = 2_000
SMALLEST_ROOM = 2_000
MAX_PICTURE_BYTES = 3_500_000


class ModelDecider:
    def __init__(self, job: Job, connection: Connection, context_tokens: int) -> None:
        self._job = job
        self._connection = connection
        self._context = (context_tokens - min(REPLY_TOKENS, context_tokens // 4)) * BYTES_PER_TOKEN
        self._sees_pictures = True
        self._conversation = Transcript()
        self._taken = 0

    async def decide(self, transcript: Transcript, tools: Sequence[Definition]) -> list[Event]:
        job, last = self._job, transcript.events[-1]
        if not transcript.all(Told):
            return [Told(text=job.secrets.redactor.text(prompt.opening(job, await job.memory())))]
        if isinstance(last, Decided):
            return [Rested()] if job.place else _reply(last) if job.talk else _remind(transcript)
        try:
            decided = await self._ask(transcript, tools)
        except ModelFailed as failure:
            return [Ended(status=Status.FAILED, reason=str(failure))]
        # With no browser to close first, a turn's last words and its end are saved together.
        return [decided, Rested()] if job.place and not (decided.calls or job.browser_used.is_set()) else [decided]

    async def _ask(self, transcript: Transcript, tools: Sequence[Definition]) -> Decided:
        instructions = prompt.instructions(self._job)
        fixed = len(instructions.encode()) + len(compact_json(tools).encode())
        while (room := self._context - fixed) >= SMALLEST_ROOM:
            picture = await self._picture(transcript)
            messages, size = history.messages(self._with_earlier_turns(transcript), instructions, room, picture)
            tokens = (fixed + size) // BYTES_PER_TOKEN + (PICTURE_TOKENS if picture else 0)
            most = await affordable_reply(self._job, tokens, REPLY_TOKENS, partial(price_of, self._connection.choice))
            try:
                async with drafting(self._job) as on_text:
                    response = await self._connection.ask(messages, tools, most, on_text=on_text)
                return self._priced(transcript, response, tokens)
            except TooLong:
                self._context = fixed + room // 2  # The model is smaller than we were told.
            except ModelFailed as failure:
                if not (picture and failure.status):
                    raise
                self._sees_pictures = False
        raise ModelFailed(
            f"The package's prompt does not fit the context of {self._connection.choice.name}. Use a larger model, "
            "or raise DESKHAND_MODEL_CONTEXT_TOKENS if this one can read more."
        )

    def _with_earlier_turns(self, turn: Transcript) -> Transcript:
        """A conversation as one transcript. It has this turn's opening, since memory may have changed."""
        if self._job.talk is None:
            return turn
        if not self._taken:
            self._conversation.extend([*turn.all(Told), *self._job.talk.earlier])
        self._conversation.extend(event for event in turn.events[self._taken :] if not isinstance(event, Told))
        self._taken = len(turn.events)
        return self._conversation

    def _priced(self, transcript: Transcript, response: ModelResponse, request_tokens: int) -> Decided:
        choice = self._connection.choice
        usage = usage_of(choice, response, request_tokens)
        return history.decided(transcript, response).model_copy(update={"model": choice.name, "usage": usage})

    async def _picture(self, transcript: Transcript) -> BinaryContent | None:
        """The one that the last turn asked for. Older pictures are not sent again."""
        since = takewhile(lambda event: not isinstance(event, Decided), reversed(transcript.events))
        names = [event.image for event in since if isinstance(event, Returned) and event.image]
        if names and self._sees_pictures:
            with suppress(ToolError, OSError):
                data = await asyncio.to_thread(self._job.files.read, names[0])
                if len(data) <= MAX_PICTURE_BYTES:
                    return BinaryContent(data, media_type=mimetypes.guess_type(names[0])[0] or "image/webp")
        return None


def usage_of(choice: ModelChoice, response: ModelResponse, request_tokens: int) -> Usage:
    """As the provider counts it, or else as estimated."""
    counted = response.usage
    usage = Usage(
        model_requests=1,
        input_tokens=counted.input_tokens or request_tokens,
        cached_tokens=counted.cache_read_tokens,
        output_tokens=counted.output_tokens or history.size_of(response) // BYTES_PER_TOKEN + 1,
    )
    usage.estimated_tokens = usage.tokens - counted.input_tokens - counted.output_tokens
    usage.usd = price_of(choice, usage, counted.cache_write_tokens) or 0
    return usage


def _reply(last: Decided) -> list[Event]:
    if not last.text:
        return [Ended(status=Status.FAILED, reason="The model's reply was empty.")]
    return [Reported(kind="output", text=last.text), Ended(status=Status.SUCCEEDED)]


def _remind(transcript: Transcript) -> list[Event]:
    silent = list(takewhile(lambda turn: not turn.calls, reversed(transcript.all(Decided))))
    if len(silent) <= REMINDERS:
        return [Told(text=prompt.REMINDER)]
    reason = "The model never called report_to_user, although it was reminded twice."
    words = next((f" Its last words, which nothing confirms:\n\n{turn.text}" for turn in silent if turn.text), "")
    return [Reported(kind="run_failed", text=reason + words), Ended(status=Status.FAILED, reason=reason)]
