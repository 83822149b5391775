"""Ends a run whose model goes round in circles."""

import re
from collections.abc import Sequence

from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Call, Ended, Event, Returned
from deskhand_contracts.runs import Status
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.runs.context import Halt
from deskhand_sentences.catalogue import Say

LONGEST_CYCLE = 4
ROUNDS_WITH_NO_CHANGE = 5
# Paging through a list repeats a call with good reason, so changing results get more rope.
ROUNDS_AT_ALL = 25


class Repetition(Guard):
    async def call(self, call: Call) -> list[Event]:
        transcript = self.run.transcript
        # A routine that repeats a call means to, and spends nothing.
        if transcript.decider == "routine":
            return await self.inner.call(call)
        done = len(transcript.results)
        # A member that does the same for each mail is not going round in circles.
        recent = slice(max(done - LONGEST_CYCLE * ROUNDS_AT_ALL, transcript.calls_before_turn), done)
        calls = [_signature(earlier) for earlier in transcript.calls[recent]]
        outcomes = list(zip(calls, map(_outcome, transcript.results[recent]), strict=True))
        rules: list[tuple[Sequence[object], int]] = [(outcomes, ROUNDS_WITH_NO_CHANGE)]
        if call.tool != "browser_scroll":  # A long list takes many scrolls, each of which shows other rows.
            rules.append((calls, ROUNDS_AT_ALL))
        for length in range(1, min(LONGEST_CYCLE, len(calls)) + 1):
            for history, rounds in rules:
                if calls[-length] == _signature(call) and _repeats(history, length, rounds):
                    tools = ", then ".join(tool for tool, _ in calls[-length:])
                    reason = Say.REPEATED_A_CALL(tools=tools, times=rounds)
                    raise Halt(Ended(status=Status.FAILED, reason=reason))
        return await self.inner.call(call)


def _signature(call: Call) -> tuple[str, str]:
    return call.tool, compact_json(sorted(call.args.items()))


def _outcome(result: Returned) -> object:
    """A page that is opened again has new uids, and is no news for that."""
    if result.view is None:
        return result.value
    return re.sub(r"\[e\d+\]", "", f"{result.value} {result.view.text}")


def _repeats(history: Sequence[object], length: int, rounds: int) -> bool:
    return list(history[-length * rounds :]) == list(history[-length:]) * rounds
