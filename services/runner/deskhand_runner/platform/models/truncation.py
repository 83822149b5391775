"""Shortens a history until it fits a model's context. Sizes are in bytes of UTF-8. No I/O.

It works on whole turns, so a call is never parted from its result.
"""

from dataclasses import dataclass, replace
from functools import cached_property

# Cautious: English runs to about four bytes a token, and Chinese and JSON to about three.
BYTES_PER_TOKEN = 3
MAX_RESULT = 30_000
OLD_RESULT = 400
# Turns are shortened this many at a time, so that most requests start as the last one did, and are cached.
STRIDE = 8

_PER_MESSAGE = 100
_SMALLEST_SHARE = 200


@dataclass(frozen=True)
class Turn:
    """One reply of the model, with all that it was told in return."""

    reply: str
    results: tuple[str, ...] = ()
    told: tuple[str, ...] = ()

    @cached_property
    def size(self) -> int:
        return sum(len(text.encode()) + _PER_MESSAGE for text in (self.reply, *self.results, *self.told))

    def with_results_cut_to(self, limit: int) -> "Turn":
        results = tuple(cut(result, limit) for result in self.results)
        return self if results == self.results else replace(self, results=results)


def cut(text: str, limit: int) -> str:
    """Keeps the start and the end, and says how much is missing between them."""
    data = text.encode()
    if len(data) <= limit:
        return text
    kept = max(limit - 60, 0)
    head = data[: kept * 3 // 4].decode(errors="ignore")
    tail = data[len(data) - kept // 4 :].decode(errors="ignore")
    return f"{head}\n[… truncated: {len(text) - len(head) - len(tail)} characters cut here …]\n{tail}"


def cut_all(texts: tuple[str, ...], limit: int) -> tuple[str, ...]:
    is_over = sum(len(text.encode()) for text in texts) > limit
    return tuple(cut(text, limit // len(texts)) for text in texts) if is_over else texts


def fit(turns: list[Turn], room: int) -> list[Turn]:
    """The newest turns that fit. Old results are shortened before any turn is left out."""
    if not turns:
        return []
    whole = [turn.with_results_cut_to(MAX_RESULT) for turn in turns]
    if (size := sum(turn.size for turn in whole)) <= room:
        return whole
    short = [turn.with_results_cut_to(OLD_RESULT) for turn in turns]
    last = len(turns) - 1
    shortened = dropped = 0
    while shortened < last and (size > room or (shortened % STRIDE and shortened < last - 2)):
        size -= whole[shortened].size - short[shortened].size
        shortened += 1
    while dropped < last and (size > room or (dropped % STRIDE and dropped < last - STRIDE)):
        size -= short[dropped].size
        dropped += 1
    if size <= room:
        return short[dropped:shortened] + whole[shortened:]
    newest = replace(turns[last], told=cut_all(turns[last].told, room // 2))
    overhead = replace(newest, results=("",) * len(newest.results)).size
    share = (room - overhead) // max(len(newest.results), 1)
    return [newest.with_results_cut_to(min(share, MAX_RESULT))] if share >= _SMALLEST_SHARE else []
