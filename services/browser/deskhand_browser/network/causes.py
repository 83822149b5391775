"""Tells work from background traffic, and a step's follow-ups from writes of their own. No I/O, and no clock."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self
from urllib.parse import unquote

from deskhand_contracts.links import OPERATION, has_an_order, words_in
from deskhand_contracts.requests import WebRequest, is_paging, tokens_in

SCRIPT_NAME = "deskhand-script"
"""Scripts run under this name, so that it shows in the stack of whatever they set going."""

Activity = Literal["script", "touch", None]

_HOUSEKEEPING = {
    *("heartbeat", "beat", "ping", "pong", "keepalive", "alive", "presence", "preview"),
    *("analytics", "beacon", "metrics", "rum", "telemetry"),
}
# People log hours and collect payments too.
_HOUSEKEEPING_OR_WORK = {"collect", "envelope", "log", "logs", "poll", "polling", "stats", "track"}
_NAMES_AN_ITEM = re.compile(r"(^|[_\W])(ids?|key|no|number|uid|slug)\W*$|[a-z](Ids?|ID|Key|No|Number)$")
_HAS_DIGIT = re.compile(r"\w*\d\w*")
_MOST_SHOWN_IDS = 20


@dataclass(frozen=True)
class Stack:
    """What DevTools says of the JavaScript behind a request, across timers and promises."""

    by_script: bool
    by_timer: bool
    is_async: bool

    @classmethod
    def of(cls, initiator: dict[str, Any]) -> Self | None:
        links = list(_links(initiator.get("stack")))
        frames = [frame for link in links for frame in link["callFrames"]]
        if not frames:
            return None
        by_timer = any(link.get("description") in ("setTimeout", "setInterval") for link in links)
        return cls(any(frame["url"] == SCRIPT_NAME for frame in frames), by_timer, len(links) > 1)


def is_background(
    request: WebRequest,
    stack: Stack | None,
    activity: Activity,
    shown: set[str],
    *,
    was_worked: bool,
    is_known: bool,
) -> bool:
    """`was_worked`: a click, key or script has been in this page. `is_known`: the page sends the like by itself.

    A page may queue a click's write for a timer of its own. So once it has been worked, what a timer sends is work,
    unless the request itself shows otherwise.
    """
    if stack and stack.by_script:
        return False
    if not was_worked:
        return True
    if activity and stack is None:  # A form, or a worker.
        return False
    if activity == "touch" and stack and not stack.by_timer:
        return is_known and stack.is_async
    return is_known or is_housekeeping(request, shown)


def is_a_keepalive(message: WebRequest, *, is_trusted: bool) -> bool:
    """Where a script may have made it up, it must be nothing but a ping."""
    said = [value.lower() for _, value in replace(message, url="").values]
    is_socket_io = "EIO=" in message.url and said in (["2"], ["3"])
    words = [value for value in said if value in ("ping", "pong", "heartbeat", "keepalive")]
    return is_socket_io or bool(
        words and (len(said) == 1 or (is_trusted and not has_an_order(words_in(" ".join(said)))))
    )


def shape_of(request: WebRequest) -> str:
    """Equal for two heartbeats, whatever they count. A list that was empty and is not has another shape."""
    values = sorted(
        {f"{name}={value if value == '0' else _HAS_DIGIT.sub('#', value)}" for name, value in request.values}
    )
    return f"{request.method} {_HAS_DIGIT.sub('#', request.url.partition('?')[0])} {values}"[:2_000]


def is_follow_up(request: WebRequest, leader: WebRequest, answer: str, shown: set[str]) -> bool:
    """Whether it can only be about the item of `leader`, which the same step sent and which got this answer.

    `shown` is the words that the page showed before the step, among which are the other items' ids.
    """
    if _HAS_DIGIT.sub("#", request.endpoint) == _HAS_DIGIT.sub("#", leader.endpoint):
        return False
    if (_HOUSEKEEPING | _HOUSEKEEPING_OR_WORK).intersection(leader.operation):
        return False  # The owner must be shown the act, and not the note that a page makes of it.
    known = {word for _, value in leader.values for word in tokens_in(value)}
    # What a list in the answer holds are other items.
    said = unquote(re.sub(r"\[.*\]", "", answer[:20_000], flags=re.DOTALL)).replace("\\/", "/")
    new = tokens_in(said) - shown
    for name, value in request.values:
        is_an_address_given = value.startswith(("/", "http")) and value in said
        if _could_be_an_id(name, value) and not is_an_address_given and not tokens_in(value) <= known | new:
            return False
    # An order that names no item may be for all of them.
    ids = [value for name, value in request.values if _could_be_an_id(name, value)]
    return bool(ids) or not has_an_order(request.operation)


def shown_ids(request: WebRequest, shown: set[str]) -> dict[str, str]:
    """Of the request's values, those that name something which the page showed."""
    found = {
        name: value
        for name, value in request.values
        if len(value) <= 100 and _could_be_an_id(name, value) and (words := tokens_in(value)) and words <= shown
    }
    # A small number may be a counter that the page happens to show.
    telling = {name: value for name, value in found.items() if len(value) > 2}
    return dict([*(telling or found).items()][:_MOST_SHOWN_IDS])


def _could_be_an_id(name: str, value: str) -> bool:
    if OPERATION.fullmatch(name) or (is_paging(name) and value.isdigit()) or re.fullmatch(r"v\d", value):
        return False
    return bool(_NAMES_AN_ITEM.search(name) or _HAS_DIGIT.search(value) or value.isupper())


def is_housekeeping(request: WebRequest, shown: set[str]) -> bool:
    """It is named like a heartbeat or a preview, or it says nothing at all."""
    path = [value for name, value in request.values if name.startswith("/")]
    fields = [(name, value) for name, value in request.values if not name.startswith("/")]
    named = [value for name, value in fields if OPERATION.fullmatch(name) or name in ("type", "event")]
    words = words_in(" ".join([*path[-2:], *named]))
    if any(name.lower() == "preview" and value.lower() not in ("", "0", "false", "no") for name, value in fields):
        return True
    if has_an_order(words):
        return False
    if _HOUSEKEEPING.intersection(words):
        return True
    if shown_ids(request, shown) or any(_could_be_an_id("", segment) for segment in path if len(segment) < 5):
        return False
    return bool(_HOUSEKEEPING_OR_WORK.intersection(words)) or (not fields and len(words) <= 1)


def _links(stack: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    while stack:
        yield stack
        stack = stack.get("parent")
