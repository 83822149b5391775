"""Reads the system back, in a page that no decider can reach, to see whether it shows a write."""

from dataclasses import replace
from datetime import timedelta

from deskhand_contracts.commands import RunScript
from deskhand_contracts.writes import Write
from deskhand_dhp.policy import Verify
from deskhand_runner.agent.guards.browser.call import Browser, GuardedCall
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger.report import code
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.context import RunContext

READ_BACK_PAUSES = (0.5, 1.5, 3)


class Verifier:
    def __init__(self, context: Context, run: RunContext, browser: Browser) -> None:
        self._context = context
        self._run = run
        self._browser = browser

    async def verify(self, write: Write, verify: Verify, key: list[str], call: GuardedCall) -> Write:
        """A system may take a moment to show a write, so it is read a few times."""
        clock = self._context.clock
        for number, pause in enumerate((0, *READ_BACK_PAUSES)):
            await clock.sleep_until(clock.now() + timedelta(seconds=pause))
            reading = await self._read(verify, key, call.step(f"v{number}", page="clean", action=None, script=None))
            if reading == "confirms":
                break
        return outcomes.after_reading(write, verify, reading)

    async def _read(self, verify: Verify, key: list[str], call: GuardedCall) -> outcomes.Reading:
        command = RunScript(source=self._run.package.script(verify.script), params=verify.params)
        reply = await self._browser.send(replace(call, command=command))
        # A script whose own request was kept back may take the silence for an empty list.
        if any(entry.page == "clean" for entry in reply.journal):
            return outcomes.Unreadable("its script made a request that is not declared a read")
        return (
            outcomes.read_back(verify, reply.value, key)
            if reply.ok
            else outcomes.Unreadable(code(str(reply.value), 300))
        )
