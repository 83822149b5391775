"""Declared actions: each item once, within the cap, and read back afterwards.

Each stage is recorded before the next begins, so a call that is made again, after a crash or a
question, finds how far it had come.
"""

from datetime import timedelta
from itertools import count

from sqlmodel import Session

from deskhand_contracts.browser import BrowserReply, Grant
from deskhand_contracts.commands import RunScript
from deskhand_contracts.events import Asked, Returned, Wrote
from deskhand_contracts.writes import Mode, Write
from deskhand_dhp.policy import Action, Verify
from deskhand_dhp.rules import installed_path
from deskhand_runner.guards.browser.doubts import DID_NOT_ARRIVE, ask_about, doubt_key
from deskhand_runner.guards.browser.errand import Browser, Errand, says_it_failed
from deskhand_runner.guards.browser.writes import NO, REHEARSED, YES
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger import store as ledger
from deskhand_runner.ledger.account import code, describe
from deskhand_runner.ledger.items import NoKey, canonical, item_of, key_values
from deskhand_runner.runs.job import Job
from deskhand_service.ids import new_id

READ_BACK_PAUSES = (0.5, 1.5, 3)


class Refused(Exception):
    pass


class Actions:
    def __init__(self, job: Job, inner: Browser, reader: Browser) -> None:
        self._job = job
        self._inner = inner
        self._reader = reader

    async def send(self, errand: Errand) -> BrowserReply:
        if not (errand.action and isinstance(errand.command, RunScript)):
            return await self._inner.send(errand)
        for attempt in count():
            call = ActionCall(self._job, errand.step(f"a{attempt}", page="action"), errand.action, errand.command)
            write, reply = await call.carry_out(self._inner, self._reader)
            answer = self._job.transcript.answers.get(doubt_key(write))
            if not (answer and answer.choice == DID_NOT_ARRIVE):
                break
        return _for_the_decider(write, reply)


