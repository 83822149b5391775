"""The queue of durable work. The only module that knows DBOS.

Work is queued in the transaction that calls for it. DBOS starts it on some replica, within its queue's limit, and
starts it again if that replica dies. A workflow has no steps: it goes by our own tables, so no upgrade strands it.
"""

import asyncio
import contextvars
import logging
import socket
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from deskhand_runner.db.signals import Signal
from deskhand_service.background import first_of
from deskhand_service.database import ABANDONED_SECONDS, emit
from deskhand_service.settings import Settings

Work = Callable[..., Coroutine[Any, Any, None]]

RETRY_SECONDS = 2

log, _dbos_log = logging.getLogger(__name__), logging.getLogger("dbos")

# The default is a hash of the source, which would strand work at every upgrade.
_VERSION = "1"
_OVER = ["SUCCESS", "ERROR", "CANCELLED"]


class Queues:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.database_for("runner")
        # The same after a restart, which then takes its own work up again at once.
        own = f"{socket.gethostname()} {settings.replica_url or settings.bound_to}"
        self.replica = own if settings.may_have_replicas else "local"
        self._closing = asyncio.Event()
        self._at_work: set[asyncio.Task[Any]] = set()

    @asynccontextmanager
    async def open(self, workflows: Mapping[str, Work], limits: Mapping[str, int | None]) -> AsyncIterator[None]:
        """`limits` has each queue, and how much of its work may go on at once."""
        self._limited = [name for name, limit in limits.items() if limit]
        serializer = DBOSPortableJSONSerializer()
        DBOS(
            config={
                "name": "deskhand",
                "system_database_url": self._url,
                "application_version": _VERSION,
                "executor_id": self.replica,
                "sys_db_idle_transaction_timeout_sec": ABANDONED_SECONDS,
                "serializer": serializer,
                "log_level": "WARNING",
                "notification_listener_polling_interval_sec": 0.1,  # A shutdown waits this long.
            }
        )
        _dbos_log.handlers.clear()
        _dbos_log.propagate, _dbos_log.disabled = True, False
        self._client = DBOSClient(
            system_database_url=self._url, serializer=serializer, application_name="deskhand", lazy=True
        )
        try:
            for name, work in workflows.items():
                self._register(name, work)
            DBOS.launch()
            self._queues = {
                name: await DBOS.register_queue_async(name, global_concurrency=limit) for name, limit in limits.items()
            }
            yield
        finally:
            self._closing.set()
            _dbos_log.disabled = True  # It would call each workflow that it was about to start an error.
            if self._at_work:
                await asyncio.wait(self._at_work, timeout=20)
            await asyncio.to_thread(DBOS.destroy, destroy_registry=True)
            self._client.destroy()
            # DBOS made its own thread pool the loop's default, and has now shut that down.
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())

    def add(self, session: Session, queue: str, workflow: str, *args: str | int, position: int = 1) -> None:
        """The same work is queued once, however often it is added. A lower position goes first."""
        options = EnqueueOptions(
            queue_name=queue,
            workflow_name=workflow,
            workflow_id="/".join(map(str, args)),
            app_version=_VERSION,
            priority=position % 2**31 or 1,
        )
        self._client.enqueue_in_transaction(session, options, *args)
        emit(session, Signal.WORK_QUEUED, queue)

    def wake(self, queues: Iterable[str]) -> None:
        """Saves waiting for the next poll."""
        for queue in queues if not self._closing.is_set() else ():
            DBOS.wake_queue(queue)

    async def set_limit(self, queue: str, at_once: int) -> None:
        await self._queues[queue].set_global_concurrency_async(at_once)
        self.wake([queue])

    async def delete_finished(self) -> None:
        """Our own tables keep the history."""
        finished = await DBOS.list_workflows_async(status=_OVER, load_input=False, load_output=False, limit=5_000)
        if ids := [workflow.workflow_id for workflow in finished]:
            await DBOS.delete_workflows_async(ids)

    async def replicas_at_work(self) -> set[str]:
        working = await DBOS.list_workflows_async(status="PENDING", load_input=False, load_output=False)
        return {workflow.executor_id for workflow in working if workflow.executor_id}

    async def take_over(self, replica: str) -> None:
        """Its work goes back into the queues, for any replica."""
        await DBOS.recover_workflows_async([replica])

    def _register(self, name: str, work: Work) -> None:
        @DBOS.workflow(name=name, max_recovery_attempts=None)
        async def workflow(*args: str | int) -> None:
            if task := asyncio.current_task():
                self._at_work.add(task)
                task.add_done_callback(self._done)
            # Outside the workflow's context, in which DBOS would not let it queue more work.
            working = asyncio.create_task(_until_the_database_answers(work, args), context=contextvars.Context())
            if await first_of(working, self._closing.wait()):
                raise asyncio.CancelledError  # It stays pending, for the next start or another replica.

    def _done(self, task: asyncio.Task[Any]) -> None:
        self._at_work.discard(task)
        self.wake(self._limited)


async def _until_the_database_answers(work: Work, args: tuple[str | int, ...]) -> None:
    while True:
        try:
            return await work(*args)
        except OperationalError as error:
            log.warning("Work waits for the database: %s", error.orig)
            await asyncio.sleep(RETRY_SECONDS)
