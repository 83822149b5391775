"""Stages a rehearsal's memory changes and files, so that work that was only held is not remembered as done."""

from sqlmodel import col, select

from deskhand_contracts.events import Call, Event, Remembered
from deskhand_contracts.writes import Mode
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_runner.platform.context import Runner
from deskhand_runner.platform.workspaces.staging import Staging, staging_root
from deskhand_runner.workers.acquire import AcquiredRun


class StagedMemory(Guard):
    async def call(self, call: Call) -> list[Event]:
        events = await self.inner.call(call)
        for event in events:
            if isinstance(event, Remembered):
                _, mode = await self.job.as_it_is_now()
                event.staged = mode == Mode.REHEARSE or bool(self.job.transcript.staged)
        return events


class StagedFiles(Guard):
    """For a run that began in another mode, and is set to rehearse as it goes."""

    async def call(self, call: Call) -> list[Event]:
        if (staging := self.job.files.staging) and not staging.is_on:
            _, mode = await self.job.as_it_is_now()
            staging.is_on = mode == Mode.REHEARSE
        return await self.inner.call(call)


async def staging_of(runner: Runner, taken: AcquiredRun) -> Staging | None:
    """None for a conversation's own assistant. It rehearses no package, and its files are what the owner asked for."""
    run, digital_human, root = taken.run, taken.digital_human, staging_root(runner.settings)
    if taken.talk and digital_human.conversation_id:
        return None
    staging = Staging(root / run.id)
    staging.is_on = taken.setup.mode == Mode.REHEARSE or staging.folder.exists()
    if run.team_run_id:
        parts = select(RunRow.id).join(DigitalHumanRow, col(DigitalHumanRow.id) == RunRow.digital_human_id)
        parts = parts.where(RunRow.team_run_id == run.team_run_id, RunRow.id != run.id)
        parts = parts.where(DigitalHumanRow.workspace_id == digital_human.workspace_id)
        staging.teammates = [root / id for id in await runner.database.read(lambda session: session.exec(parts).all())]
    return staging
