"""A request that just misses an action, by a field that the first examples did not have, widens it. No I/O."""

from deskhand_contracts.address_patterns import parameters_in
from deskhand_contracts.request_fields import fields_in, is_an_operation
from deskhand_contracts.request_patterns import Sent, action_of
from deskhand_contracts.writes import JournalEntry
from deskhand_dhp.policy import ITEM, Action, ActionRequest
from deskhand_runner.digital_humans.drafts.examples import Example, Place, field_name
from deskhand_runner.digital_humans.drafts.request_actions import escaped, name_of, nested


def widened(action: Action, entry: JournalEntry) -> tuple[Action, set[str]] | None:
    """With the names of the fields that it then leaves free. Only for a click on the action's own button."""
    example = Example(entry)
    if entry.may_be_forged or not example.step.label or name_of(example).casefold() != action.label.casefold():
        return None
    for part, pattern in enumerate(action.request):
        if freed := _freed(pattern, example):
            requests = [*action.request[:part], _without(pattern, freed), *action.request[part + 1 :]]
            wider = action.model_copy(update={"request": requests})
            if (match := action_of(Sent(entry.as_request()), [wider])) and not match.fault:
                return wider, freed
    return None


def _freed(pattern: ActionRequest, example: Example) -> set[str]:
    """None is freed if any of them says what is done."""
    sent = {field_name(at): each[0] for at, each in example.values.items() if at.part != "path"}
    fixed = {it.name: it.value for it in fields_in(dict(parameters_in(pattern.url))) + fields_in(pattern.body)}
    differing = {name for name, value in fixed.items() if ITEM not in value and sent.get(name) != value}
    new = sent.keys() - fixed.keys() - {*(sent if pattern.other_fields is None else pattern.other_fields)}
    values = [(name, it[name]) for name in differing | new for it in (fixed, sent) if name in it]
    gives_an_order = any(name == "query" or is_an_operation(name, value) for name, value in values)
    return set() if gives_an_order else differing | new


def _without(pattern: ActionRequest, freed: set[str]) -> ActionRequest:
    kept = [
        (name, value) for name, value in parameters_in(pattern.url) if field_name(Place("query", name)) not in freed
    ]
    query = "&".join([*(f"{escaped(name)}={escaped(value)}" for name, value in kept), "*"])
    return ActionRequest(
        method=pattern.method,
        url=f"{pattern.url.partition('?')[0]}?{query}",
        body=nested({it.name: it.value for it in fields_in(pattern.body) if it.name not in freed}),
        other_fields=None if pattern.other_fields is None else sorted({*pattern.other_fields, *freed}),
    )
