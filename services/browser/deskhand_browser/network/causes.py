"""Tells work from background traffic: whether a script, a click or a key caused a request. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, Self

SCRIPT_NAME = "deskhand-script"
"""Scripts run under this name, so that it shows in the stack of whatever they set going."""

Activity = Literal["script", "touch", None]


@dataclass(frozen=True)
class Stack:
    """What DevTools says of the JavaScript behind a request, across timers and promises."""

    by_script: bool
    timers: frozenset[str]

    @classmethod
    def of(cls, initiator: dict[str, Any]) -> Self | None:
        links = list(_links(initiator.get("stack")))
        frames = [frame for link in links for frame in link["callFrames"]]
        if not frames:
            return None
        timers = frozenset(link.get("description", "") for link in links) & {"setTimeout", "setInterval"}
        return cls(any(frame["url"] == SCRIPT_NAME for frame in frames), timers)


def is_background(stack: Stack | None, activity: Activity, *, is_routine_traffic: bool) -> bool:
    """`is_routine_traffic`: the page has called this endpoint by itself before."""
    if stack and stack.by_script:
        return False
    if activity is None:
        return True
    if stack is None:  # A form, or a worker: there is only the timing to go by.
        return False
    return activity == "script" or "setInterval" in stack.timers or (is_routine_traffic and bool(stack.timers))


def _links(stack: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    while stack:
        yield stack
        stack = stack.get("parent")