class ActionCall:
    def __init__(self, job: Job, errand: Errand, action: Action, command: RunScript) -> None:
        self._job = job
        self._errand = errand
        self._action = action
        self._params = command.params

    async def carry_out(self, browser: Browser, reader: Browser) -> tuple[Write, BrowserReply]:
        transcript = self._job.transcript
        write = next((w for w in transcript.writes.values() if w.action and w.call_id == self._errand.id), None)
        write = write or await self._claim()
        earlier = transcript.action_results.get(write.id)
        reply = BrowserReply(ok=earlier.ok, value=earlier.value) if earlier else BrowserReply()
        if write.state in ("unknown", "held") and not write.requests:
            write, reply = await self._run(write, browser)
        was_asked = doubt_key(write) in transcript.answers
        verify = outcomes.verify_for(self._action, self._params)
        if verify and outcomes.is_worth_reading_back(write) and not was_asked:
            write = await self._save(outcomes.after_reading(write, verify, await self._read_back(verify, reader)))
        if write.state == "unknown":
            write = await ask_about(self._job, write)
        return write, reply

    async def _claim(self) -> Write:
        """Recorded as unknown before anything can leave, so that a crash never frees the item."""
        job = self._job
        write = Write(
            id=new_id("w"),
            run_id=job.run_id,
            call_id=self._errand.id,
            at=job.runner.clock.now(),
            state="held",
            script=installed_path(self._action.script),
            params=self._params,
            action=True,
        )
        try:
            write.item = item_of(self._keys())
            await self._check_is_new(write)
            self._check_cap(write)
            self._check_consent(write)
        except (Refused, NoKey) as refusal:
            return await self._save(write.but(state="refused", detail=f"Refused: {refusal}."))
        if self._errand.rules.mode == Mode.REHEARSE:
            return write
        try:
            return await self._save(write.but(state="unknown", detail="It was about to be sent.", blocks=True))
        except ledger.Claimed:
            return await self._claim()  # This time the ledger shows who has it.

    def _keys(self) -> list[str]:
        return key_values(self._action, self._params, self._job.transcript.last_url)

    async def _check_is_new(self, write: Write) -> None:
        if write.item is None:
            return
        job = self._job
        earlier = await job.runner.database.read(ledger.holder_of, job.digital_human.id, write.subject)
        rehearsed = (w for w in job.transcript.writes.values() if w.state == "held" and w.subject == write.subject)
        if earlier := earlier or next(rehearsed, None):
            raise Refused(
                f"this item was acted on already ({earlier.state}, {earlier.at:%Y-%m-%d %H:%M} UTC), "
                f"and only the owner can release it: deskhand ledger {job.digital_human.id} --release {earlier.id}"
            )

    def _check_cap(self, write: Write) -> None:
        limit = self._action.max_per_run
        cap = self._job.setup.config.get(limit, 0) if isinstance(limit, str) else limit
        others = {
            other.call_id.partition(".")[0]
            for other in self._job.transcript.writes.values()
            if other.action and other.script == write.script and other.requests and other.state != "refused"
        } - {self._errand.call_id}
        if cap is not None and len(others) + 1 > (0 if isinstance(cap, str) else cap):
            raise Refused(f"the cap of {cap} for one run is reached; leave the rest for the next run")

    def _check_consent(self, write: Write) -> None:
        if self._errand.rules.mode == Mode.ASK:
            asks = f"May it act on {code(', '.join(self._keys()))}?" if write.item else "May it act?"
            text = f"{asks}\n\n{describe(write, limit=20_000)}"
            answer = self._job.ask(
                Asked(key=f"{self._errand.call_id}/act", kind="approval", text=text, choices=[YES, NO])
            )
            if answer.choice != YES:
                raise Refused("the owner said no" + (f" ({answer.text})" if answer.text else ""))

    async def _run(self, claim: Write, browser: Browser) -> tuple[Write, BrowserReply]:
        job, grant = self._job, Grant()
        if claim.state == "unknown" and self._errand.rules.mode != Mode.REHEARSE:
            grant = Grant(action_writes=self._action.writes, never=await job.runner.database.read(self._sent_before))
        reply = await browser.send(self._errand.step("run", grant=grant))
        write = outcomes.after(claim, [entry for entry in reply.journal if entry.by_action])
        if not write.requests and says_it_failed(reply):
            write = write.but(state="failed", detail="The script failed before it sent anything.")
        elif reply.interrupted and write.state == "sent" and len(write.requests) < self._action.writes:
            write = write.but(state="unknown", detail="A crash cut it off between two requests.", blocks=True)
        result = Returned(call_id=self._errand.call_id, ok=reply.ok, value=reply.value)
        await job.record([Wrote(write=write, result=result)])
        return write, reply

    def _sent_before(self, session: Session) -> list[str]:
        """A spelling of the key that the ledger does not know still makes a request that it knows."""
        id = self._job.digital_human.id
        return ledger.never_again(session, id) + [
            write.requests[0].fingerprint
            for write in ledger.recent(session, id, actions=True)
            if write.blocks and write.item and len(write.requests) == 1 and write.item in canonical(write.requests[0])
        ]

    async def _read_back(self, verify: Verify, reader: Browser) -> outcomes.Reading:
        job, clock = self._job, self._job.runner.clock
        command = RunScript(source=job.package.script(verify.script), params=verify.params)
        for number, pause in enumerate((0, *READ_BACK_PAUSES)):
            await clock.sleep_until(clock.now() + timedelta(seconds=pause))
            errand = self._errand.step(f"v{number}", command=command, page="clean", action=None, script=None)
            reply = await reader.send(errand)
            reading: outcomes.Reading
            # A script whose own request was kept back may take the silence for an empty list.
            if any(entry.page == "clean" for entry in reply.journal):
                reading = outcomes.Unreadable("its script made a request that is not declared a read")
            elif reply.ok:
                reading = outcomes.read_back(verify, reply.value, self._keys())
            else:
                reading = outcomes.Unreadable(code(str(reply.value), 300))
            if reading == "confirms":
                break
        return reading

    async def _save(self, write: Write) -> Write:
        await self._job.record([Wrote(write=write)])
        return write


def _for_the_decider(write: Write, reply: BrowserReply) -> BrowserReply:
    """The script's own result, unless it disagrees with what the runtime knows."""
    has_worked = write.state in ("sent", "verified")
    verdict = f"The write is {write.state}. {REHEARSED if write.state == 'held' else write.detail}"
    if write.state == "refused" and write.detail.startswith("Refused"):
        reply.ok, reply.value = False, write.detail
    elif has_worked and says_it_failed(reply) and (write.state == "verified" or write.requests[-1].is_in_doubt):
        reply.ok, reply.value = True, {"success": True, "note": verdict}
    elif not has_worked and not says_it_failed(reply) and write.state != "held":
        reply.ok, reply.value = False, verdict
    elif write.state != "verified":
        reply.notes.append(verdict)
    return reply
