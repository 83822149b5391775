"""A service's database, on SQLite or PostgreSQL. All access is off the event loop."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, create_engine, event, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, SQLModel

from deskhand_contracts.common import Diagnosis

Args = ParamSpec("Args")
Result = TypeVar("Result")

# A machine that dies closes no connection, and its locks would hold up the replicas that take over.
ABANDONED_SECONDS = 20
# How long to wait for another program to let go of an SQLite file.
LOCK_SECONDS = 30

_STARTING_LOCK = 0x6465736B


class DatabaseUnusable(Exception):
    pass


def emit(session: Session, name: str, id: str = "") -> None:
    """Says what this transaction has changed, to whoever listens by `before_commit` or `after_commit`."""
    signals_of(session).setdefault(name, {})[id] = None


def signals_of(session: Session) -> dict[str, dict[str, None]]:
    """For each signal so far, its ids in the order in which they came."""
    found: dict[str, dict[str, None]] = session.info.setdefault("signals", {})
    return found


class Database:
    def __init__(self, url: str) -> None:
        self.engine = connect(url)
        self._readers = ThreadPoolExecutor(4, "database-reader")
        # SQLite has one writer at a time. Queueing here is quicker than its polling for the lock.
        self._writers = ThreadPoolExecutor(1 if self.engine.name == "sqlite" else 8, "database-writer")
        self._writing = self.engine.execution_options(writing=True)
        self.next_write = asyncio.Event()
        """Set when a transaction of this process commits, and then replaced."""
        self._before: list[tuple[str, Callable[[Session, list[str]], None]]] = []
        self._after: list[tuple[str, Callable[[list[str]], Awaitable[None] | None]]] = []

    def before_commit(self, name: str, listener: Callable[[Session, list[str]], None]) -> None:
        """The listener gets the signal's ids, as the last part of each transaction that gave it."""
        self._before.append((name, listener))

    def after_commit(self, name: str, listener: Callable[[list[str]], Awaitable[None] | None]) -> None:
        """For what only saves waiting, since a crash may come first. `write` returns when the listener has."""
        self._after.append((name, listener))

    async def read(
        self, work: Callable[Concatenate[Session, Args], Result], *args: Args.args, **kwargs: Args.kwargs
    ) -> Result:
        return await _transact(self._readers, self.engine, lambda session: work(session, *args, **kwargs))

    async def write(
        self, work: Callable[Concatenate[Session, Args], Result], *args: Args.args, **kwargs: Args.kwargs
    ) -> Result:
        """Runs `work` in one transaction, and then whatever listens to its signals."""

        def transaction(session: Session) -> tuple[Result, dict[str, dict[str, None]]]:
            result, signals = work(session, *args, **kwargs), signals_of(session)
            for name, listener in self._before:
                if name in signals:
                    listener(session, [*signals[name]])
            return result, signals

        result, signals = await _transact(self._writers, self._writing, transaction)
        self.next_write.set()
        self.next_write = asyncio.Event()
        for name, listener in self._after:
            if name in signals and (waiting := listener([*signals[name]])):
                await waiting
        return result

    async def answers(self) -> bool:
        try:
            await self.read(lambda session: session.scalar(text("SELECT 1")))
        except DBAPIError:
            return False
        return True

    def migrate(self, service: str, versions: Path) -> None:
        try:
            with self._writing.begin() as connection:
                upgrade(connection, service, versions)
        except DBAPIError as error:
            raise DatabaseUnusable(f"{place_of(self.engine)} cannot be used: {error.orig}") from None

    def close(self) -> None:
        self._readers.shutdown()
        self._writers.shutdown()
        self.engine.dispose()


def upgrade(connection: Connection, service: str, versions: Path, revision: str = "head") -> None:
    config = Config()
    config.set_main_option("path_separator", "newline")
    for option, path in (("script_location", Path(__file__).parent / "alembic"), ("version_locations", versions)):
        config.set_main_option(option, str(path).replace("%", "%%"))
    take_turns_starting(connection)
    config.attributes.update(connection=connection, version_table=f"{service}_version")
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise DatabaseUnusable(f"{place_of(connection.engine)} was made by a later Deskhand: {error}") from None


def take_turns_starting(connection: Connection) -> None:
    """Of replicas that start together, one at a time gets past this, until its transaction ends."""
    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _STARTING_LOCK})


def add_unless_there(session: Session, row: SQLModel) -> None:
    """For a row that two transactions may be the first to want. There is none to lock until one has added it."""
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    session.exec(insert(type(row)).values(row.model_dump()).on_conflict_do_nothing())


def connect(url: str) -> Engine:
    if make_url(url).get_backend_name() != "sqlite":
        return _connect_to_postgresql(url)
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": LOCK_SECONDS, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer takes the lock first, so what it reads cannot change before it writes.
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine


def _connect_to_postgresql(url: str) -> Engine:
    engine = create_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args={"connect_timeout": 5})

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = '{ABANDONED_SECONDS}s'")
        connection.commit()

    return engine


def diagnose_database(url: str) -> Diagnosis:
    engine = connect(url)
    try:
        with engine.execution_options(writing=True).connect() as connection:
            connection.execute(text("CREATE TABLE deskhand_doctor (id INTEGER)"))
            connection.rollback()
    except DBAPIError as error:
        remedy = (
            "Check that the folder is writable and the disk has room. If the file is damaged, restore a backup."
            if engine.name == "sqlite"
            else "Start PostgreSQL, and check the host, name, user and password in DESKHAND_DATABASE_URL."
        )
        return Diagnosis(subject="database", ok=False, detail=f"{place_of(engine)}: {error.orig}", remedy=remedy)
    finally:
        engine.dispose()
    return Diagnosis(subject="database", ok=True, detail=f"{place_of(engine)} can be written")


def place_of(engine: Engine) -> str:
    return str(engine.url.database if engine.name == "sqlite" else engine.url.set(query={}))


async def _transact(pool: ThreadPoolExecutor, engine: Engine, work: Callable[[Session], Result]) -> Result:
    def transact() -> Result:
        with Session(engine, expire_on_commit=False) as session, session.begin():
            return work(session)

    return await asyncio.get_running_loop().run_in_executor(pool, contextvars.copy_context().run, transact)
