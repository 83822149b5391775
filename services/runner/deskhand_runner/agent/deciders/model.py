"""A language model as the decider."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from itertools import takewhile

from pydantic import JsonValue
from pydantic_ai.messages import ModelRequest, ModelResponse, UserPromptPart
from sqlmodel import col, update

from deskhand_contracts.common import compact_json, well_formed
from deskhand_contracts.events import Decided, Ended, Event, Reported, Told
from deskhand_contracts.models import ModelChoice
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.agent.deciders import history
from deskhand_runner.agent.deciders.pictures import PICTURE_TOKENS, latest_pictures, may_be_for_a_picture
from deskhand_runner.agent.guards.budget import Budgets
from deskhand_runner.db.tables import RunRow
from deskhand_runner.platform.models.connection import Connection
from deskhand_runner.platform.models.failures import ModelFailed, TooLong
from deskhand_runner.platform.models.truncation import BYTES_PER_TOKEN
from deskhand_runner.platform.spending.prices import price_of
from deskhand_runner.platform.tools import Definition
from deskhand_runner.runs.context import Halt, RunContext
from deskhand_runner.runs.transcript import Transcript
from deskhand_sentences.catalogue import Say
from deskhand_service.database import Database

RETRIES_AFTER_A_CUT = 2
SMALLEST_ROOM = 2_000
# OpenAI, Azure and DeepSeek refuse a request with more.
MAX_OFFERED_TOOLS = 128

_BE_BRIEFER = "Your reply was cut off at its limit on length. Go on with your task, in shorter replies."
DRAFT_PAUSE_SECONDS = 0.15


class ModelDecider:
    def __init__(
        self, db: Database, run: RunContext, budgets: Budgets, connection: Connection, context_tokens: int
    ) -> None:
        self._db, self._budgets = db, budgets
        self._run = run
        self._connection = connection
        self._context = history.room_in(context_tokens)
        self._sees_pictures = True
        self._conversation = Transcript()
        self._taken = 0

    async def decide(self, transcript: Transcript, tools: Sequence[Definition]) -> list[Event]:
        run, last = self._run, transcript.events[-1]
        if not transcript.all(Told):
            return [Told(text=run.secrets.redactor.text(run.kind.opening(run, await run.memory())))]
        if isinstance(last, Decided) and last.verbatim:
            return run.kind.after_a_reply(run, last)
        paid: list[Usage] = []
        try:
            response = await self._ask(transcript, tools, paid)
        except ModelFailed as failure:
            return [*self._only_paid(paid), Ended(status=Status.FAILED, reason=str(well_formed(str(failure))))]
        if response is None:
            return self._only_paid(paid)
        decided = history.decided(transcript, response, tools)
        decided.model, decided.usage = self._connection.choice.name, sum(paid, Usage())
        if response.finish_reason == "length":
            return self._after_a_cut(transcript, decided)
        # With no browser to close first, a turn's last words and its end are saved together.
        is_a_turn = run.kind.turn_minutes is not None
        if is_a_turn and not (decided.calls or run.browser_used.is_set()):
            return [decided, *run.kind.after_a_reply(run, decided)]
        return [decided]

    async def call_once(
        self, instructions: str, text: str, tool: Definition
    ) -> tuple[dict[str, JsonValue], str, Usage]:
        """One request outside the conversation. It gives the call's arguments, the model's name and the cost."""
        connection, paid = self._connection, list[Usage]()
        tokens = len(f"{instructions}{text}{compact_json(tool)}".encode()) // BYTES_PER_TOKEN
        most = await self._budgets.affordable_reply(
            tokens, connection.reply_tokens, partial(price_of, connection.choice)
        )
        request = ModelRequest([UserPromptPart(text or "(no text)")], instructions=instructions)
        try:
            response = await connection.ask(
                [request], [tool], most, on_reply=lambda reply: paid.append(usage_of(connection.choice, reply, tokens))
            )
        except ModelFailed as failure:
            await self._run.record(self._only_paid(paid))
            raise Halt(Ended(status=Status.FAILED, reason=str(well_formed(str(failure))))) from None
        calls = [call for call in history.decided(Transcript(), response).calls if call.tool == tool.name]
        return calls[0].args if calls else {}, connection.choice.name, sum(paid, Usage())

    async def _ask(
        self, transcript: Transcript, tools: Sequence[Definition], paid: list[Usage]
    ) -> ModelResponse | None:
        """Adds what each reply costs to `paid`. None if the budgets must hear of that before it asks again."""
        run, connection, instructions = self._run, self._connection, self._run.kind.instructions(self._run)
        tools = _offered(tools, instructions)
        fixed = len(instructions.encode()) + len(compact_json(tools).encode())
        tokens = 0

        def pay_for(response: ModelResponse) -> None:
            paid.append(usage_of(connection.choice, response, tokens))

        while (room := self._context - fixed) >= SMALLEST_ROOM:
            pictures = await latest_pictures(transcript, run.files, can_see=self._sees_pictures)
            has_picture = not isinstance(pictures, str)
            whole, marks_cache = self._with_earlier_turns(transcript), connection.takes_cache_marks
            messages, size = history.messages(whole, instructions, room, pictures, marks_cache=marks_cache)
            tokens = (fixed + size) // BYTES_PER_TOKEN + (PICTURE_TOKENS if has_picture else 0)
            most = await self._budgets.affordable_reply(
                tokens, connection.reply_tokens, partial(price_of, connection.choice)
            )
            try:
                async with _drafting(self._db, run) as on_text:
                    return await connection.ask(messages, tools, most, on_text=on_text, on_reply=pay_for)
            except ModelFailed as failure:
                if has_picture and may_be_for_a_picture(failure):
                    self._sees_pictures = False
                elif isinstance(failure, TooLong):
                    self._context = fixed + room // 2  # The model is smaller than we were told.
                else:
                    raise
            if paid:
                return None
        raise ModelFailed(
            f"The package's prompt does not fit the context of {connection.choice.name}. Use a larger model, "
            "or raise DESKHAND_MODEL_CONTEXT_TOKENS if this one can read more."
        )

    def _only_paid(self, paid: list[Usage]) -> list[Event]:
        """Replies that count against the budgets, and that no model is shown."""
        return [Decided(decider="model", model=self._connection.choice.name, usage=sum(paid, Usage()))] if paid else []

    def _after_a_cut(self, transcript: Transcript, decided: Decided) -> list[Event]:
        """The model gets more tries. The owner, in a conversation, reads what there is."""
        cut_before = list(takewhile(history.was_cut_off, reversed(transcript.all(Decided))))
        if len(cut_before) < RETRIES_AFTER_A_CUT and decided.calls:
            return [decided]
        if len(cut_before) < RETRIES_AFTER_A_CUT and not self._run.kind.is_attended:
            return [decided, Told(text=_BE_BRIEFER)]
        reason = Say.REPLY_CUT_OFF(model=self._connection.choice.name)
        ended = Ended(status=Status.FAILED, reason=reason)
        if self._run.kind.is_attended and decided.text and not decided.calls:
            return [decided, Reported(kind="output", text=decided.text), ended]
        return [*self._only_paid([decided.usage]), ended]

    def _with_earlier_turns(self, turn: Transcript) -> Transcript:
        """A conversation as one transcript. It has this turn's opening, since memory may have changed."""
        if not self._run.kind.earlier:
            return turn
        if not self._taken:
            self._conversation.extend([*turn.all(Told), *self._run.kind.earlier])
        self._conversation.extend(event for event in turn.events[self._taken :] if not isinstance(event, Told))
        self._taken = len(turn.events)
        return self._conversation


