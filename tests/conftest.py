import gc
import os
import re
import shutil
import uuid
from contextlib import ExitStack, closing
from functools import partial

import psycopg
import pytest
from hypothesis import settings

from deskhand_cli.__main__ import COLLECT_AFTER_OBJECTS
from deskhand_runner.agent.guards.browser import verifier
from tests.support import postgres, systems
from tests.support.claims_desk import ClaimsDesk
from tests.support.conversation import Conversation
from tests.support.driver import Driver
from tests.support.mailbox import Mailbox
from tests.support.model import ScriptedModel
from tests.support.office import RunningOffice
from tests.support.scripted_team import ScriptedTeam
from tests.support.server import Server
from tests.support.shared_server import SharedServer
from tests.support.site import Site
from tests.support.store import Publisher, StandaloneStore, StaticStore
from tests.support.waiting import eventually

pytest_plugins = ["tests.support.lesson_fixtures"]

gc.set_threshold(COLLECT_AFTER_OBJECTS)
settings.register_profile("seeded", derandomize=True, max_examples=150, deadline=None, database=None)
settings.register_profile("thorough", max_examples=5_000, deadline=None, database=None)


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="Also the slow tests, and long, unseeded fuzzing.")


def pytest_configure(config):
    settings.load_profile("thorough" if config.option.thorough else "seeded")


def pytest_collection_modifyitems(config, items):
    for item in items if config.option.thorough else []:
        item.add_marker(pytest.mark.timeout(3600), append=False)
    left_out = [] if config.option.thorough else ["thorough"] if os.environ.get("CI") else ["thorough", "slow"]
    items[:] = [item for item in items if not any(map(item.get_closest_marker, left_out))]


@pytest.fixture
def is_thorough(request):
    return request.config.option.thorough


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """Nothing of the developer's own Deskhand, or of their proxy, reaches a test."""
    for name in list(os.environ):
        if (name.startswith("DESKHAND_") and name != "DESKHAND_BROWSER") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DESKHAND_DATA", str(tmp_path / "data"))


@pytest.fixture
def site():
    with closing(Site()) as site:
        yield site


@pytest.fixture
def desk(site, monkeypatch):
    monkeypatch.setattr(verifier, "READ_BACK_PAUSES", ())  # The clock stands still.
    return ClaimsDesk(site)


@pytest.fixture
def at_the_desk(drive, desk):
    """Starts a run that has opened the list of claims."""

    def at_the_desk(digital_human=None, **change):
        driver = drive(digital_human, **change)
        driver.does("browser_navigate", url=desk.site.url)
        driver.decides = lambda id, button="Approve": driver.clicks(button, after=re.escape(desk.titles[id][:8]))
        return driver

    return at_the_desk


@pytest.fixture
def model():
    with closing(ScriptedModel()) as model:
        yield model


@pytest.fixture
def mailbox():
    with closing(Mailbox()) as mailbox:
        yield mailbox


@pytest.fixture
def scripted_team(model):
    return ScriptedTeam(model)


@pytest.fixture
def new_conversation(server, scripted_team):
    return partial(Conversation, server, scripted_team)


@pytest.fixture
def office():
    with closing(RunningOffice()) as office:
        yield office


@pytest.fixture(scope="session")
def postgres_server():
    if not postgres.programs():
        _skip_except_in_ci("PostgreSQL is not installed")
    with postgres.postgres_server() as url:
        yield url


@pytest.fixture
def database_url(request):
    """None, for SQLite, unless the test is marked `both_databases`."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return None
    url, name = request.getfixturevalue("postgres_server"), f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{url}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{url}/{name}"


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("both_databases"):
        quick = marker.kwargs.get("quick", "sqlite") if postgres.programs() else "sqlite"
        marks = {name: [] if quick in (name, "both") else [pytest.mark.slow] for name in ("sqlite", "postgresql")}
        metafunc.parametrize("database_url", [pytest.param(it, marks=marks[it]) for it in marks], indirect=True)


@pytest.fixture(scope="session")
def new_data_folder(tmp_path_factory):
    """Copying this is quicker than migrating."""
    Server(data := tmp_path_factory.mktemp("new"), database_url=None).stop()
    return data


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, new_data_folder):
    with closing(
        SharedServer(lambda: shutil.copytree(new_data_folder, tmp_path_factory.mktemp("shared") / "data"))
    ) as shared_server:
        yield shared_server


@pytest.fixture
def server(request, tmp_path, model, database_url, shared_server, new_data_folder):
    if request.node.get_closest_marker("reuses_server") and not database_url:
        yield shared_server.acquire(model)
        shared_server.release()
        return
    shared_server.close()  # DBOS allows one server in a process.
    if not database_url:
        shutil.copytree(new_data_folder, tmp_path / "data", dirs_exist_ok=True)
    server = Server(
        tmp_path / "data",
        database_url=database_url,
        model="openai:scripted",
        model_base_url=f"{model.url}/v1",
        model_api_key="the-default-key",
    )
    yield server
    server.stop()


@pytest.fixture
def begin(model):
    """Starts a run and waits until it asks the model, so that the test can go on with `model.does`."""

    def begin(digital_human):
        asked = len(model.requests)
        run = digital_human.start()
        eventually(lambda: len(model.requests) > asked)
        return run

    return begin


@pytest.fixture
def drive(server, model, site, begin):
    """Starts a run of a Digital Human, or of a new one whose login is at `site`, after changing it."""
    return partial(Driver, server, model, site, begin)


@pytest.fixture
def driver(drive):
    return drive()


def _running(start):
    try:
        with start() as system:
            yield system
    except systems.NotInstalled as error:
        _skip_except_in_ci(str(error))


def _skip_except_in_ci(reason):
    assert not os.environ.get("CI"), reason
    pytest.skip(reason)


@pytest.fixture(scope="session")
def gitea():
    yield from _running(systems.gitea)


@pytest.fixture(scope="session")
def trac():
    yield from _running(systems.trac)


@pytest.fixture(scope="session")
def wordpress():
    yield from _running(systems.wordpress)


@pytest.fixture(scope="session")
def django_admin():
    yield from _running(systems.django_admin)


@pytest.fixture(scope="session")
def streamlit():
    yield from _running(systems.streamlit)


@pytest.fixture(scope="session")
def vendure():
    yield from _running(systems.vendure)


@pytest.fixture
def admin_url(django_admin):
    """For a test that needs Django's admin with only the users that it started with."""
    django_admin.reset()
    return django_admin.url


@pytest.fixture
def open_store(tmp_path):
    with ExitStack() as stack:
        yield lambda name="store", **settings: stack.enter_context(
            closing(StandaloneStore(tmp_path / name, **settings))
        )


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
