"""What one replica does when another falls silent, or is only thought to have."""

import asyncio
import sqlite3
from contextlib import AsyncExitStack, closing

import httpx
import psycopg
import pytest

from deskhand_browser.app import create_app
from deskhand_contracts.browser import BrowserCall, BrowserClient, Destinations, Verdict
from deskhand_service.settings import Settings
from tests.support.model import call
from tests.support.waiting import FakeClock, eventually

on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)

WRITES_WHEN_TOLD = "async () => { await fetch('/wait'); await fetch('/pay', { method: 'POST' }) }"


@on_postgresql
def test_a_browser_replica_that_has_lost_its_session_sends_no_more(database_url, site):
    site.pages |= {"/wait": lambda _: eventually(lambda: site.seen("/pay")) and {}, "/pay": {}}
    rules = {"profile": "p", "destinations": Destinations(named=[site.url])}
    call = BrowserCall(id="c1", last_url=site.url, command={"do": "evaluate", "function": WRITES_WHEN_TOLD}, **rules)

    async def sending_all(client):
        reply = await client.call("run_1", call)
        while verdicts := {entry.id: Verdict(fate="send") for entry in reply.waiting}:
            reply = await client.call("run_1", call.model_copy(update={"verdicts": verdicts}))
        return reply

    async def two_replicas():
        async with AsyncExitStack() as stack:
            clients = []
            for _ in "12":
                app = create_app(Settings(database_url=database_url, service_key="key"), FakeClock())
                await stack.enter_async_context(app.router.lifespan_context(app))
                clients.append(BrowserClient("http://browser", "key", httpx.ASGITransport(app)))
            cut_off = asyncio.create_task(sending_all(clients[0]))
            await asyncio.to_thread(eventually, lambda: site.seen("/wait"))
            site.pages["/wait"] = {}
            [sent] = (await sending_all(clients[1])).journal
            assert (await cut_off).journal == [sent]

    asyncio.run(two_replicas())
    assert len(site.writes) == 1


@on_postgresql
def test_a_runner_is_taken_for_dead_after_18_seconds_of_silence(server, database_url):
    with psycopg.connect(database_url, autocommit=True) as database:

        def pass_beats(count, is_alive):
            for _ in range(count):
                database.execute("UPDATE runner_replicas SET beats = beats + %s WHERE id = 'other'", [int(is_alive)])
                server.clock.pass_sleep_of(3)
            server.clock.pass_sleep_of(3)
            return "other" in [id for (id,) in database.execute("SELECT id FROM runner_replicas")]

        database.execute("INSERT INTO runner_replicas VALUES ('other', 0)")
        assert pass_beats(10, is_alive=True)
        assert not pass_beats(6, is_alive=False)


def test_a_runner_that_was_taken_for_dead_records_no_more_and_leaves_the_browser_open(server, driver, model, caplog):
    caplog.set_level("INFO")
    driver.opens("<p>Page")
    with closing(sqlite3.connect(server.data / "runner.db")) as other_runner, other_runner:
        other_runner.execute("UPDATE runner_runs SET fencing_token = fencing_token + 1")
    model.will(call("Write", file_path="late.txt", content="Late"))
    eventually(lambda: "Run superseded" in caplog.text)
    assert "late.txt" not in str(server.events(driver.run))
    assert "DELETE /internal/sessions" not in caplog.text
