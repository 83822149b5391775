"""A transcript as the messages of a model request, and a model's reply as an event."""

import json
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from pydantic_ai.messages import (
    BinaryContent,
    CachePoint,
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from deskhand_contracts.common import well_formed
from deskhand_contracts.events import Decided, Received, Returned, Told
from deskhand_runner.agent.deciders.prompt import result_text
from deskhand_runner.platform.models.clients import REPLY_TOKENS
from deskhand_runner.platform.models.truncation import BYTES_PER_TOKEN, STRIDE, Turn, cut_all, fit
from deskhand_runner.platform.tools import Definition, checked_arguments
from deskhand_runner.runs.transcript import Transcript

_SMALLEST_TURN = 500
_CUT_OFF_CALL = "Your reply was cut off at its limit on length, so this call was not made. Send a shorter one."
_CUT_OFF_TEXT = "[The reply was cut off here, at the model's limit on length.]"
_LATEST_MAIL = "[That was earlier in the run. The mail that you are now working on follows.]"

# The turns of each transcript's last request, which the next one need not build again.
_BUILT: WeakKeyDictionary[Transcript, dict[Turn, list[ModelMessage]]] = WeakKeyDictionary()


def messages(
    transcript: Transcript,
    instructions: str,
    room: int,
    pictures: str | Sequence[str | BinaryContent] = "",
    *,
    marks_cache: bool = False,
) -> tuple[list[ModelMessage], int]:
    """The messages, and their size in bytes without the instructions. `pictures` follows the last results.

    `marks_cache` is for a provider that caches a request only up to where it is marked.
    """
    # What cannot fit is not even looked at, or each request of a long run would take longer than the last.
    too_old = max(len(transcript.replies) - room // _SMALLEST_TURN - 1, 0) // STRIDE * STRIDE
    turns, turns_at_risk = _turns(transcript, too_old)
    opening, kept = _fitted(_opening(transcript), turns, room)
    if lost_mail := _latest_mail_before(transcript, len(transcript.replies) - len(kept)):
        opening, kept = _fitted((*_opening(transcript), _LATEST_MAIL, *lost_mail), turns, room)
    size = sum(len(text.encode()) for text in opening)
    if left_out := len(transcript.replies) - len(kept):
        opening += (f"[Your first {left_out} turns are left out here, to save room. Do not repeat their work.]",)
    known = _BUILT.get(transcript, {})
    built = _BUILT[transcript] = {turn: known.get(turn) or _as_messages(turn) for turn in kept}
    history: list[Any] = [ModelRequest(list(map(UserPromptPart, opening)))]
    history += [message for turn in kept for message in built[turn]]
    if marks_cache and 0 < turns_at_risk <= len(kept):
        before = -1 - 2 * turns_at_risk
        history[before] = ModelRequest([*history[before].parts, UserPromptPart([CachePoint()])])
    shown = [UserPromptPart(pictures)] if pictures and kept else []
    history[-1] = ModelRequest([*history[-1].parts, *shown], instructions=instructions)
    return history, size + sum(turn.size for turn in kept)


def size_of(response: ModelResponse) -> int:
    return sum(
        len(str(getattr(part, "args", None) or getattr(part, "content", "")).encode(errors="replace"))
        for part in response.parts
    )


def room_in(context_tokens: int) -> int:
    """The bytes that a request may have, if its reply is to fit too."""
    return (context_tokens - min(REPLY_TOKENS, context_tokens // 4)) * BYTES_PER_TOKEN


def decided(transcript: Transcript, response: ModelResponse, tools: Sequence[Definition] = ()) -> Decided:
    wanted = [
        (str(well_formed(call.tool_name))[:200], checked_arguments(_parsed(call.args))) for call in response.tool_calls
    ]
    text = "\n".join(str(well_formed(part.content)) for part in response.parts if isinstance(part, TextPart)).strip()
    if response.finish_reason == "length" and wanted:
        # Its arguments may be valid JSON, and yet lack their end.
        wanted[-1] = wanted[-1][0], _CUT_OFF_CALL
    elif response.finish_reason == "length" and text:
        text += f"\n\n{_CUT_OFF_TEXT}"
    return Decided(
        decider="model",
        text=text,
        calls=transcript.number(wanted, tools),
        verbatim=ModelMessagesTypeAdapter.dump_json([to_send_back(response)]).decode(),
    )


def to_send_back(response: ModelResponse) -> ModelResponse:
    parts = [copy(part) for part in response.parts]
    for part in parts:
        if isinstance(part, ToolCallPart):
            args = checked_arguments(_parsed(part.args))
            # Some servers fail on a history that holds the broken JSON that they themselves sent.
            part.tool_name, part.args = str(well_formed(part.tool_name)), {} if isinstance(args, str) else args
        elif isinstance(part, TextPart | ThinkingPart):
            part.content = str(well_formed(part.content))
    if not (response.tool_calls or (response.text or "").strip()):
        # Providers refuse a history with an empty turn. DeepSeek wants its reasoning back even so.
        parts = [part for part in parts if isinstance(part, ThinkingPart) and part.id == "reasoning_content"]
        parts.append(TextPart("(no reply)"))
    return replace(response, parts=parts)


def was_cut_off(turn: Decided) -> bool:
    return bool(turn.verbatim and json.loads(turn.verbatim)[0].get("finish_reason") == "length")


def _parsed(args: object) -> object:
    if not isinstance(args, str):
        return {} if args is None else args
    try:
        return json.loads(args.strip() or "{}")
    except (ValueError, RecursionError):
        return None


def _opening(transcript: Transcript) -> tuple[str, ...]:
    before = transcript.events[: transcript.replies[0]] if transcript.replies else transcript.events
    mail = [text for event in before if isinstance(event, Received) for text in event.mail]
    return (*(event.text for event in before if isinstance(event, Told)), *mail)


def _fitted(opening: tuple[str, ...], turns: list[Turn], room: int) -> tuple[tuple[str, ...], list[Turn]]:
    opening = cut_all(opening, room // 2 if turns else room)
    return opening, fit(turns, room - sum(len(text.encode()) for text in opening) - 200)


def _latest_mail_before(transcript: Transcript, reply: int) -> list[str]:
    """A member's latest mail, if it came between its first reply and this one."""
    places = [*transcript.replies, len(transcript.events)]
    return transcript.all(Received)[-1].mail if places[0] < transcript.latest_mail < places[reply] else []


def _turns(transcript: Transcript, left_out: int) -> tuple[list[Turn], int]:
    """The turns, and how many at their end will change once the page that they show is out of date."""
    turns: list[tuple[str, list[Returned], list[str]]] = []
    for event in transcript.events[transcript.replies[left_out] :] if transcript.replies else []:
        # Not a match statement, which is slow for pydantic's classes, and this runs for every request.
        if event.type == "decided" and event.verbatim:
            turns.append((event.verbatim, [], []))
        elif event.type == "returned":
            turns[-1][1].append(event)
        elif event.type == "told":
            turns[-1][2].append(event.text)
        elif event.type == "received":
            turns[-1][2].extend(event.mail)
    built: list[Turn] = []
    shown_anew: set[str] = set()
    latest_tab, at_risk = None, 0
    for reply, results, told in reversed(turns):
        texts = []
        for result in reversed(results):
            # The last turn's pages have not been seen yet.
            is_out_of_date = bool(built and result.view and result.view.tab in shown_anew)
            texts.append(result_text(result, is_out_of_date=is_out_of_date))
            if result.view and not is_out_of_date:
                shown_anew |= {result.view.tab} if result.view.is_whole else set()
                latest_tab = latest_tab or result.view.tab
                at_risk = len(built) + 1 if result.view.tab == latest_tab else at_risk
        built.append(Turn(reply, tuple(reversed(texts)), tuple(told)))
    return built[::-1], at_risk


def _as_messages(turn: Turn) -> list[ModelMessage]:
    [response] = ModelMessagesTypeAdapter.validate_json(turn.reply)
    calls = [part for part in response.parts if isinstance(part, ToolCallPart)]
    results = [
        ToolReturnPart(call.tool_name, result, call.tool_call_id)
        for call, result in zip(calls, turn.results, strict=True)
    ]
    return [response, ModelRequest([*results, *map(UserPromptPart, turn.told)])]
