"""Each replica of the runner shows that it lives, and takes over the runs of one that has stopped showing it."""

import logging
from dataclasses import dataclass, field
from datetime import timedelta

from sqlmodel import Session, col, delete, select, update

from deskhand_runner.db.tables import ReplicaRow
from deskhand_runner.platform.queue import Queues
from deskhand_service.database import Database, add_unless_there

log = logging.getLogger(__name__)

BEAT_EVERY = timedelta(seconds=3)
MISSED_BEATS = 5


@dataclass
class Heartbeat:
    """Silence is counted in this replica's own beats, so a database that was away makes nobody look dead.

    Taking over from one that lives after all is safe: of two workers on a run, the second to record gives up.
    """

    database: Database
    queue: Queues
    _silences: dict[str, tuple[int | None, int]] = field(default_factory=dict)
    """For each other replica: its last beat, and how often that has been seen again."""

    async def beat(self) -> None:
        beats = await self.database.write(self._beat)
        before, self._silences = self._silences, {}
        for id in (beats.keys() | await self.queue.replicas_at_work()) - {self.queue.replica}:
            last, missed = before.get(id, (-1, 0))
            self._silences[id] = beats.get(id), missed + 1 if beats.get(id) == last else 0
            if self._silences[id][1] >= MISSED_BEATS:
                log.warning("The replica %s is silent, and its runs are taken over", id)
                await self.queue.take_over(id)
                await self.database.write(_forget, id)

    def _beat(self, session: Session) -> dict[str, int]:
        add_unless_there(session, ReplicaRow(id=self.queue.replica))
        session.exec(update(ReplicaRow).filter_by(id=self.queue.replica).values(beats=col(ReplicaRow.beats) + 1))
        return dict(session.exec(select(ReplicaRow.id, ReplicaRow.beats)).all())


def _forget(session: Session, id: str) -> None:
    session.exec(delete(ReplicaRow).filter_by(id=id))
