"""The runner's background work."""

from dataclasses import dataclass

from sqlmodel import Session, col, func, select

from deskhand_contracts.runs import BUSY, UNFINISHED
from deskhand_runner import receipts
from deskhand_runner.access import audit, tokens
from deskhand_runner.digital_humans import schedules
from deskhand_runner.runner import Runner
from deskhand_runner.runs import screenshots
from deskhand_runner.runs.durable import RunQueue, Ticket
from deskhand_runner.runs.questions import expire_questions
from deskhand_runner.runs.settling import settle
from deskhand_runner.tables import EventRow, RunRow


@dataclass(frozen=True)
class Upkeep:
    runner: Runner
    queue: RunQueue

    async def dispatch(self) -> None:
        """Our tables say which runs have work to do, so a crash between a commit and DBOS loses none."""
        await self.queue.ensure(await self.runner.database.read(_tickets))

    async def tidy(self) -> None:
        runner = self.runner
        await self.queue.forget_finished()
        runner.dispatcher.wake()
        await runner.database.write(expire_questions, runner.clock.now())
        for forget in (receipts.forget_old, tokens.forget_expired, audit.forget_old, screenshots.forget_old):
            await runner.database.write(forget, runner.clock.now())
        for run_id in await runner.database.read(_unsettled):
            await settle(runner, run_id)
        await schedules.deliver(runner.database, runner.scheduler)


def _unsettled(session: Session) -> list[str]:
    runs = select(RunRow.id).where(col(RunRow.is_settled).is_(False), col(RunRow.status).not_in(UNFINISHED))
    return list(session.exec(runs))


def _tickets(session: Session) -> list[Ticket]:
    first_event = select(func.min(EventRow.id)).where(EventRow.run_id == RunRow.id).scalar_subquery()
    busy = select(RunRow.id, RunRow.stretch, first_event).where(col(RunRow.status).in_(BUSY))
    return [Ticket(*row) for row in session.exec(busy)]
