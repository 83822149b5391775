"""A language model as the decider."""

import asyncio
import mimetypes
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from pydantic_ai.messages import BinaryContent, ModelResponse

from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Decided, Ended, Event, Reported, Returned, Told
from deskhand_contracts.runs import Status
from deskhand_runner.deciders import history, prompt
from deskhand_runner.deciders.fitting import BYTES_PER_TOKEN
from deskhand_runner.memory.store import recall
from deskhand_runner.models.connection import REPLY_TOKENS, Connection, ModelFailed, TooLong
from deskhand_runner.runs.job import Job
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.tools.interface import Definition, ToolError

REMINDERS = 2
SMALLEST_ROOM = 2_000
MAX_PICTURE_BYTES = 3_500_000


class ModelDecider:
    def __init__(self, job: Job, connection: Connection, context_tokens: int) -> None:
        self._job = job
        self._connection = connection
        self._context = (context_tokens - min(REPLY_TOKENS, context_tokens // 4)) * BYTES_PER_TOKEN
        self._sees_pictures = True

    async def decide(self, transcript: Transcript, tools: Sequence[Definition]) -> list[Event]:
        job, last = self._job, transcript.events[-1]
        if not transcript.all(Told):
            memory = await job.runner.database.read(recall, job.digital_human.id)
            return [Told(text=prompt.opening(job, memory))]
        if isinstance(last, Decided):
            return _remind(transcript)
        try:
            response = await self._ask(transcript, tools)
        except ModelFailed as failure:
            return [Ended(status=Status.FAILED, reason=str(failure))]
        return [history.decided(transcript, response, self._connection.name)]

    async def _ask(self, transcript: Transcript, tools: Sequence[Definition]) -> ModelResponse:
        instructions = prompt.instructions(self._job)
        fixed = len(instructions.encode()) + len(compact_json(tools).encode())
        while (room := self._context - fixed) >= SMALLEST_ROOM:
            picture = await self._picture(transcript)
            try:
                return await self._connection.ask(history.messages(transcript, instructions, room, picture), tools)
            except TooLong:
                self._context = fixed + room // 2  # The model is smaller than we were told.
            except ModelFailed as failure:
                if not (picture and failure.status):
                    raise
                self._sees_pictures = False
        raise ModelFailed(
            f"The package's prompt does not fit the context of {self._connection.name}. Use a larger model, "
            "or raise DESKHAND_MODEL_CONTEXT_TOKENS if this one can read more."
        )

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


def _remind(transcript: Transcript) -> list[Event]:
    silent = list(takewhile(lambda turn: not turn.calls, reversed(transcript.all(Decided))))
    if len(silent) <= REMINDERS:
        return [Told(text=prompt.REMINDER)]
    reason = "The model never called report_to_user, although it was reminded twice."
    words = next((f" Its last words, which nothing confirms:\n\n{turn.text}" for turn in silent if turn.text), "")
    return [Reported(kind="run_failed", text=reason + words), Ended(status=Status.FAILED, reason=reason)]
