"""From the steps that were taken for a few items, the calls that do the same for any. No I/O."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from deskhand_contracts.links import has_an_order, words_in
from deskhand_contracts.redaction import HIDDEN
from deskhand_contracts.requests import tokens_in
from deskhand_contracts.targets import ShownStep
from deskhand_dhp.policy import ITEM
from deskhand_runner.digital_humans.drafts.addresses import first_page_of, own_page_of
from deskhand_runner.digital_humans.lessons.visits import Visit, is_in_the_row
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Invalid

SHORTEST_OWN_WORDS = 4

_OPENS = re.compile(r"edit|view|open|details?|more|review|reply|查看|详情|编辑|处理|审批|更多", re.IGNORECASE)


class Code(str):
    """JavaScript, to be written as it is."""


class Step(NamedTuple):
    tool: str
    args: dict[str, object]


FIND_THE_ROW = Step("browser_items", {"...list": Code("...list"), "find": Code("item.id")})


@dataclass
class Procedure:
    """The steps of one choice."""

    steps: list[Step] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    """The texts that differ from item to item: the label of each, by its name in the routine."""
    first_in_the_row: dict[str, object] | None = None


def procedure_of(visits: list[Visit], known_texts: Mapping[str, str]) -> Procedure:
    """The visits are for one choice. `known_texts` are those that a routine had for the item, by their name."""
    shapes = Counter(map(_shape, visits))
    # A detour has more clicks. A field that kept its text from the item before has fewer fills.
    model = min(visits, key=lambda it: (-shapes[_shape(it)], _count(it, "click"), -_count(it, "fill")))
    alike = [visit for visit in visits if _shape(visit) == _shape(model)]
    procedure = Procedure()
    procedure.steps.append(Step("browser_navigate", {"url": Code("item.url")}) if model.page else FIND_THE_ROW)
    for same in zip(*map(_needed, alike), strict=True):
        procedure.steps.append(_general(procedure, [*zip(same, alike, strict=True)], known_texts))
    return procedure


def list_steps(visit: Visit) -> list[Step]:
    """They are the same in every run, so they end where the teacher began to search for the one item."""
    steps = takewhile(lambda it: not (it.do == "fill" and searches_for(str(it.value), visit)), visit.list_steps)
    return [
        Step("browser_fill", {"target": _target([(step, visit)]), "value": _without_a_password(step)})
        if step.do == "fill"
        else _general(Procedure(), [(step, visit)], {})
        for step in steps
    ]


def searches_for(text: str, visit: Visit) -> bool:
    """A status or a department may be in the row too, and is a filter. Its title and its id are the item's alone."""
    lines = [line.rpartition(":\t")[2] for line in visit.row.text.splitlines()] if visit.row else []
    titles, text = [max(lines, key=len, default=""), *visit.words[:1]], text.strip().casefold()
    return text.lstrip("#") == visit.item.casefold() or (len(text) > 1 and any(text in it.casefold() for it in titles))


def _needed(visit: Visit) -> list[ShownStep]:
    """Of several fills of a field in a row, the last is what it held."""
    steps, later = visit.steps, [*visit.steps[1:], None]
    return [
        step
        for step, after in zip(steps, later, strict=True)
        if not (after and step.do == after.do == "fill" and step.target == after.target)
    ]


def _shape(visit: Visit) -> tuple[object, ...]:
    def of(step: ShownStep) -> tuple[object, ...]:
        return step.do, step.target and step.target.role, step.value if isinstance(step.value, bool) else None

    return bool(visit.page), *map(of, _needed(visit))


def _count(visit: Visit, kind: str) -> int:
    return sum(step.do == kind for step in visit.steps)


def _general(procedure: Procedure, same: list[tuple[ShownStep, Visit]], known_texts: Mapping[str, str]) -> Step:
    step, visit = same[0]
    if step.do == "other":
        raise Invalid(Say.STEP_CANNOT_BE_LEARNED())
    if step.do == "open" and first_page_of(step.page) == first_page_of(visit.list_page or ""):
        return FIND_THE_ROW
    if step.do == "open":
        if not (address := own_page_of(step.page, visit.item)):
            raise Invalid(Say.STEP_CANNOT_BE_LEARNED())
        return Step("browser_navigate", {"url": address})
    if step.do == "press_key":
        return Step("browser_press_key", {"key": step.value})
    if step.do == "handle_dialog":
        text = {"promptText": _value(procedure, "Answer", same, known_texts)} if isinstance(step.value, str) else {}
        return Step("browser_handle_dialog", {"accept": bool(step.value)} | text)
    target = _target(same)
    if target.get("near") == Code("item") and procedure.first_in_the_row is None:
        procedure.first_in_the_row = {name: target[name] for name in ("role", "name") if name in target}
    if step.do == "fill":
        value = _value(procedure, str(target.get("name") or "Text"), same, known_texts)
        return Step("browser_fill", {"target": target, "value": value})
    twice = {"dblClick": True} if step.do == "double_click" else {}
    return Step("browser_hover" if step.do == "hover" else "browser_click", {"target": target, **twice})


