from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.model import call, opening_of, report, results_in
from tests.support.packages import ASKS, REPORTS, package, scheduled
from tests.support.waiting import eventually


def test_each_kind_of_report(server, model):
    helper = server.install()
    model.will(
        report("Halfway.", "milestone") + report("A table.", "output"),
        call("report_to_user", type="run_complete", summary="All done.", data="- one")
        + call("Write", file_path="late", content=""),
    )
    run = helper.run()
    assert run["status"] == "succeeded"
    assert run["report"] == "A table.\n\nAll done.\n\n- one"
    assert [event["kind"] for event in server.events(run, "reported")] == ["milestone", "output", "run_complete"]
    assert not (server.workspace() / "late").exists()

    model.will(report("Nothing new.", "run_skipped"), report("It broke.", "run_failed"))
    assert [(run["status"], run["reason"]) for run in (helper.run(), helper.run())] == [
        ("skipped", "Nothing new."),
        ("failed", "It broke."),
    ]
    assert len(model.requests) == 4


@pytest.mark.both_databases(quick="both")
def test_a_question_waits_across_a_restart_and_its_first_answer_is_final(server, model):
    helper = server.install()
    model.will(report("Approve\0 it?", "escalation", choices=["Yes", "No"]), report())
    run = helper.run()
    assert run["status"] == "waiting"
    assert helper.get()["state"] == "waiting"
    server.clock.advance(days=3)
    server.restart()
    assert server.http.post(f"{helper.path}/runs").status_code == 409

    [question] = server.questions()
    path = f"/questions/{question['id']}/answer"
    assert [server.http.post(path, json=bad).status_code for bad in ({}, {"choice": "Maybe"})] == [422, 422]
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda choice: server.http.post(path, json={"choice": choice}), ["Yes", "No"] * 2))
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]

    resumed = server.outcome(run)
    assert resumed["status"] == "succeeded"
    assert resumed["usage"]["seconds"] == 0
    assert len(model.requests) == 2
    assert server.get(f"/questions/{question['id']}")["answer"]["choice"] in results_in(model.requests[1])[0]


def test_a_question_with_parts_takes_an_answer_for_each(server, model):
    parts = [{"question": "Which day?", "choices": ["Mon", "Tue"]}, {"question": "Why?"}]
    model.will(call("report_to_user", type="escalation", questions=parts), report())
    server.install().run()
    server.answer(answers=[{"choice": "tue"}, {"text": "Because."}])
    assert results_in(model.requests[1]) == ['{"answers":[{"choice":"Tue"},{"text":"Because."}]}']


def test_an_unanswered_question_expires_if_the_package_says_so(server):
    helper = server.install(package(ASKS, escalation={"timeout_hours": 2}))
    helper.run()
    server.clock.advance(hours=2)
    [run] = helper.finished_runs(1)
    assert run["status"] == "failed"
    assert "no answer within 2 h" in run["reason"]
    assert server.questions() == []


def test_a_package_can_forbid_questions(server):
    assert "may not ask" in server.install(package(ASKS, escalation={"enabled": False})).run()["reason"]


def test_stopping_ends_a_hung_run_and_withdraws_a_question(server, begin):
    for run in (begin(server.install()), server.install(package(ASKS)).run()):
        assert server.send("POST", f"/runs/{run['id']}/stop")["status"] == "stopped"
    assert server.questions() == []


@pytest.mark.limit("DESKHAND_DEADLINE_MINUTES")
def test_a_hung_run_ends_at_its_deadline_and_says_why(server, begin):
    helper = server.install()
    assert helper.get()["deadline_minutes"] == 60
    helper.change(deadline_minutes=1)
    run = begin(helper)
    server.clock.advance(seconds=59)
    assert server.get(f"/runs/{run['id']}", wait=0.2)["status"] == "running"
    server.clock.advance(seconds=1)
    ended = server.outcome(run)
    assert ended["status"] == "failed"
    assert ended["usage"]["seconds"] == 60
    assert "deadline of 1 min" in ended["reason"]


