"""A guest keeps in touch with each of its hosts. It only ever calls out, so it needs no address of its own."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session, col, delete, select

from deskhand_contracts.peer_protocol import MOST_AT_ONCE, GuestEvents, HostUpdateQuery, WantedFile
from deskhand_runner.db.rows import get
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import GuestEventRow, HostRow, TeamRunRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.watch import SHORTEST_PAUSE_SECONDS, until_written
from deskhand_runner.teams.files import stored_file
from deskhand_runner.teams.remote.host_client import HostClient, HostRefused, HostUnreachable, Unwelcome, calling_host
from deskhand_runner.teams.remote.team_replica import TeamReplica
from deskhand_service.background import PeriodicTask, first_of
from deskhand_service.errors import NotFound

log = logging.getLogger(__name__)

LOOK_EVERY = timedelta(seconds=10)
FIRST_PAUSE = timedelta(seconds=0.5)
LONGEST_PAUSE = timedelta(seconds=8)
FAREWELL_SECONDS = 5
FAREWELL_IS_TRIED_FOR = timedelta(days=7)


@asynccontextmanager
async def syncing_with_hosts(context: Context) -> AsyncIterator[None]:
    lines: dict[str, asyncio.Task[None]] = {}
    in_a_team = select(HostRow.id).where(col(HostRow.ended_at).is_(None))

    async def look() -> None:
        for id in [id for id, task in lines.items() if task.done()]:
            del lines[id]
        for id in await context.db.read(lambda session: {*session.exec(in_a_team)} - lines.keys()):
            lines[id] = asyncio.create_task(_HostLink(context, id).keep_up())
        await say_farewells(context)

    try:
        task = PeriodicTask(context.clock, LOOK_EVERY)
        context.db.after_commit(Signal.TEAM_JOINED, lambda _: task.wake())
        async with task.doing(look):
            yield
    finally:
        for line in lines.values():
            line.cancel()
        await asyncio.gather(*lines.values(), return_exceptions=True)


async def say_farewells(context: Context) -> None:
    """Leaving holds here at once. A host that is away hears of it when it is back."""

    async def say(host: HostRow) -> None:
        try:
            async with asyncio.timeout(FAREWELL_SECONDS), calling_host(context, host) as client:
                await client.leave()
        except HostRefused:
            pass
        except (HostUnreachable, TimeoutError):
            if host.ended_at and context.clock.now() < host.ended_at + FAREWELL_IS_TRIED_FOR:
                return
        await context.db.write(lambda session: session.exec(delete(HostRow).filter_by(id=host.id)))

    left = select(HostRow).where(col(HostRow.team_id).is_(None))
    await asyncio.gather(*map(say, await context.db.read(lambda session: session.exec(left).all())))


@dataclass
class _HostLink:
    context: Context
    host_id: str
    pause: timedelta = FIRST_PAUSE

    async def keep_up(self) -> None:
        """Until this computer leaves, or is removed."""
        context = self.context
        while True:
            try:
                await self._talk()
            except NotFound:
                return
            except Exception:
                log.exception("A joined team could not be kept up to date")
            await context.clock.sleep_until(context.clock.now() + self.pause)
            self.pause = min(self.pause * 2, LONGEST_PAUSE)

    async def _talk(self) -> None:
        context, host = self.context, await self.context.db.read(self._host)
        try:
            async with calling_host(context, host) as client:
                await first_of(self._listen(client), self._tell(client))
        except Unwelcome:
            await self._change(TeamReplica.note_dismissal)
        except (HostUnreachable, HostRefused) as error:
            if (problem := str(error)) != (await context.db.read(self._host)).problem:
                await self._change(lambda replica: replica.note_error(problem))

    async def _listen(self, client: HostClient) -> None:
        while True:
            await self._hear(client)
            self.pause = FIRST_PAUSE
            await asyncio.sleep(SHORTEST_PAUSE_SECONDS)

    async def _hear(self, client: HostClient) -> None:
        context, host = self.context, await self.context.db.read(self._host)
        update = await client.update(asked := HostUpdateQuery(taken=host.taken, revision=host.revision))
        if update.parcels or update.revision != asked.revision:
            await self._change(lambda replica: replica.apply_update(context.vault, asked, update))
            for wanted in update.team.wanted:
                if (data := await context.db.read(_published, host, wanted)) is not None:
                    with suppress(HostRefused):
                        await client.give(wanted, data)

    async def _tell(self, client: HostClient) -> None:
        while True:
            await client.tell(untold := await until_written(self.context.db, self._untold))
            await self.context.db.write(self._delete_sent_events, untold.deeds[-1].number)

    def _untold(self, session: Session) -> GuestEvents | None:
        waiting = select(col(GuestEventRow.event)).filter_by(host_id=self._host(session).id)
        events = session.exec(waiting.order_by(col(GuestEventRow.number)).limit(MOST_AT_ONCE)).all()
        return GuestEvents(deeds=[*events]) if events else None

    def _delete_sent_events(self, session: Session, up_to: int) -> None:
        session.exec(delete(GuestEventRow).filter_by(host_id=self.host_id).where(col(GuestEventRow.number) <= up_to))

    def _host(self, session: Session) -> HostRow:
        if (host := get(session, HostRow, self.host_id)).ended_at:
            raise NotFound
        return host

    async def _change(self, change: Callable[[TeamReplica], None]) -> None:
        await self.context.db.write(
            lambda session: change(TeamReplica.of(session, self.context.local_time(), self.host_id))
        )


def _published(session: Session, host: HostRow, wanted: WantedFile) -> bytes | None:
    """Only from this team's runs, whatever the host asks for."""
    run = session.get(TeamRunRow, wanted.run_id)
    return stored_file(session, run.id, wanted.digest) if run and run.team_id == host.team_id else None
