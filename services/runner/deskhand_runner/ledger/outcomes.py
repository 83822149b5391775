"""What a write's state is, going by the browser's journal and by reading the system back. No I/O."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from deskhand_contracts.writes import JournalEntry, Write
from deskhand_dhp.fields import as_written
from deskhand_dhp.policy import Action, Verify
from deskhand_runner.ledger.items import canonical

Reading = Literal["confirms", "contradicts", "unreadable"]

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
        detail = f"The site answered HTTP {doubtful.status}." if doubtful.status else "No answer came."
        return write.but(state="unknown", detail=detail, blocks=not write.is_background)
    write.blocks = write.item is not None and not all(request.status in _TURNED_AWAY for request in left)
    if rejected := next((request for request in left if (request.status or 0) >= 400), None):
        return write.but(state="failed", detail=f"The site answered HTTP {rejected.status}.")
    more = f" {len(requests) - len(left)} more of its requests did not leave." if len(left) < len(requests) else ""
    return write.but(state="sent", detail=f"The site answered HTTP {left[-1].status}.{more}")


def verify_for(action: Action, params: Mapping[str, JsonValue]) -> Verify | None:
    """The first whose `when` fits."""
    for verify in action.verify:
        if all(as_written(params.get(name)) == as_written(value) for name, value in verify.when.items()):
            return verify
    return None


def read_back(verify: Verify, result: JsonValue, key: str) -> Reading:
    entries = _at(result, verify.list)
    if not isinstance(entries, list) or (isinstance(result, dict) and result.get("success") is False):
        return "unreadable"
    keys = [_at(entry, verify.field) for entry in entries]
    # A list whose entries lack the field would make every item look absent.
    if any(not isinstance(found, str | int | float) for found in keys):
        return "unreadable"
    is_present = canonical(key) in map(canonical, keys)
    return "confirms" if is_present == (verify.expect == "present") else "contradicts"


def after_reading(write: Write, reading: Reading) -> Write:
    if reading == "confirms":
        return write.but(state="verified", detail="Read back from the system.", blocks=True)
    if reading == "unreadable":
        return write.but(state="unknown", detail=f"{write.detail} The system could not be read back.", blocks=True)
    # With no clear answer, the site may still be at work on it.
    state = "failed" if write.state == "sent" else "unknown"
    return write.but(state=state, detail=f"{write.detail} Reading back does not show it.", blocks=True)


def unresolved(writes: Iterable[Write]) -> list[Write]:
    """Those that failed or are unknown, and that no later try made good."""
    latest = {w.subject: w for w in writes if not w.is_background and w.state not in ("held", "refused")}
    return [write for write in latest.values() if write.state in ("failed", "unknown")]


def _at(value: JsonValue, path: str | None) -> JsonValue:
    for name in path.split(".") if path else []:
        value = value.get(name) if isinstance(value, dict) else None
    return value
