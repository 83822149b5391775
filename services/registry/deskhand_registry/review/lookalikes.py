"""The rule against passing for another publisher's package."""

import unicodedata
from collections.abc import Iterator

import regex

from deskhand_dhp.findings import FieldPath
from deskhand_registry.review.case import Case, Remark

_SHORTEST_COMPARED = 6
_SAME_SHAPE = str.maketrans("авекмнорстухіјѕԁɡαβεικνορτυχıi10|5", "abekmhopctyxljsdgabelkvoptuxlllols")
_TWO_ALPHABETS = regex.compile(r"\p{Latin}[\p{Cyrillic}\p{Greek}]|\p{Cyrillic}\p{Latin}")


def lookalikes(case: Case) -> Iterator[Remark]:
    spec = case.package.spec
    scope, _, id = case.package.slug.rpartition("/")
    others = [neighbour for neighbour in case.neighbours if neighbour.publisher != case.publisher]
    names: dict[FieldPath, str | None] = {("name",): spec.name, ("display_name",): spec.display_name}
    names |= {("i18n", locale, "name"): words.name for locale, words in list(spec.i18n.items())[:20]}
    for path, name in (names | {("author",): spec.author}).items():
        if name and _TWO_ALPHABETS.search(name):
            yield case.about(path, "fail", "mixes two alphabets in one word, as a forged name does")
    theirs = [(_Name(other.name), other) for other in others]
    for path, name in names.items():
        own = _Name(name or "")
        for their_name, other in theirs:
            yield from _compared(case, path, own, their_name, f"the name of {other.slug}, by {other.publisher}")
    own = _Name(id)
    for other in others:
        their_id = _Name(other.slug.rpartition("/")[2])
        yield from _compared(case, ("store", "slug"), own, their_id, f"{other.slug}, by {other.publisher}")
    claimed = {_Name(name).shape for name in (scope, spec.author or "")} - {_Name(case.publisher).shape, ""}
    for other in others:
        if claimed & {_Name(other.publisher).shape, _Name(other.slug.rpartition("/")[0]).shape}:
            yield case.about(("author",), "warn", f"it claims to come from {other.publisher}, who did not submit it")


class _Name:
    def __init__(self, text: str) -> None:
        self.letters = "".join(filter(str.isalnum, text.casefold()))
        plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
        self.shape = plain.translate(_SAME_SHAPE).replace("rn", "m").replace("vv", "w")


def _compared(case: Case, path: FieldPath, own: _Name, theirs: _Name, whose: str) -> Iterator[Remark]:
    if not own.shape:
        return
    if own.letters == theirs.letters:
        yield case.about(path, "warn", f"is the same as {whose}")
    elif own.shape == theirs.shape:
        yield case.about(path, "fail", f"is made to look like {whose}")
    elif len(theirs.shape) >= _SHORTEST_COMPARED and _is_one_slip_apart(own.shape, theirs.shape):
        yield case.about(path, "warn", f"is one letter away from {whose}")


def _is_one_slip_apart(one: str, other: str) -> bool:
    """A letter added, dropped or replaced, or two swapped."""
    if abs(len(one) - len(other)) > 1:
        return False
    alike = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[alike:], other[alike:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one[1::-1] + one[2:] == other
