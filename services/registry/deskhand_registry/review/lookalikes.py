"""The rule against passing for another publisher's package."""

import unicodedata
from collections.abc import Iterator

import regex

from deskhand_dhp.findings import FieldPath
from deskhand_registry.review.case import Case, Neighbour, Remark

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
    # What a reviewer has accepted once is not undone by a later package that resembles it.
    listed = next((it for it in case.neighbours if it.slug == case.package.slug and it.is_listed), None)
    theirs = [(_Name(name), other) for other in others for name in other.names]
    for path, name in names.items():
        if name and not (listed and name in listed.names):
            yield from _compared(case, path, _Name(name), theirs)
    if not listed:
        their_ids = [(_Name(other.slug.rpartition("/")[2]), other) for other in others]
        yield from _compared(case, ("store", "slug"), _Name(id), their_ids)
    claimed = {_Name(name).shape for name in (scope, spec.author or "")} - {_Name(case.publisher).shape, ""}
    for other in others:
        if claimed & {_Name(other.publisher).shape, _Name(other.slug.rpartition("/")[0]).shape}:
            yield case.about(("author",), "warn", f"it claims to come from {other.publisher}, who did not submit it")


class _Name:
    def __init__(self, text: str) -> None:
        self.letters = "".join(filter(str.isalnum, text.casefold()))
        plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
        self.shape = plain.translate(_SAME_SHAPE).replace("rn", "m").replace("vv", "w")
        self._has_inner_capital_i = bool(regex.search(r"[a-z]I", text))

    def is_another_word_than(self, other: "_Name") -> bool:
        """Mail and Mall are two words. MaiI is a forgery."""
        return not self._has_inner_capital_i and self.letters.replace("i", "l") == other.letters.replace("i", "l")


def _compared(case: Case, path: FieldPath, own: _Name, theirs: list[tuple[_Name, Neighbour]]) -> Iterator[Remark]:
    for name, other in theirs if own.shape else []:
        if own.letters == name.letters:
            yield case.about(path, "warn", f"is the same as that of {other}")
        elif own.shape == name.shape and not own.is_another_word_than(name):
            yield case.about(path, "fail", f"is made to look like that of {other}")
        elif len(name.shape) >= _SHORTEST_COMPARED and _is_one_slip_apart(own.shape, name.shape):
            yield case.about(path, "warn", f"is one letter away from that of {other}")


def _is_one_slip_apart(one: str, other: str) -> bool:
    """A letter added, dropped or replaced, or two swapped."""
    if abs(len(one) - len(other)) > 1:
        return False
    alike = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[alike:], other[alike:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one[1::-1] + one[2:] == other
