"""Moves fields from where earlier versions of the format had them."""

from typing import Any

from deskhand_dhp.findings import FieldPath
from deskhand_dhp.yaml12 import Document

_SPEC_MOVES: list[tuple[FieldPath, FieldPath]] = [
    (("inputs",), ("config_schema",)),
    (("requires", "mcp"), ("requires", "mcps")),
    (("requires", "skill"), ("requires", "skills")),
    (("required_mcps",), ("requires", "mcps")),
    (("required_skills",), ("requires", "skills")),
]
_SUBSCRIPTION_MOVES: list[tuple[FieldPath, FieldPath]] = [
    (("input",), ("config_key",)),
    (("type",), ("source", "type")),
    (("config",), ("source", "config")),
]


def modernise(document: Document) -> None:
    moved = dict(_moves(document.value, (), _SPEC_MOVES))
    subscriptions = document.value.get("subscriptions")
    for index, subscription in enumerate(subscriptions if isinstance(subscriptions, list) else []):
        moved.update(_moves(subscription, ("subscriptions", index), _SUBSCRIPTION_MOVES))
    # Errors must still point at the line that the author wrote.
    for path, line in list(document.lines.items()):
        for length in (1, 2, 3):
            if path[:length] in moved:
                document.lines[(*moved[path[:length]], *path[length:])] = line


def _moves(
    mapping: Any, base: FieldPath, moves: list[tuple[FieldPath, FieldPath]]
) -> list[tuple[FieldPath, FieldPath]]:
    return [((*base, *old), (*base, *new)) for old, new in moves if _move(mapping, old, new)]


def _move(mapping: Any, old: FieldPath, new: FieldPath) -> bool:
    """Where both spellings are present the new one wins, and the old one is warned about as unknown."""
    if not isinstance(mapping, dict):
        return False
    source = mapping.get(old[0]) if len(old) == 2 else mapping
    if not isinstance(source, dict) or old[-1] not in source:
        return False
    target = mapping.setdefault(new[0], {}) if len(new) == 2 else mapping
    if not isinstance(target, dict) or new[-1] in target:
        return False
    target[new[-1]] = source.pop(old[-1])
    return True
