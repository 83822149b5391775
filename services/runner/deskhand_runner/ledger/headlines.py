"""What people call a write: what it does, and to which item. No I/O."""

import re
from collections.abc import Iterable, Iterator, Mapping

from pydantic import JsonValue

from deskhand_contracts.common import cut
from deskhand_contracts.request_fields import is_an_operation
from deskhand_contracts.requests import tokens_in
from deskhand_contracts.writes import JournalEntry
from deskhand_dhp.inspection.invisible import revealed
from deskhand_dhp.policy import Action

_SAYS_NOTHING = re.compile(
    r"go|apply|ok|(submit|save)( changes)?|update|confirm|send|提交|保存|确定|应用", re.IGNORECASE
)
_TITLES = ("title", "subject", "summary", "name", "标题")


def label_of(entry: JournalEntry) -> str:
    """The words of its button, unless the option that was chosen beside that says more."""
    if entry.step is None:
        return ""
    sent = dict(entry.as_request().values)
    chosen = [it for it in entry.step.changes if it.is_choice and is_an_operation(it.name, sent.get(it.name, ""))]
    if chosen and chosen[0].value[:1].isalpha() and (not entry.step.label or _SAYS_NOTHING.fullmatch(entry.step.label)):
        return sentence_case(chosen[0].value)
    return entry.step.label


def title_of(entry: JournalEntry, item: str | None = None) -> str | None:
    """A request that comes late may be about another item than the latest click was."""
    step = entry.step
    if step is None or (item and step.titles) or len(entry.items) > 1:
        return step.titles.get(item or "") if step else None
    is_the_clicks = step.id == entry.call_id or (item and tokens_in(item) <= {*step.shown})
    return ("; ".join([*step.titles.values()][:3]) or step.title or None) if is_the_clicks else None


def label_of_a_call(action: Action, params: Mapping[str, JsonValue]) -> str:
    """A script that is called "approve" may be told to reject."""
    orders = [it for name, it in params.items() if isinstance(it, str) and is_an_operation(name, it)]
    if not orders or orders[0].casefold() == action.label.casefold():
        return sentence_case(action.label)
    return sentence_case(orders[0]) + (f" ({action.name})" if action.name else "")


def title_among(results: Iterable[JsonValue], key: str) -> str | None:
    """That of the entry, in a script's result, that has this key."""
    for entry in (entry for result in results for entry in _objects_in(result)):
        if any(isinstance(value, str | int) and str(value) == key for value in entry.values()):
            for title in (entry.get(name) for name in _TITLES):
                if isinstance(title, str) and title.strip():
                    return cut(revealed(" ".join(title.split())), 120)
    return None


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def _objects_in(value: JsonValue) -> Iterator[dict[str, JsonValue]]:
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from _objects_in(inner)