def _offered(tools: Sequence[Definition], instructions: str) -> Sequence[Definition]:
    """If MCP servers bring too many, those that the task names are kept first."""
    if len(tools) <= MAX_OFFERED_TOOLS:
        return tools

    def can_be_spared(tool: Definition) -> bool:
        return tool.name.startswith("mcp__") and tool.name.split("__", 2)[-1] not in instructions

    return sorted(tools, key=can_be_spared)[:MAX_OFFERED_TOOLS]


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


@asynccontextmanager
async def _drafting(db: Database, run: RunContext) -> AsyncIterator[Callable[[str], None] | None]:
    """What to give the text so far to. None if nobody has asked to see it.

    The draft is kept in the database, where every replica and every client can see it.
    """
    if not run.kind.streams:
        yield None
        return
    latest, has_grown = "", asyncio.Event()
    # A draft that lands after the whole reply changes nothing.
    unanswered = update(RunRow).where(col(RunRow.id) == run.id, col(RunRow.event_count) == run.transcript.length)

    def show(text: str) -> None:
        nonlocal latest
        latest = text
        has_grown.set()

    async def save() -> None:
        while await has_grown.wait():
            has_grown.clear()
            await db.write(lambda session: session.exec(unanswered.values(draft=well_formed(latest))))
            await asyncio.sleep(DRAFT_PAUSE_SECONDS)

    saving = asyncio.create_task(save())
    try:
        yield show
    finally:
        saving.cancel()
