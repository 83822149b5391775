"""Applies the mode to writes that belong to no action, and records them all."""

from dataclasses import replace

from deskhand_contracts.browser import BrowserReply, Grant
from deskhand_contracts.commands import Evaluate, RunScript
from deskhand_contracts.events import Asked, Event, Wrote
from deskhand_contracts.requests import WEBSOCKET
from deskhand_contracts.writes import JournalEntry, Mode, Write
from deskhand_runner.guards.browser.doubts import ARRIVED, DID_NOT_ARRIVE, ask_about
from deskhand_runner.guards.browser.errand import Browser, Errand
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger import store as ledger
from deskhand_runner.ledger.account import describe
from deskhand_runner.runs.job import Job

YES, NO = "Yes", "No"
REHEARSED = "It was held, since this is a rehearsal. That is expected: do not retry it, and go on as if it had worked."


class Writes:
    def __init__(self, job: Job, inner: Browser) -> None:
        self._job = job
        self._inner = inner

    async def send(self, errand: Errand) -> BrowserReply:
        reply = None
        if errand.page != "current" or not self._job.transcript.has_asked_about(errand.id):
            reply = await self._inner.send(replace(errand, grant=await self._grant(errand)))
            await self._record(errand, reply)
        if errand.page == "current":
            for write in self._writes_of(errand):
                if write.state == "unknown":
                    await ask_about(self._job, write)
            if errand.rules.mode == Mode.ASK or f"{errand.id}/allow" in self._job.transcript.answers:
                await self._ask_to_allow(errand)
        if reply is None:
            return await self._after_the_answers(errand)
        writes = self._writes_of(errand)
        reply.notes += [
            _note(write, errand.rules.mode) for write in writes if write.state != "sent" or write.result_lost
        ]
        return reply

    async def _after_the_answers(self, errand: Errand) -> BrowserReply:
        writes, transcript = self._writes_of(errand), self._job.transcript
        answers = {answer.choice for key, answer in transcript.answers.items() if key.startswith(f"{errand.id}/")}
        can_redo = answers & {YES, DID_NOT_ARRIVE} and not any(w.blocks or w.state == "sent" for w in writes)
        if can_redo and isinstance(errand.command, RunScript | Evaluate) and transcript.decider == "routine":
            return await self.send(errand.step("again"))  # A routine cannot be told to redo a step.
        said = " ".join([*(_note(write, errand.rules.mode) for write in writes), "The page was opened anew."])
        if ARRIVED in answers and all(write.state in ("sent", "refused") for write in writes):
            return BrowserReply(value={"success": True, "note": said})
        return BrowserReply(ok=False, value=said)

    async def _grant(self, errand: Errand) -> Grant:
        mode, only_actions = errand.rules.mode, errand.rules.policy.actions is not None
        if only_actions or mode == Mode.REHEARSE:
            return errand.grant.model_copy(update={"only_actions": only_actions})
        writes = self._job.transcript.writes.values()
        allowed = [write.requests[0].fingerprint for write in writes if write.allowed]
        never = await self._job.runner.database.read(ledger.never_again, self._job.digital_human.id)
        never += [write.requests[0].fingerprint for write in writes if write.result_lost]
        return Grant(everything=mode == Mode.ACT, requests=allowed, never=never)

    async def _record(self, errand: Errand, reply: BrowserReply) -> None:
        job = self._job
        allowed = [write for write in job.transcript.writes.values() if write.allowed]
        is_cut_off = reply.interrupted or any(e.is_in_doubt and not e.background for e in reply.journal)
        events: list[Event] = []
        for entry in reply.journal:
            if not entry.by_action and entry.id not in job.transcript.journaled:
                write = self._write_of(entry, errand, allowed)
                # With its result lost, a decider would take the step again.
                write.result_lost = is_cut_off and write.state == "sent" and not write.is_background
                events.append(Wrote(write=write))
        if events:
            await job.record(events)

    def _write_of(self, entry: JournalEntry, errand: Errand, allowed: list[Write]) -> Write:
        write = outcomes.write_of(entry, self._job.run_id, errand.id, self._job.runner.clock.now())
        if errand.script and not entry.background and entry.call_id == errand.id:
            write.script, write.params = errand.script, getattr(errand.command, "params", {})
        granted = next((held for held in allowed if held.subject == write.subject), None)
        if granted and entry.may_have_left:
            allowed.remove(granted)
            write.id = granted.id  # It is the write that was asked about, and now it has left.
        return write

    async def _ask_to_allow(self, errand: Errand) -> None:
        held = [write for write in self._writes_of(errand) if write.state == "held" and not write.allowed]
        # A WebSocket is no one request that a yes could grant.
        if held := [write for write in held if write.method != WEBSOCKET]:
            text = "May it send this?\n\n" + "\n".join(f"- {describe(write, limit=2_200)}" for write in held)
            answer = self._job.ask(Asked(key=f"{errand.id}/allow", kind="approval", text=text, choices=[YES, NO]))
            no = {"state": "refused", "detail": f"The owner said no. {answer.text or ''}".strip()}
            await self._job.record(
                [Wrote(write=w.but(allowed=True) if answer.choice == YES else w.but(**no)) for w in held]
            )

    def _writes_of(self, errand: Errand) -> list[Write]:
        writes = self._job.transcript.writes.values()
        return [write for write in writes if write.call_id == errand.id and not (write.action or write.is_background)]


def _note(write: Write, mode: Mode) -> str:
    request = f"{write.method} {(write.url or '')[:300]}"
    if write.allowed:
        return f"{request} was held, and the owner has now allowed it once. Redo the step to send it."
    if write.state == "held":
        return f"{request} did not leave. {REHEARSED if mode == Mode.REHEARSE else 'It was held.'}"
    warning = " Do not send it again." if write.blocks or write.result_lost else ""
    return f"{request}: {write.state}. {write.detail}{warning}"
