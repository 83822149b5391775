"""A routine: a script that decides, in QuickJS, with no I/O of its own.

Nothing of its state is stored. After a wait or a crash it runs again from the start, and is fed
the recorded results until it has caught up.
"""

import asyncio
import zlib
from collections.abc import Sequence
from typing import Any

from deskhand_contracts.events import CurrentItem, Decided, Ended, Event, HandedOver, Reported
from deskhand_contracts.runs import Status
from deskhand_runner.agent.deciders.sandbox import THINKING_SECONDS, CrowdedOut, RoutineFailed, Sandbox
from deskhand_runner.platform.tools import Definition, canonical_name, checked_arguments
from deskhand_runner.runs.context import RunContext
from deskhand_runner.runs.transcript import Transcript
from deskhand_sentences.catalogue import Say

MAX_CALLS_AT_ONCE = 1_000


class RoutineDecider:
    def __init__(self, run: RunContext, script: str) -> None:
        self._run = run
        self._script = script
        self._process_seconds = 2 * THINKING_SECONDS
        self._sandbox: Sandbox | None = None
        self._asked: list[Any] = []
        self._fed = 0
        self._news: dict[str, Any] = {}

    async def decide(self, transcript: Transcript, tools: Sequence[Definition]) -> list[Event]:
        try:
            await asyncio.to_thread(self._think, transcript)
        except RoutineFailed as failure:
            self._news = {"failed": str(failure)}
        news, wanted = self._news, self._asked[len(transcript.calls) :]
        if "failed" in news:
            why = transcript.with_its_code(news["failed"][:1000])
            return [Ended(status=Status.FAILED, reason=Say.ROUTINE_FAILED(why=why))]
        if wanted:
            calls = transcript.number([(tool, checked_arguments(args)) for tool, args, _ in wanted], tools)
            for call, (*_, item) in zip(calls, wanted, strict=True):
                call.item = item and CurrentItem.model_validate(item)
            return [Decided(decider="routine", text=news["logged"].strip(), calls=calls)]
        if "handOver" in news:
            return [HandedOver(note=news["handOver"])]
        if "returned" in news:
            text = news["returned"] or "The routine ended without a report."
            return [Reported(kind="run_complete", text=text), Ended(status=Status.SUCCEEDED)]
        return [Ended(status=Status.FAILED, reason=Say.ROUTINE_FAILED(why="it waits for something that never comes."))]

    def _think(self, transcript: Transcript) -> None:
        while True:
            try:
                return self._catch_up(transcript)
            except CrowdedOut:
                # It is replayed, as after a crash, with more room for what others compute meanwhile.
                self._process_seconds *= 4
                self._sandbox, self._asked, self._fed = None, [], 0

    def _catch_up(self, transcript: Transcript) -> None:
        run = self._run
        if self._sandbox is None:
            self._sandbox = Sandbox(self._process_seconds)
            told = run.trigger.model_dump(mode="json", exclude_none=True)
            given = {
                "config": run.setup.config,
                "memory": run.setup.memory.fields,
                "trigger": told | ({"body": told["payload"]} if "payload" in told else {}),
                "mode": run.setup.mode,
                "language": run.setup.language,
                "now": run.setup.now.isoformat(),
            }
            start = {"source": run.package.script(self._script), "seed": zlib.crc32(run.id.encode()), "run": given}
            self._hear(self._sandbox.tell("start", start))
        for call, result in zip(transcript.calls[self._fed :], transcript.results[self._fed :], strict=True):
            if self._fed >= len(self._asked) or canonical_name(self._asked[self._fed][0]) != canonical_name(call.tool):
                raise RoutineFailed("run again, it did not make the calls that it made before.")
            self._hear(self._sandbox.tell("settle", {"ok": result.ok, "value": result.value}))
            self._fed += 1

    def _hear(self, news: dict[str, Any]) -> None:
        if len(news["calls"]) > MAX_CALLS_AT_ONCE:
            raise RoutineFailed(f"it made more than {MAX_CALLS_AT_ONCE:,} calls without waiting for one.")
        self._asked += news["calls"]
        self._news = news
