"""The machine's clock is 30 days ahead for a moment."""

from contextlib import contextmanager

import pytest

from tests.support.packages import REPORTS, package, scheduled
from tests.support.triggers import ECHOES, Trigger
from tests.support.waiting import eventually


@contextmanager
def ahead(clock):
    true_time = clock.now()
    clock.advance(days=30)
    yield
    clock.set(true_time)


@pytest.mark.parametrize("is_down", [False, True], ids=["running", "down"])
def test_a_schedule_goes_on_from_the_true_time(server, is_down):
    it = server.install(package(REPORTS, subscriptions=scheduled(every="10s")))
    with ahead(server.clock):
        it.finished_runs(1)
        if is_down:
            server.stop()
    if is_down:
        server.start()
    eventually(lambda: it.get()["next_due"][0] == "2027-01-04T08:00:10Z")
    # The first due time has had its run.
    server.clock.advance(seconds=10)
    eventually(lambda: it.get()["next_due"][0] == "2027-01-04T08:00:20Z")
    server.clock.advance(seconds=10)
    assert [run["trigger"]["due_at"][11:19] for run in it.finished_runs(2)] == ["08:00:20", "08:00:10"]


def test_a_feed_is_read_again(server, site):
    site.pages["/feed"] = '<rss version="2.0"><channel><title>News</title></channel></rss>'
    feed = Trigger(server.install(package(ECHOES)), "rss", url=f"{site.url}/feed", every="5m").until_it_works()
    with ahead(server.clock):
        eventually(lambda: feed.get()["checked_at"].startswith("2027-02"))
    assert eventually(lambda: feed.get()["checked_at"].startswith("2027-01"))


def test_a_body_is_a_repeat_for_only_a_minute(server):
    it = server.install(package(ECHOES))
    hook, witness = Trigger(it, "webhook"), server.install(package(REPORTS, subscriptions=scheduled(every="1h")))
    with ahead(server.clock):
        witness.finished_runs(1)
        hook.post({})
        hook.handled_deliveries(1)
    eventually(lambda: witness.get()["next_due"][0].startswith("2027-01"))
    server.clock.advance(seconds=61)
    hook.post({})
    assert len(hook.deliveries()) == 2
