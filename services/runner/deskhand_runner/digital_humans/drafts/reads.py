"""Which of the requests that were seen only read, and a rule for each. No I/O."""

import re

from deskhand_contracts.links import OPERATION, has_an_order, words_in
from deskhand_contracts.requests import WEBSOCKET
from deskhand_contracts.writes import JournalEntry
from deskhand_dhp.policy import Read
from deskhand_runner.digital_humans.drafts.examples import Example, Place
from deskhand_runner.digital_humans.drafts.request_actions import escaped, nested

_LOOKS = re.compile(
    r"(search|find|filter|view|show|details?|open|preview|next|previous|refresh|(load )?more)\b.*"
    r"|.*(查询|搜索|查看|详情|一页|刷新).*",
    re.IGNORECASE,
)
_READING = {"search", "query", "list", "get", "detail", "details", "find", "fetch", "load", "lookup", "count", "page"}
_WRITING = {"add", "create", "new", "edit", "authorize", "sign", "upload", "import"}


def read_for(entry: JournalEntry) -> Read | None:
    """None unless something shows that it only reads. What a model's code has sent shows nothing."""
    if entry.as_read is None or entry.may_be_forged:
        return None
    if entry.is_query or (entry.method == WEBSOCKET and entry.cause == "load"):
        return entry.as_read
    example, words = Example(entry), entry.operation
    if entry.background and (preview := example.values.get(Place("body", "preview"))):
        return _without_ids(example, {Place("body", "preview"): preview[0]}).model_copy(update={"only": "background"})
    if has_an_order(words) or _WRITING.intersection(words) or (entry.cause == "load" and entry.method != "POST"):
        return None
    label = example.step.label
    is_a_look = (
        bool(label) and (_LOOKS.fullmatch(label) or label in example.step.title) and not has_an_order(words_in(label))
    )
    if _is_named_a_read(example) and (entry.cause != "click" or is_a_look):
        return _without_ids(example, example.operations)
    return entry.as_read if entry.cause == "load" else None


def _is_named_a_read(example: Example) -> bool:
    """By its verb alone, since /list/add has "list" in it too."""
    named = [value for at, value in example.operations.items() if OPERATION.fullmatch(at.name)]
    last = [it for it in example.segments[3:] if it and not re.search(r"\d", it)][-1:]
    words = words_in(re.sub(r"\.\w+$", "", "".join((named or last)[:1])))
    return bool(_READING.intersection(words[:1] + words[-1:])) and not _WRITING.intersection(words)


def _without_ids(example: Example, fixed: dict[Place, str]) -> Read:
    """It holds for the next item and the next search too."""
    path = [
        "*" if n > 2 and re.search(r"\d", it) and Place("path", str(n)) in example.candidates else it
        for n, it in enumerate(example.segments)
    ]
    own = [at for at in example.values if at.part == "query"]
    query = "&".join(f"{escaped(at.name)}={escaped(fixed[at]) if at in fixed else '*'}" for at in own)
    body = nested({at.name: value for at, value in fixed.items() if at.part == "body"})
    return Read(method=example.entry.method, url="/".join(path) + (f"?{query}" if query else ""), body=body)