@pytest.mark.both_databases(quick="both")
def test_one_run_at_a_time_and_a_repeated_request_gets_the_same_one(server):
    helper = server.install()

    def start(key):
        return server.http.post(f"{helper.path}/runs", headers={"Idempotency-Key": key})

    with ThreadPoolExecutor() as pool:
        replies = dict(zip("abcd", pool.map(start, "abcd"), strict=True))
    [winner] = [key for key, reply in replies.items() if reply.status_code != 409]
    assert start(winner).json()["id"] == replies[winner].json()["id"]
    assert len(helper.runs()) == 1


@pytest.mark.limit("DESKHAND_MAX_RUNS")
def test_at_most_ten_runs_work_at_once_and_the_rest_go_in_order(server, model):
    model.rule = model.hang
    runs = [server.install().start(f"run {n}") for n in range(12)]
    eventually(lambda: len(model.requests) == 10)
    assert server.get(f"/runs/{runs[-1]['id']}", wait=1.5)["status"] == "queued"
    assert len(server.get("/runs", status="running")["items"]) == 10

    server.send("POST", f"/runs/{runs[0]['id']}/stop")
    eventually(lambda: len(model.requests) == 11)
    assert "run 10" in opening_of(model.requests[10])


@pytest.mark.limit("ending.FAILURES_BEFORE_PAUSE")
def test_five_failures_in_a_row_pause_it(server):
    routine = "async (run) => { if (run.trigger.input) throw new Error('no luck') }"
    helper = server.install(package(routine, subscriptions=scheduled(every="1h")))
    for fails in [True] * 4 + [False] + [True] * 4:
        helper.run(fails)
    assert not helper.get()["paused"]
    helper.run(True)
    assert "5 failures in a row. The last: The routine failed: no luck" in helper.get()["paused_reason"]
    assert helper.get()["next_due"] == []
    helper.change(paused=False)
    helper.run(True)
    assert not helper.get()["paused"]


@pytest.mark.parametrize("cycle", [["a"], ["a", "b"]])
def test_a_model_that_repeats_itself_is_stopped_early(server, model, cycle):
    model.rule = lambda _: call("memory_read", field=cycle[len(model.requests) % len(cycle)])
    run = server.install().run()
    assert run["status"] == "failed"
    assert len(model.requests) == 5 * len(cycle) + 1
    assert "repeated the same call (memory_read" in run["reason"]


def test_a_repeated_call_with_new_results_is_let_be_for_a_while(server, model):
    model.rule = lambda _: call("memory_update", increment={"n": 1}) + call("memory_read", field="n")
    helper = server.install()
    assert "25 times" in helper.run()["reason"]
    assert helper.memory == {"n": 25}


def test_a_shutdown_does_not_end_a_run_or_repeat_its_steps(server, model, begin):
    helper = server.install()
    run = begin(helper)
    model.does("memory_update", increment={"n": 1})
    server.restart()
    eventually(lambda: len(model.requests) == 3)
    model.will(report())
    assert server.outcome(run)["status"] == "succeeded"
    assert helper.memory == {"n": 1}
    assert model.requests[1].body == model.requests[2].body


def test_lists_come_newest_first_in_pages(server):
    helper = server.install(package(REPORTS))
    ids = [helper.run()["id"] for _ in range(3)]
    first = server.get(f"{helper.path}/runs", limit=2)
    second = server.get(f"{helper.path}/runs", limit=2, after=first["next"])
    assert [run["id"] for run in first["items"] + second["items"]] == ids[::-1]
    assert second["next"] is None

    steps = server.get(f"/runs/{ids[0]}/steps", limit=3)
    rest = server.get(f"/runs/{ids[0]}/steps", after=steps["next"])["items"]
    assert [(step["actor"], step["event"]["type"]) for step in rest] == [("routine", "decided"), ("owner", "triggered")]


def test_a_line_longer_than_its_head_is_worked_off_in_order(server, model, begin):
    server.restart(max_runs=1)
    first = begin(server.install())
    rest = [server.install(package("async () => String(Math.random())")).start() for _ in range(7)]
    model.will(report())
    assert {server.outcome(run)["status"] for run in [first, *rest]} == {"succeeded"}
    last_steps = [int(server.get(f"/runs/{run['id']}/steps")["items"][0]["id"]) for run in rest]
    assert last_steps == sorted(last_steps)