def _target(same: list[tuple[ShownStep, Visit]]) -> dict[str, object]:
    step, visit = same[0]
    if step.target is None:
        raise Invalid(Say.STEP_CANNOT_BE_LEARNED())
    names = [_general_name(it, of) for it, of in same]
    name, role = names[0] if len({*names}) == 1 else _in_common(names), step.target.role
    if step.page != visit.page and is_in_the_row(step, visit.item):
        is_the_row = name == "*" and role in ("row", "item", "box")
        first = {"nth": step.nth_in_row} if name == "*" and role in ("link", "cell") else {}
        return {"near": Code("item")} if is_the_row else {"role": role, "name": name, "near": Code("item"), **first}
    near = step.target.near if len({it.target and it.target.near for it, _ in same}) == 1 else None
    is_the_items = any(str(near) in words for words in visit.words)
    if near and not is_the_items:
        return {"role": role, "name": name, "near": near}
    return {"role": role, "name": name, **({"nth": step.target.nth} if step.target.nth else {})}


def _general_name(step: ShownStep, visit: Visit) -> str:
    """With {item} for the item's id, and * for its other words and for a count."""
    name = (step.target and step.target.name) or ""
    is_a_command = has_an_order(words_in(name)[:1]) or _OPENS.fullmatch(name) or step is visit.steps[-1]
    is_a_title = any(words in name or name in words for words in visit.words if len(words) >= SHORTEST_OWN_WORDS)
    # What other rows have too, such as a link "Sign off", is no title.
    is_its_own = step.target and not (step.target.nth or step.target.near) and is_a_title and not is_a_command
    if step.target and step.target.role in ("row", "item", "box", "cell", "link") and is_its_own:
        return "*"
    for words in sorted(visit.words, key=len, reverse=True):
        # A single word of the row, such as its status, may be in a button's name by chance.
        before = "." if " " in words or not words.isascii() else r"[-:\"“'(] ?|\b(for|of) "
        if len(words) >= 2:
            name = re.sub(rf"({before}){re.escape(words)}(?!\w)", lambda found: f"{found[1]}*", name)
    return re.sub(r"(?<=[(（])\d+(?=[)）])", "*", _with_item(name, visit.item))


def _in_common(names: list[str]) -> str:
    def shared(all_words: list[list[str]]) -> list[str]:
        return [same[0] for same in takewhile(lambda same: len({*same}) == 1, zip(*all_words, strict=False))]

    words = [re.findall(r"[A-Za-z0-9]+|.", name) for name in names]
    first = shared(words)
    start, end = "".join(first), "".join(reversed(shared([it[len(first) :][::-1] for it in words])))
    return re.sub(r"\*+", "*", f"{start}*{end}")


def _value(
    procedure: Procedure, label: str, same: list[tuple[ShownStep, Visit]], known_texts: Mapping[str, str]
) -> object:
    step, visit = same[0]
    if not isinstance(step.value, str):
        return step.value
    _without_a_password(step)
    if name := next((name for name, text in known_texts.items() if text and text == step.value), None):
        return Code(f"texts.{name}")
    if len(same) > 1 and len({str(it.value) for it, _ in same}) == 1:
        return step.value
    # In one example, a short id may be there by chance, as in "within 3 days".
    with_item = {_with_item(str(it.value), of.item, marked=len(same) == 1 and len(of.item) < 3) for it, of in same}
    if len(with_item) == 1 and (len(same) > 1 or not _tells_of_the_item(min(with_item), step, visit)):
        return min(with_item)
    plain = "_".join(word for word in words_in(label) if word.isalpha())[:30]
    name = plain if plain and plain != "choice" else f"text{len(procedure.fields) + 1}"
    procedure.fields[name] = label
    return Code(f"texts.{name}")


def _without_a_password(step: ShownStep) -> object:
    if isinstance(step.value, str) and HIDDEN in step.value:
        raise Invalid(Say.TYPES_A_PASSWORD(field=step.target and step.target.name))
    return step.value


def _tells_of_the_item(text: str, step: ShownStep, visit: Visit) -> bool:
    """An amount or a date that was typed once is not the one for all items."""
    is_typed = step.target and step.target.role not in ("combobox", "select", "listbox")
    if is_typed and (text in visit.words or (re.search(r"\d", text) and not re.search(r"[^\W\d]{4}", text))):
        return True
    numbers = {word for words in visit.words for word in tokens_in(words) if re.search(r"\d\d", word)}
    quotes = (words for words in visit.words if len(words) >= SHORTEST_OWN_WORDS and words != text)
    return bool(numbers & tokens_in(text)) or any(words.casefold() in text.casefold() for words in quotes)


def _with_item(text: str, item: str, *, marked: bool = False) -> str:
    """`marked`: only where a # says that it is an id."""
    return re.sub(rf"(?<{'=#' if marked else '![A-Za-z0-9]'}){re.escape(item)}(?![A-Za-z0-9])", ITEM, text)
