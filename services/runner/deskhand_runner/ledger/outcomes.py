"""What a write's state is, going by the browser's journal and by reading the system back. No I/O."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import JsonValue

from deskhand_contracts.browser import PageReading, reports_failure
from deskhand_contracts.requests import tokens_in
from deskhand_contracts.writes import JournalEntry, Reason, Write
from deskhand_dhp.fields import as_written
from deskhand_dhp.policy import Action, Verify, origin_of
from deskhand_runner.ledger.headlines import label_of, title_of
from deskhand_runner.ledger.items import as_key, canonical_item, item_of
from deskhand_runner.ledger.report import code
from deskhand_runner.ledger.transitions import because
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.ids import new_id


class Unreadable(NamedTuple):
    why: str


Reading = Literal["confirms", "contradicts"] | Unreadable

# With these a site turns a request away unread, so that sending it again later is safe.
_TURNED_AWAY = (401, 403, 408, 419, 429)


def new_write(entry: JournalEntry, run_id: str, call_id: str, now: datetime) -> Write:
    """For a request that is not part of an action, before the ledger has judged it."""
    label = label_of(entry) or None
    title = title_of(entry) if label else None
    return Write(
        id=new_id("w"), run_id=run_id, call_id=call_id, at=now, state="held", requests=[entry], label=label, title=title
    )


def after(write: Write, requests: list[JournalEntry]) -> Write:
    """The write as the journal leaves it, before any reading back."""
    own = write.model_copy(update={"requests": requests}).own_requests
    if write.by_request and not (own and own[-1].id == write.own_requests[-1].id):
        return because(write, Reason.NOT_SENT, Say.CRASHED_FIRST())
    left = [request for request in own if request.may_have_left]
    if write.state == "held" and left:  # Background traffic, or a redirect, which no claim came before.
        write = because(write, Reason.CLAIMED)
    reason, fact = _reason_for(own, left)
    fact = joined(str(fact), Say.UNPROVABLE()) if write.unprovable and reason == Reason.ANSWERED else fact
    return because(write, reason, fact, requests=requests)


def _reason_for(requests: list[JournalEntry], left: list[JournalEntry]) -> tuple[Reason, object]:
    if not requests:
        return Reason.NOTHING_SENT, Say.NOTHING_SENT()
    if not left:
        reasons = {"not_sent": Reason.NOT_SENT, "refused": Reason.NOTHING_SENT}
        return reasons.get(requests[0].fate, Reason.KEPT_BACK), requests[0].reason or ""
    for request in left:
        if request.rejection == "unclear":
            return Reason.UNCLEAR_ANSWER, code(request.reason or "")
        if request.outcome_unknown:
            return Reason.NO_ANSWER, _what_came(request)
    for request in left:
        if not request.was_taken:
            is_harmless = all(it.status in _TURNED_AWAY or it.rejection == "sign_in" for it in left)
            return Reason.TURNED_AWAY if is_harmless else Reason.REJECTED, _what_came(request)
    if len(left) < len(requests):
        return Reason.PARTLY_SENT, len(left)
    return Reason.ANSWERED, _what_came(left[-1])


def _what_came(request: JournalEntry) -> str:
    if request.rejection == "sign_in":
        return Say.ANSWERED_SIGN_IN()
    if request.rejection:
        return Say.ANSWERED_ERROR(error=code(request.reason or ""))
    if request.fate == "no_reply":
        return Say.NO_ANSWER_BECAUSE(why=request.reason) if request.reason else Say.NO_ANSWER()
    return Say.ANSWERED_HTTP(status=request.status) if request.status else ""


def is_worth_reading_back(write: Write) -> bool:
    """Not after a refusal: whatever the system shows then is not this write's doing."""
    left = [request for request in write.own_requests if request.may_have_left]
    return bool(left) and write.state != "verified" and all(it.was_taken or it.outcome_unknown for it in left)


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
    is_present = item_of(key) in (
        item_of([as_key(part) for part in parts if isinstance(part, str | int | float)]) for parts in keys
    )
    spellings = (canonical_item(" | ".join(map(str, parts))) for parts in keys)
    if not is_present and verify.expect == "absent" and canonical_item(" | ".join(key)) in spellings:
        return Unreadable("the list has a key that is spelled only a little otherwise")
    return "confirms" if is_present == (verify.expect == "present") else "contradicts"


def read_from_page(verify: Verify, page: PageReading, url: str, key: list[str]) -> Reading:
    if why := fault_of(page, url, key[0]):
        return Unreadable(why)
    if not verify.reads_a_page:
        return read_back(verify, page.data, key)
    [is_present] = page.found
    if not page.is_the_right_page:
        return Unreadable(f"the page does not say {code(verify.page_says or '')}")
    if verify.expect == "absent" and not is_present and page.looks_broken:
        return Unreadable("the page looks like an error, or did not load whole")
    return "confirms" if is_present == (verify.expect == "present") else "contradicts"


def fault_of(page: PageReading, url: str, item: str) -> str | None:
    """Why it is not the page that was asked for. An item's page may move, but its address still names the item."""
    if page.is_sign_in:
        return "the site showed its sign-in page"
    if (page.status or 0) >= 300:
        return f"the site answered HTTP {page.status}"
    asked, shown = (unquote(re.sub(r"^\w+://[^/]+", "", it)) for it in (url, page.url))
    if tokens_in(item) <= tokens_in(asked) and tokens_in(item):
        has_moved = not tokens_in(item) <= tokens_in(shown)
    else:
        has_moved = urlsplit(url).path.rstrip("/") != urlsplit(page.url).path.rstrip("/")
    return "the site led to another page" if has_moved or origin_of(url) != origin_of(page.url) else None


def after_reading(write: Write, verify: Verify, reading: Reading) -> Write:
    if isinstance(reading, Unreadable):
        return because(write, Reason.UNREADABLE, joined(write.detail, Say.VERIFYING_FAILED(why=reading.why)))
    # With no clear answer, absence proves nothing: the site may still be at work, or the list may be cut short.
    if reading == "confirms" and (verify.expect == "present" or write.state == "sent"):
        return because(write, Reason.READ_BACK)
    reason = Reason.NO_ANSWER if write.state == "unknown" else Reason.NOT_PROVEN
    return because(write, reason, joined(write.detail, Say.NOT_PROVEN()))


def holds_work(writes: list[Write]) -> bool:
    return any(not write.is_background and write.state in ("held", "refused") for write in writes)


def unresolved(writes: list[Write]) -> list[Write]:
    """Those that failed or are unknown, and that no later try made good. And those allowed, but never sent."""
    latest = {w.subject: w for w in writes if not w.is_background and w.state not in ("held", "refused")}
    # A query changes nothing, and a command such as grep often ends with 1.
    harmless = [w for w in latest.values() if w.state == "failed" and not w.action and w.requests[0].is_query]
    bad = [w for w in latest.values() if w.state in ("failed", "unknown") and w not in harmless]
    return bad + [w for w in writes if w.allowed]


def _at(value: JsonValue, path: str | None) -> JsonValue:
    for name in path.split(".") if path else []:
        value = value.get(name) if isinstance(value, dict) else None
    return value
