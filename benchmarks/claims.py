"""What matching a request and claiming its item add to a write, with an empty ledger and with a long one."""

from datetime import UTC, datetime
from itertools import count

from benchmarks.rig import Figure, deskhand, in_turn, runners_tables
from deskhand_contracts.request_patterns import Sent, action_of
from deskhand_contracts.requests import WebRequest
from deskhand_contracts.writes import JournalEntry, Mode, Reason, Write
from deskhand_dhp.policy import Action
from deskhand_runner.ledger import claims, queries, transitions
from deskhand_runner.ledger.rules import Terms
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
    with runners_tables(folder / "empty") as empty, runners_tables(folder / "long") as long:
        _fill(long, ids["long"], items)

        def claiming(session, id):
            def claim():
                [write] = claims.claim(session, id, [_write(next(numbers))], Terms(Mode.ACT, cap=ITEMS_A_RUN))
                assert write.reason == "claimed"
                queries.put(session, id, write)
                session.commit()

            return claim

        short_ms, long_ms = in_turn(300, claiming(empty, ids["empty"]), claiming(long, ids["long"]))
        assert claims.claim(long, ids["long"], [_write(items // 2)], Terms(Mode.ACT))[0].reason == "done_already"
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
