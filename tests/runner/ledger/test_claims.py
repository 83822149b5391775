"""The ledger's one `claim`, on its own: against a plain model of what it promises, and in a forced race."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from sqlmodel import Session, create_engine

from deskhand_contracts.events import Wrote
from deskhand_contracts.writes import JournalEntry, Mode, Reason, Write
from deskhand_runner.db.tables import ClaimRow, WriteRow
from deskhand_runner.ledger import claims, outcomes, transitions
from deskhand_runner.ledger import queries as store
from deskhand_runner.ledger.rules import Terms
from deskhand_runner.runs.service import Runs
from deskhand_service.database import Database
from deskhand_service.ids import new_id

NOW, CAP = datetime(2027, 1, 4, tzinfo=UTC), 2
ANSWERS = {"taken": ("answered", 200), "lost": ("no_reply", None), "turned away": ("answered", 401)}


def request_for(item, fate="held", status=None):
    facts = {"method": "POST", "url": f"https://oa.invalid/{item}", "fingerprint": item, "fate": fate, "status": status}
    return JournalEntry(id=new_id("req"), call_id="c", as_read=None, background=False, **facts)


def wanted(item, run_id, *, is_action):
    facts = {"action": True, "script": "approve.js", "item": item} if is_action else {"requests": [request_for(item)]}
    return Write(id=new_id("w"), run_id=run_id, call_id=new_id("c"), at=NOW, state="held", **facts)


class Ledger(RuleBasedStateMachine):
    """`stopped` is what may have arrived or was declined. None of it may go again without a yes or a release."""

    def __init__(self):
        super().__init__()
        engine = create_engine("sqlite://")
        WriteRow.metadata.create_all(engine, [WriteRow.__table__, ClaimRow.__table__])
        self.session = Session(engine)
        self.run, self.mode, self.actions_sent = "run_0", Mode.ACT, 0
        self.stopped, self.declined = {}, {}

    @rule(mode=st.sampled_from(Mode))
    def start_a_run(self, mode):
        self.run, self.mode, self.actions_sent = new_id("run"), mode, 0

    @rule(
        item=st.sampled_from("abc"),
        is_action=st.booleans(),
        owner=st.sampled_from(["yes", "no", "not now"]),
        site=st.sampled_from([*ANSWERS, "crash"]),
    )
    def write(self, item, is_action, owner, site):
        item = item if is_action else item.upper()
        terms, has_yes = Terms(self.mode, cap=CAP if is_action else None), False
        [write] = claims.claim(self.session, "dh", [wanted(item, self.run, is_action=is_action)], terms)
        if write.reason in transitions.QUESTIONS and (has_yes := owner == "yes"):
            [write] = claims.claim(self.session, "dh", [transitions.allowed(write)], terms)
        elif write.reason in transitions.QUESTIONS:
            write = transitions.because(write, Reason.DECLINED if owner == "no" else Reason.NOT_NOW)
            self.declined |= {write.id: write} if owner == "no" else {}
        store.put(self.session, "dh", write)
        if write.reason == Reason.CLAIMED:
            self._check_it_may_go(write, has_yes)
            self._send(write, item, site)
        elif self.mode == Mode.ACT and self.actions_sent < CAP:
            assert self._earlier(write, self.stopped | self.declined), "Something new was blocked."

    @precondition(lambda self: any(it.blocks for it in (self.stopped | self.declined).values()))
    @rule(data=st.data())
    def release(self, data):
        write = data.draw(st.sampled_from([it for it in (self.stopped | self.declined).values() if it.blocks]))
        store.put(self.session, "dh", transitions.released(write))
        self.stopped.pop(write.id, None)
        self.declined.pop(write.id, None)

    @invariant()
    def the_cap_holds(self):
        assert self.actions_sent <= CAP

    def teardown(self):
        self.session.close()

    def _check_it_may_go(self, write, has_yes):
        earlier = self._earlier(write, self.stopped)
        assert self.mode == Mode.ACT or (self.mode == Mode.ASK and has_yes)
        assert not self._earlier(write, self.declined)
        assert not earlier or (has_yes and not write.action and all(it.state == "sent" for it in earlier))

    def _send(self, write, item, site):
        if site != "crash":
            store.put(self.session, "dh", write := outcomes.after(write, [request_for(item, *ANSWERS[site])]))
        self.actions_sent += write.action
        self.stopped |= {} if site == "turned away" else {write.id: write}

    def _earlier(self, write, writes):
        return [it for it in writes.values() if it.subject == write.subject and it.id != write.id]


TestLedger = Ledger.TestCase
TestLedger.settings = settings(max_examples=settings().max_examples // 4, stateful_step_count=25)


def test_a_write_that_has_ended_cannot_be_claimed_again():
    refused = transitions.because(wanted("a", "run", is_action=True), Reason.NOT_NOW)
    with pytest.raises(transitions.ImpossibleChange):
        transitions.because(refused, Reason.CLAIMED)


@pytest.mark.both_databases(quick="both")
@pytest.mark.parametrize("is_action", [True, False])
def test_of_two_runs_that_claim_at_once_only_one_may_send(server, install, approval_site, database_url, is_action):
    helper = install(approval_site.package("async () => 'Nothing.'"))
    runs, both_have_looked = [helper.run()["id"] for _ in range(2)], threading.Barrier(2)

    def claim(session, run_id):
        recorder = Runs(SimpleNamespace(clock=server.clock), None, None, {"solo": lambda _: None}).lock(session, run_id)
        [write] = claims.claim(session, helper.id, [wanted("a", run_id, is_action=is_action)], Terms(Mode.ACT))
        with suppress(threading.BrokenBarrierError):
            both_have_looked.wait(1)  # Without the lock, both get here before either has recorded.
        recorder.record("runtime", Wrote(write=write))
        return write.state

    def in_a_process_of_its_own(run_id):
        url = (
            database_url.replace("postgresql:", "postgresql+psycopg:")
            if database_url
            else f"sqlite:///{server.data}/runner.db"
        )
        with closing(Database(url)) as database:
            return asyncio.run(database.write(claim, run_id))

    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(in_a_process_of_its_own, runs)) == ["refused", "unknown"]
