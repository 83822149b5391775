from hypothesis import given
from hypothesis import strategies as st
from pydantic_ai.messages import ModelResponse, ToolCallPart, ToolReturnPart

from deskhand_contracts.events import Received, Returned, Told
from deskhand_runner.agent.deciders import history
from deskhand_runner.platform.models.truncation import Turn, cut, fit
from deskhand_runner.runs.transcript import Transcript

SIZES = st.lists(st.lists(st.integers(0, 60_000), max_size=4), max_size=25)


def test_no_call_is_parted_from_its_result_wherever_the_history_is_shortened():
    transcript = Transcript([Told(text="Begin.")])
    for turn in range(12):
        parts = [ToolCallPart("Read", {}, f"{turn}-{n}") for n in range(turn % 3 + 1)]
        transcript.extend([decided := history.decided(transcript, ModelResponse(parts))])
        transcript.extend(
            Returned(call_id=c.id, value=p.tool_call_id * 300) for c, p in zip(decided.calls, parts, strict=True)
        )

    lengths = set()
    for room in range(500, 60_000, 125):
        (opening, *rest), _ = history.messages(transcript, "Help.", room)
        lengths.add(len(rest) // 2)
        assert opening.parts[0].content.startswith("Begin.")
        assert ("left out" in opening.parts[-1].content) == (len(rest) < 24)
        for response, request in zip(rest[::2], rest[1::2], strict=True):
            results = [part for part in request.parts if isinstance(part, ToolReturnPart)]
            assert [part.tool_call_id for part in response.parts] == [part.tool_call_id for part in results]
            assert all(result.content.startswith(result.tool_call_id) for result in results)
    assert lengths >= {*range(10), 12}


def test_the_mail_of_a_long_turn_stays_in_sight():
    transcript = Transcript([Told(text="Begin.")])
    for mail in ("Task one.", "Task two."):
        transcript.extend([Received(mail=[mail])])
        for _ in range(10):
            transcript.extend([decided := history.decided(transcript, ModelResponse([ToolCallPart("Read", {})]))])
            transcript.extend([Returned(call_id=decided.calls[0].id, value="x" * 300)])
    for room in range(1_000, 30_000, 250):
        assert str(history.messages(transcript, "Help.", room)[0]).count("Task two.") == 1


@given(SIZES, st.integers(1_000, 200_000))
def test_what_is_kept_fits_and_is_the_newest(sizes, room):
    turns = [Turn(f"reply {n}", tuple("审" * (size // 3) for size in turn)) for n, turn in enumerate(sizes)]
    kept = fit(turns, room)
    assert sum(turn.size for turn in kept) <= room
    assert [turn.reply for turn in kept] == [turn.reply for turn in turns[len(turns) - len(kept) :]]


@given(st.text(min_size=1), st.integers(1, 200), st.integers(100, 400))
def test_a_cut_keeps_to_its_limit_and_is_marked(text, times, limit):
    short = cut(text * times, limit)
    assert len(short.encode()) <= limit
    assert short == text * times or "cut here" in short
