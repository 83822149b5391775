"""Copies the services' tables between databases, SQLite or PostgreSQL, by what the databases say of them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

from alembic.migration import MigrationContext
from sqlalchemy import Connection, MetaData, Table, func, select

from deskhand_cli.launcher.wiring import SERVICES
from deskhand_service.database import connect, upgrade
from deskhand_service.settings import Settings

ROWS_AT_ONCE = 200

Tell = Callable[[str], None]
"""Is told how far the work has come."""
Connections = dict[str, Connection]
"""By service. Services that share a database share a connection."""


@contextmanager
def opened(url: str, **options: object) -> Iterator[Connection]:
    """One transaction."""
    engine = connect(url)
    try:
        with engine.execution_options(**options).begin() as connection:
            if engine.name == "postgresql":  # It stands idle while files are copied.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield connection
    finally:
        engine.dispose()


@contextmanager
def all_opened(settings: Settings, **options: object) -> Iterator[Connections]:
    urls = {service: settings.database_for(service) for service in SERVICES}
    with ExitStack() as stack:
        by_url = {url: stack.enter_context(opened(url, **options)) for url in dict.fromkeys(urls.values())}
        yield {service: by_url[url] for service, url in urls.items()}


@contextmanager
def at_one_moment(settings: Settings) -> Iterator[Connections]:
    """Each reads its database as it was at one moment, while the server goes on."""
    if settings.may_have_replicas:
        with all_opened(settings, isolation_level="REPEATABLE READ") as connections:
            yield connections
        return
    with all_opened(settings) as connections:
        # SQLite fixes what a transaction sees at its first read. For that instant, no file can be written.
        with all_opened(settings, writing=True):
            for service, connection in connections.items():
                revision_of(connection, service)
        yield connections


def revision_of(connection: Connection, service: str) -> str | None:
    return MigrationContext.configure(connection, opts={"version_table": f"{service}_version"}).get_current_revision()


def make_tables(connection: Connection, service: str, revision: str = "head") -> None:
    package = find_spec(f"deskhand_{service}")
    upgrade(connection, service, Path((package and package.origin) or "").with_name("migrations"), revision)


def copy(service: str, source: Connection, target: Connection, tell: Tell) -> int:
    """Both have the service's tables, at one revision. Returns the number of rows."""
    theirs, ours, copied = {it.name: it for it in _tables(source, service)}, _tables(target, service), 0
    for table in reversed(ours):  # The rows that migrations put in.
        target.execute(table.delete())
    for table in ours:
        rows = select(theirs[table.name]).order_by(*theirs[table.name].primary_key)
        # Files and pictures come one at a time, which bounds the memory.
        at_once = 1 if any(column.type.python_type is bytes for column in table.columns) else ROWS_AT_ONCE
        for batch in source.execute(rows, execution_options={"yield_per": at_once}).mappings().partitions(at_once):
            target.execute(table.insert(), [{name: _in_utc(value) for name, value in row.items()} for row in batch])
            copied += len(batch)
            tell(f"the {service}'s row {copied:,}")
        if target.dialect.name == "postgresql" and (counted := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, counted.name)
            target.execute(select(func.setval(sequence, func.coalesce(func.max(counted), 0) + 1, False)))
    return copied


def _tables(connection: Connection, service: str) -> list[Table]:
    """Those that others refer to come first."""
    found = MetaData()
    found.reflect(connection, only=lambda name, _: name.startswith(f"{service}_") and name != f"{service}_version")
    return found.sorted_tables


def _in_utc(value: object) -> object:
    """SQLite keeps times in UTC, and without a zone."""
    if isinstance(value, datetime):
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return value
