"""Keeps runs going through crashes, and limits how many work at once. The only module that knows DBOS.

One workflow is one stretch of a run. The transcript is its checkpoint, so the workflow has a
single step, and an upgrade that changes the loop cannot strand a run halfway through a replay.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import NamedTuple

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID

from deskhand_service.background import first_of
from deskhand_service.database import connect
from deskhand_service.settings import Settings

_QUEUE = "runs"
_OVER = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class Ticket(NamedTuple):
    run_id: str
    stretch: int
    position: int
    """Lower goes first."""


class RunQueue:
    def __init__(self, settings: Settings, work: Callable[[str], Awaitable[None]]) -> None:
        self._settings = settings
        self._work = work
        self._closing = asyncio.Event()
        self._at_work: set[asyncio.Task[object] | None] = set()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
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
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )
        try:
            self._register()
            DBOS.launch()
            await DBOS.register_queue_async(_QUEUE, global_concurrency=self._settings.max_runs)
            yield
        finally:
            # What is cut short here is still `running` in our tables, and is queued again at the next start.
            self._closing.set()
            if at_work := [task for task in self._at_work if task]:
                await asyncio.wait(at_work, timeout=20)
            await asyncio.to_thread(DBOS.destroy, destroy_registry=True)
            # DBOS made its own thread pool the loop's default, and has now shut that down.
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())

    async def ensure(self, tickets: list[Ticket]) -> None:
        """Each ticket is queued once, however often it is given."""
        ids = {f"{ticket.run_id}/{ticket.stretch}": ticket for ticket in tickets}
        known = (
            await DBOS.list_workflows_async(workflow_ids=list(ids), load_input=False, load_output=False) if ids else []
        )
        for id in sorted(ids.keys() - {workflow.workflow_id for workflow in known}):
            with SetWorkflowID(id), SetEnqueueOptions(priority=ids[id].position % 2**31 or 1):
                await DBOS.enqueue_workflow_async(_QUEUE, self._workflow, ids[id].run_id)
            DBOS.wake_queue(_QUEUE)

    async def forget_finished(self) -> None:
        """Our tables keep the history. A run whose workflow broke off can then be queued again."""
        finished = await DBOS.list_workflows_async(status=_OVER, load_input=False, load_output=False, limit=5_000)
        if finished:
            await DBOS.delete_workflows_async([workflow.workflow_id for workflow in finished])

    def _register(self) -> None:
        dbos_log = logging.getLogger("dbos")
        dbos_log.handlers.clear()
        dbos_log.propagate = True

        @DBOS.step(name="work")
        async def step(run_id: str) -> None:
            if not self._closing.is_set():
                await first_of(self._work(run_id), self._closing.wait())

        @DBOS.workflow(name="stretch")
        async def workflow(run_id: str) -> None:
            task = asyncio.current_task()
            self._at_work.add(task)
            if task:
                task.add_done_callback(self._done)
            await step(run_id)

        self._workflow = workflow

    def _done(self, task: asyncio.Task[object]) -> None:
        self._at_work.discard(task)
        if not self._closing.is_set():
            DBOS.wake_queue(_QUEUE)
