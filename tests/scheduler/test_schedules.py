from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Barrier
from zoneinfo import ZoneInfo

import pytest
from sqlmodel import Session, select

from deskhand_contracts.scheduler import Schedule, Schedules
from deskhand_scheduler import timetable
from deskhand_scheduler.tables import ScheduleTickRow
from deskhand_service.database import Database
from deskhand_service.settings import Settings
from tests.support.packages import REPORTS, ROOT, package, scheduled
from tests.support.site import HANG_UP, Reply
from tests.support.standalone_service import standalone_service
from tests.support.waiting import FakeClock, eventually


def install(server, **schedule):
    return server.install(package(REPORTS, subscriptions=scheduled(**schedule)))


def test_due_times_are_shown_in_the_owners_zone_and_follow_it(server):
    daily = install(server, cron="0 18 * * *")
    assert daily.get()["next_due"][:2] == ["2027-01-04T18:00:00Z", "2027-01-05T18:00:00Z"]
    server.restart(timezone="Asia/Shanghai")
    assert daily.get()["next_due"][0] == "2027-01-04T18:00:00+08:00"


@pytest.mark.both_databases(quick="both")
def test_a_time_that_was_edited_and_then_paused_never_fires(server):
    edited, witness = install(server, cron="0 9 * * *"), install(server, cron="0 9,10 * * *")
    assert edited.change(schedules=[{"cron": "0 10 * * *"}])["next_due"][0] == "2027-01-04T10:00:00Z"
    server.clock.advance(hours=1)
    witness.finished_runs(1)
    edited.change(paused=True)
    server.restart()
    server.clock.advance(hours=1)
    witness.finished_runs(2)
    assert edited.runs() == []


def test_downtime_ends_in_one_catch_up_run_and_the_beat_is_kept(server):
    half_hourly = install(server, every="30m")
    server.stop()
    server.clock.advance(hours=5, minutes=10)
    server.start()
    half_hourly.finished_runs(1)
    server.restart()
    assert half_hourly.get()["next_due"][0] == "2027-01-04T13:30:00Z"
    server.clock.advance(minutes=20)
    assert [run["trigger"]["due_at"][11:16] for run in half_hourly.finished_runs(2)] == ["13:30", "08:30"]


def test_an_update_keeps_the_due_time_and_the_owners_override(server):
    hourly = install(server, every="1h")
    server.clock.advance(minutes=10)
    edited = package(REPORTS, description="Edited.", subscriptions=scheduled(every="1h"))
    assert server.upload("PUT", f"{hourly.path}/package", edited).json()["next_due"][0] == "2027-01-04T09:00:00Z"
    hourly.change(schedules=[{"every": "2h"}])
    assert server.upload("PUT", f"{hourly.path}/package", edited).json()["schedules"][0]["every"] == "2h"
    assert hourly.change(schedules=None)["schedules"][0]["every"] == "1h"


def test_frequency_bounds_the_owners_choice_and_never_overrides_cron(server):
    [subscription] = scheduled(cron="0 9 * * *")
    bounded = server.install(package(subscriptions=[subscription | {"frequency": {"default": "2h", "min": "1h"}}]))
    assert bounded.get()["next_due"][0] == "2027-01-04T09:00:00Z"
    for too_often in ({"every": "5m"}, {"cron": "*/5 * * * *"}):
        assert "from 1h" in bounded.try_change(schedules=[too_often]).json()["detail"]
    assert bounded.try_change(schedules=[{"every": "1h"}]).status_code == 200


def test_a_tick_is_sent_again_until_the_runner_confirms_it(tmp_path, site):
    replies = iter([HANG_UP, Reply(status=503), Reply(status=204)])
    site.pages["/internal/ticks"] = lambda _: next(replies)
    with standalone_service("scheduler", clock := FakeClock(), runner_url=site.url) as scheduler:
        body = {"by_target": {"a": {"revision": 1, "schedules": [{"every": "1h"}]}}}
        scheduler.patch("/targets", json=body)
        clock.advance(hours=1)
        clock.pass_sleep_of(2)
        clock.pass_sleep_of(2)
        clock.pass_sleep_of(10)
    assert len(site.requests) == 3
    assert len({request.body for request in site.requests}) == 1


@pytest.mark.both_databases(quick="both")
def test_two_schedulers_on_one_database_fire_a_due_time_once(database_url):
    url, zone, now = Settings(database_url=database_url).database_for("scheduler"), ZoneInfo("UTC"), FakeClock().now()
    with closing(Database(url)) as database:
        database.migrate("scheduler", ROOT / "services/scheduler/deskhand_scheduler/migrations")
        engine, together = database.engine.execution_options(writing=True), Barrier(2)
        with Session(engine) as session, session.begin():
            for target in range(50):
                timetable.set_schedules(
                    session, f"t{target}", Schedules(revision=1, schedules=[Schedule(every="1h")]), zone, now
                )

        def fire(_):
            together.wait()
            with Session(engine) as session, session.begin():
                timetable.fire_due(session, zone, now + timedelta(hours=1))
                return {(row.id, row.target) for row in session.exec(select(ScheduleTickRow))}

        with ThreadPoolExecutor() as pool:
            first, second = pool.map(fire, range(2))
    assert sorted(target for _, target in first | second) == sorted(f"t{target}" for target in range(50))


def test_a_repeated_or_outdated_tick_starts_no_run(tmp_path, server):
    hourly = install(server, every="1h")
    server.stop()
    settings = server.settings | {"registry_url": server.url, "scheduler_url": server.url}
    with standalone_service("runner", server.clock, **settings) as runner:
        for every, due_at in [("1h", "09:00"), ("1h", "09:00"), ("2h", "10:00")]:
            tick = {
                "id": "f",
                "target": hourly.id,
                "schedule": {"every": every},
                "due_at": f"2027-01-04T{due_at}:00Z",
            }
            assert runner.post("/ticks", json=tick).status_code == 204
    server.start()
    assert eventually(lambda: [run["status"] for run in hourly.runs()] == ["succeeded"])


def test_schedules_come_back_after_the_scheduler_has_lost_its_data(server):
    hourly = install(server, every="1h")
    server.stop()
    (server.data / "scheduler.db").unlink()
    server.start()
    assert eventually(lambda: hourly.get()["next_due"])[0] == "2027-01-04T09:00:00Z"
