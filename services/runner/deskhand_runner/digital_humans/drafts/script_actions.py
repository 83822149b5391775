"""Makes an action of each bundled script that has written. No I/O."""

from collections import Counter
from urllib.parse import unquote_plus

from deskhand_contracts.drafts import ItemChoice, Offer
from deskhand_contracts.request_fields import is_an_operation, names_an_id
from deskhand_contracts.writes import Write
from deskhand_dhp.policy import Action
from deskhand_runner.digital_humans.drafts.examples import is_a_measure


def draft_script(script: str, writes: list[Write]) -> Offer:
    """Where the examples leave a choice, the key is all of the choices: that takes no two items for one."""
    calls = Counter((write.run_id, write.call_id) for write in writes)
    names = _could_be_the_key(writes)
    action = Action(script=script, key=names, writes=max(calls.values()))
    choices = [
        ItemChoice(field=name, values=_values(name, writes)[:5], action=action.model_copy(update={"key": [name]}))
        for name in names
    ]
    return Offer(action=action, choices=choices if len(choices) > 1 else [])


def _could_be_the_key(writes: list[Write]) -> list[str]:
    """Params that every call gave as one value, and that are no order and no comment."""
    names = [
        name
        for name in writes[0].params
        if all(type(write.params.get(name)) in (str, int) for write in writes) and not is_a_measure(name)
        if not any(is_an_operation(name, value) for value in _values(name, writes))
    ]
    ids = [it for it in names if names_an_id(it) or all(_is_like_an_id(value) for value in _values(it, writes))]
    carried = [name for name in names if any(_carries(write, name) for write in writes)]
    names = (
        [it for it in ids if it in carried] or ids or [it for it in carried if " " not in "".join(_values(it, writes))]
    )
    return [name for name in names if len(_values(name, writes)) > 1] or names


def _is_like_an_id(value: str) -> bool:
    return value.startswith("http") or (any(map(str.isdigit, value)) and " " not in value)


def _carries(write: Write, name: str) -> bool:
    return str(write.params[name]) in unquote_plus(str(write.requests[0]))


def _values(name: str, writes: list[Write]) -> list[str]:
    return [*dict.fromkeys(str(write.params[name]) for write in writes)]
