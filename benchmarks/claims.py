"""What matching a request and claiming its item add to a write, with an empty ledger and with a long one."""

from datetime import UTC, datetime
from itertools import count

from sqlmodel import Session

from benchmarks.rig import Figure, deskhand, in_turn
from deskhand_contracts.request_patterns import Sent, action_of
from deskhand_contracts.requests import WebRequest
from deskhand_contracts.writes import JournalEntry, Mode, Reason, Write
from deskhand_dhp.policy import Action
from deskhand_runner.ledger import claims, queries, transitions
from deskhand_runner.ledger.rules import Terms
from deskhand_service.database import connect
from deskhand_service.ids import new_id

ITEMS = 100_000
ITEMS_A_RUN = 10
URL = "https://desk.example.com/claims/{item}/decide"
ACTION = Action(name="Approve", request={"url": URL, "body": {"decision": "approve"}})


def measure(folder, scale):
    items, numbers, ids = round(ITEMS * scale), count(10**9), {}
    for name in ("empty", "long"):
        with deskhand(folder / name) as owner:
            ids[name] = owner.install().id
    engines = {name: connect(f"sqlite:///{folder / name / 'runner.db'}") for name in ids}

    def claim(name, number):
        with Session(engines[name]) as session, session.begin():
            [write] = claims.claim(session, ids[name], [_write(number)], Terms(Mode.ACT, cap=ITEMS_A_RUN))
            queries.put(session, ids[name], write)
        return write.reason

    with Session(engines["long"]) as session:
        _fill(session, ids["long"], items)
    short_ms, long_ms = in_turn(300, lambda: claim("empty", next(numbers)), lambda: claim("long", next(numbers)))
    assert [claim("long", it) for it in (items // 2, 10**10)] == ["done_already", "claimed"]
    yield Figure(
        f"A claim, with {items:,} items in the ledger",
        f"{long_ms:.1f} ms, or {long_ms / short_ms:.2f} times what it takes with none",
        "15 ms",
        long_ms < 15,
    )


def _write(number):
    request = WebRequest("POST", URL.replace("{item}", str(number)), b"decision=approve&csrf=abc")
    match = action_of(Sent(request), [ACTION])
    sent = {"method": "POST", "url": request.url, "fingerprint": request.fingerprint, "items": match.items}
    entry = JournalEntry(
        id=new_id("req"), call_id="c1", as_read=None, background=False, fate="no_reply", action="Approve", **sent
    )
    # Both ledgers take turns, so each has every other number.
    run = {"run_id": f"run_{number // (2 * ITEMS_A_RUN)}", "call_id": "c1", "at": datetime.now(UTC)}
    return Write(
        id=new_id("w"), state="held", item=match.items[0], requests=[entry], **run, **transitions.identity_of(ACTION)
    )


def _fill(session, id, items):
    for number in range(items):
        write = transitions.because(_write(number), Reason.CLAIMED)
        queries.put(session, id, transitions.because(write, Reason.READ_BACK))
    session.commit()
