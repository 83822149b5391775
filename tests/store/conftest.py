from contextlib import ExitStack, closing

import pytest

from tests.support.store import LoneStore, Publisher, StaticStore


@pytest.fixture
def open_store(tmp_path):
    with ExitStack() as stack:
        yield lambda name="store", **settings: stack.enter_context(closing(LoneStore(tmp_path / name, **settings)))


@pytest.fixture
def store(open_store, database_url):
    return open_store(database_url=database_url)


@pytest.fixture
def publisher(store):
    return Publisher(store)


@pytest.fixture
def static(tmp_path):
    with closing(StaticStore(tmp_path / "static")) as static:
        yield static
