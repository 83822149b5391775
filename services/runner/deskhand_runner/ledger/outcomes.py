"""What a write's state is, going by the browser's journal and by reading the system back. No I/O."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import JsonValue

from deskhand_contracts.browser import reports_failure
from deskhand_contracts.writes import JournalEntry, Write
from deskhand_dhp.fields import as_written
from deskhand_dhp.policy import Action, Verify
from deskhand_runner.ledger.items import item_of


class Unreadable(NamedTuple):
    why: str


Reading = Literal["confirms", "contradicts"] | Unreadable

# With these a site turns a request away unread, so that sending it again later is safe.
_TURNED_AWAY = (401, 403, 408, 419, 429)


def write_of(entry: JournalEntry, run_id: str, call_id: str, now: datetime) -> Write:
    """A request that is not part of an action."""
    write = Write(id=entry.id.replace("req_", "w_"), run_id=run_id, call_id=call_id, at=now, state="unknown")
    return after(write, [entry])


def after(write: Write, requests: list[JournalEntry]) -> Write:
    """The write as the journal leaves it, before any reading back."""
    write = write.but(requests=requests, allowed=False, blocks=False)
    left = [request for request in requests if request.may_have_left]
    if not requests:
        return write.but(state="refused", detail="Nothing was sent.")
    if not left:
        first = requests[0]
        return write.but(state="failed" if first.fate == "not_sent" else first.fate, detail=first.reason or "")
    if doubtful := next((request for request in left if request.is_in_doubt), None):
        detail = f"The site answered HTTP {doubtful.status}." if doubtful.status else _no_answer(doubtful)
        return write.but(state="unknown", detail=detail, blocks=not write.is_background)
    write.blocks = write.item is not None and not all(request.status in _TURNED_AWAY for request in left)
    if rejected := next((request for request in left if (request.status or 0) >= 400), None):
        return write.but(state="failed", detail=f"The site answered HTTP {rejected.status}.")
    if len(left) < len(requests):
        return write.but(state="failed", detail=f"Only {len(left)} of its requests left. Is its `writes` too low?")
    return write.but(state="sent", detail=f"The site answered HTTP {left[-1].status}.")


def _no_answer(request: JournalEntry) -> str:
    return f"No answer came. The cause: {request.reason}." if request.reason else "No answer came."


def is_worth_reading_back(write: Write) -> bool:
    """Not after a 4xx: whatever the system shows then is not this write's doing."""
    left = [request for request in write.requests if request.may_have_left]
    return bool(left) and write.state != "verified" and not any(400 <= (r.status or 0) < 500 for r in left)


def verify_for(action: Action, params: Mapping[str, JsonValue]) -> Verify | None:
    """The first whose `when` fits."""
    for verify in action.verify:
        if all(as_written(params.get(name)) == as_written(value) for name, value in verify.when.items()):
            return verify
    return None


def read_back(verify: Verify, result: JsonValue, key: list[str]) -> Reading:
    entries = _at(result, verify.list)
    if reports_failure(result):
        return Unreadable("its script says that it failed")
    if not isinstance(entries, list):
        return Unreadable(f"its result has no list '{verify.list}'" if verify.list else "its result is no list")
    keys = [[_at(entry, field) for field in verify.fields] for entry in entries]
    # A list whose entries lack the field would make every item look absent.
    if any(not isinstance(part, str | int | float) for parts in keys for part in parts):
        return Unreadable(f"an entry has no '{verify.field}'" if verify.field else "its entries need a 'field'")
    is_present = item_of(key) in (item_of(list(map(str, parts))) for parts in keys)
    return "confirms" if is_present == (verify.expect == "present") else "contradicts"


def after_reading(write: Write, verify: Verify, reading: Reading) -> Write:
    if isinstance(reading, Unreadable):
        return write.but(state="unknown", detail=f"{write.detail} Verifying failed: {reading.why}.", blocks=True)
    # With no clear answer, absence proves nothing: the site may still be at work, or the list may be cut short.
    if reading == "confirms" and (verify.expect == "present" or write.state == "sent"):
        return write.but(state="verified", detail="Read back from the system.", blocks=write.item is not None)
    state = "unknown" if write.state == "unknown" else "failed"
    return write.but(state=state, detail=f"{write.detail} Reading back does not prove it.", blocks=True)


def holds_work(writes: list[Write]) -> bool:
    return any(not write.is_background and write.state in ("held", "refused") for write in writes)


def unresolved(writes: list[Write]) -> list[Write]:
    """Those that failed or are unknown, and that no later try made good. And those allowed, but never sent."""
    latest = {w.subject: w for w in writes if not w.is_background and w.state not in ("held", "refused")}
    return [w for w in latest.values() if w.state in ("failed", "unknown")] + [w for w in writes if w.allowed]


def _at(value: JsonValue, path: str | None) -> JsonValue:
    for name in path.split(".") if path else []:
        value = value.get(name) if isinstance(value, dict) else None
    return value
