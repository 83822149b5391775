"""Keeps runs going through crashes, and limits how many work at once. The only module that knows DBOS.

One workflow is one segment of a run. The transcript is its checkpoint, so the workflow has
no steps, and an upgrade that changes the loop cannot strand a run halfway through a replay.
"""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Literal, NamedTuple

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID

from deskhand_service.background import first_of
from deskhand_service.database import ABANDONED_SECONDS, connect
from deskhand_service.settings import Settings

Queue = Literal["runs", "turns"]
Work = Callable[[str, int], Awaitable[None]]

_dbos_log = logging.getLogger("dbos")

_NOT_OVER = ["ENQUEUED", "PENDING"]
_OVER = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class QueueEntry(NamedTuple):
    run_id: str
    segment: int
    queue: Queue
    position: int
    """Lower goes first."""


class RunQueue:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # The same after a restart, which then takes its own runs up again at once.
        own = f"{socket.gethostname()} {settings.replica_url or settings.bound_to}"
        self.replica = own if settings.may_have_replicas else "local"
        self.has_backlog = False
        """More runs wait than it has been given."""
        self._closing = asyncio.Event()
        self._at_work: set[asyncio.Task[object] | None] = set()
        self._queued: set[str] = set()
        self._unstarted: set[str] = set()

    @asynccontextmanager
    async def open(self, work: Work, turns_at_once: int) -> AsyncIterator[None]:
        url = self._settings.database_url or self._settings.database_for("runner-workflows")
        if url.startswith("sqlite"):
            engine = connect(url)
            engine.connect().close()  # Switches the file to WAL, which DBOS leaves to us.
            engine.dispose()
        DBOS(
            config={
                "name": "deskhand",
                "system_database_url": url,
                # The default is a hash of the source, which would strand runs at every upgrade.
                "application_version": "1",
                "executor_id": self.replica,
                "sys_db_idle_transaction_timeout_sec": ABANDONED_SECONDS,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
                "notification_listener_polling_interval_sec": 0.1,  # A shutdown waits this long.
            }
        )
        try:
            self._register(work)
            DBOS.launch()
            await DBOS.register_queue_async("runs", global_concurrency=self._settings.max_runs)
            self._turns = await DBOS.register_queue_async("turns", global_concurrency=turns_at_once)
            yield
        finally:
            # What is cut short here is still `running` in our tables, and a replica or the next start queues it.
            self._closing.set()
            _dbos_log.disabled = True  # It would call each workflow that it was about to start an error.
            if at_work := [task for task in self._at_work if task]:
                await asyncio.wait(at_work, timeout=20)
            await asyncio.to_thread(DBOS.destroy, destroy_registry=True)
            # DBOS made its own thread pool the loop's default, and has now shut that down.
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())

    async def limit_turns(self, at_once: int) -> None:
        await self._turns.set_global_concurrency_async(at_once)
        DBOS.wake_queue("turns")

    async def ensure(self, entries: list[QueueEntry]) -> None:
        """Each entry is queued once, however often it is given, since it names its workflow."""
        ids = {f"{entry.run_id}/{entry.segment}": entry for entry in entries}
        self._queued &= ids.keys()
        self._unstarted &= {entry.run_id for entry in entries}
        for id in sorted(ids.keys() - self._queued, key=lambda id: ids[id].position):
            self._unstarted.add(ids[id].run_id)
            with SetWorkflowID(id), SetEnqueueOptions(priority=ids[id].position % 2**31 or 1):
                await DBOS.enqueue_workflow_async(ids[id].queue, self._workflow, *ids[id][:3])
            DBOS.wake_queue(ids[id].queue)
            self._queued.add(id)

    async def delete_finished(self) -> None:
        """Our tables keep the history. A run whose workflow broke off can then be queued again."""
        finished = await DBOS.list_workflows_async(status=_OVER, load_input=False, load_output=False, limit=5_000)
        if ids := [workflow.workflow_id for workflow in finished]:
            await DBOS.delete_workflows_async(ids)
        if queued := list(self._queued):  # Another replica may have deleted some.
            known = await DBOS.list_workflows_async(status=_NOT_OVER, load_input=False, load_output=False)
            self._queued -= {*queued} - {workflow.workflow_id for workflow in known}

    async def replicas_at_work(self) -> set[str]:
        working = await DBOS.list_workflows_async(status="PENDING", load_input=False, load_output=False)
        return {workflow.executor_id for workflow in working if workflow.executor_id}

    async def take_over(self, replica: str) -> None:
        """Its runs go back into their queues, for any replica to work on."""
        await DBOS.recover_workflows_async([replica])

    def _register(self, work: Work) -> None:
        _dbos_log.handlers.clear()
        _dbos_log.propagate, _dbos_log.disabled = True, False

        @DBOS.workflow(name="segment")
        async def workflow(run_id: str, segment: int, queue: Queue) -> None:
            task = asyncio.current_task()
            self._at_work.add(task)
            if task:
                task.add_done_callback(partial(self._done, queue))
            self._unstarted.discard(run_id)
            if not self._closing.is_set():
                await first_of(work(run_id, segment), self._closing.wait())

        self._workflow = workflow

    def _done(self, queue: Queue, task: asyncio.Task[object]) -> None:
        self._at_work.discard(task)
        if self._unstarted and not self._closing.is_set():
            DBOS.wake_queue(queue)
