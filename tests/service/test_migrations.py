from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from deskhand_service.database import Database, DatabaseUnusable
from deskhand_service.settings import Settings
from tests.support.packages import TABLES


@pytest.mark.both_databases(quick="both")
@pytest.mark.parametrize("service", ["runner", "browser", "scheduler", "registry"])
def test_migrations_make_the_tables_that_the_code_expects(service, database_url):
    tables = import_module(TABLES[service])
    versions = Path(import_module(f"deskhand_{service}").__file__).with_name("migrations")
    with closing(Database(Settings(database_url=database_url).database_for(service))) as database:
        database.migrate(service, versions)
        database.migrate(service, versions)
        with database.engine.begin() as connection:
            context = MigrationContext.configure(connection, opts={"version_table": f"{service}_version"})
            assert compare_metadata(context, tables.Table.metadata) == []
            connection.execute(text(f"UPDATE {service}_version SET version_num = '9999'"))
        with pytest.raises(DatabaseUnusable, match="made by a later Deskhand"):
            database.migrate(service, versions)
