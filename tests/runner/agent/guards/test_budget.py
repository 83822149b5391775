import pytest

from tests.support.model import call, report
from tests.support.packages import package, scheduled

WRITES_TEN = (
    "async (run) => { for (let n = 0; n < 10; n++) await run.call('Write', { file_path: `${n}`, content: '' }) }"
)


@pytest.fixture
def busy_model(model):
    model.rule = lambda _: call("memory_read", field=f"field {len(model.requests)}")
    return model


def test_a_token_budget_holds_when_the_provider_reports_no_usage(server, busy_model):
    busy_model.usage = False
    helper = server.install()
    helper.change(budget={"per_run": {"tokens": 10_000}})
    run = helper.run()
    assert run["status"] == "failed"
    assert "10,000 tokens a run" in run["reason"]
    usage = run["usage"]
    assert 0 < usage["estimated_tokens"] == usage["input_tokens"] + usage["output_tokens"] <= 10_000
    assert sum(len(request.body) for request in busy_model.requests) / 4 < usage["input_tokens"]
    assert busy_model.requests[-1].json["max_tokens"] < 10_000 - usage["input_tokens"]


@pytest.mark.limit("budget")
def test_a_step_budget_is_checked_before_each_call(server):
    helper = server.install(package(WRITES_TEN))
    helper.change(budget={"per_run": {"steps": 3}})
    assert "3 steps a run" in helper.run()["reason"]
    assert sorted(path.name for path in server.workspace().iterdir()) == ["0", "1", "2"]


def test_a_step_budget_spares_the_final_report(server, model):
    helper = server.install(package(WRITES_TEN))
    helper.change(budget={"per_run": {"steps": 3}})

    helper.change(decider="model")
    model.will(*[call("memory_read")] * 3, report())
    assert helper.run()["status"] == "succeeded"


def test_a_days_budget_spans_runs_and_starts_again_the_next_day(server):
    helper = server.install(package(WRITES_TEN, subscriptions=scheduled(every="12h")))
    assert helper.change(budget={"per_day": {"steps": 15}})["budget"]["per_run"]["steps"] == 1000
    assert [helper.run()["status"] for _ in range(2)] == ["succeeded", "failed"]
    server.clock.advance(hours=12)
    assert "15 steps a day is used up" in helper.finished_runs(3)[0]["reason"]
    server.clock.advance(hours=12)
    assert helper.finished_runs(4)[0]["status"] == "succeeded"


def test_a_money_budget_needs_a_price(server, busy_model):
    helper = server.install()
    helper.change(budget={"per_day": {"usd": 0.01}})
    assert "price is not known" in helper.run()["reason"]
    assert busy_model.requests == []


def test_a_money_budget_holds(server, busy_model):
    helper = server.install()
    helper.change(budget={"per_day": {"usd": 0.01}})
    helper.change(model={"name": "openai:scripted", "price": {"input": 1, "output": 10}})
    run = helper.run()
    assert "$0.01 a day" in run["reason"]
    assert 0 < run["usage"]["usd"] == pytest.approx(len(busy_model.requests) * 0.0002)
    assert run["usage"]["usd"] <= 0.01


@pytest.mark.both_databases
def test_totals_by_digital_human_model_and_day(server, model):
    model.rule = lambda _: report()
    first, second = server.install(), server.install()
    second.change(model={"name": "openai:gpt-4o"})
    first.run(), second.run()
    server.clock.advance(days=1)
    first.run()

    def totals(by, key):
        return {total[key]: total["usage"]["input_tokens"] for total in server.get("/usage", by=by)["items"]}

    assert totals("digital_human", "digital_human_id") == {first.id: 200, second.id: 100}
    assert totals("model", "model") == {"openai:scripted": 200, "openai:gpt-4o": 100}
    assert totals("day", "day") == {"2027-01-04": 200, "2027-01-05": 100}
    assert server.get("/usage", digital_human_id=second.id)["items"][0]["usage"]["usd"] > 0


def alerts(server):
    return [it["title"] for it in server.get("/notifications")["items"] if it["kind"] == "alert"]


@pytest.fixture
def spent(server, busy_model):
    """An hourly Digital Human whose run has just met its daily budget."""
    helper = server.install(package(subscriptions=scheduled(every="1h")))
    helper.change(budget={"per_day": {"tokens": 1_000}})
    assert "1,000 tokens a day" in helper.run()["reason"]
    return helper


def test_a_new_digital_human_has_a_daily_budget(server):
    assert server.install().get()["budget"]["per_day"]["tokens"] == 20_000_000


def test_the_daily_budget_can_be_lifted(server):
    assert server.install().change(budget={"per_day": {"tokens": None}})["budget"]["per_day"]["tokens"] is None


def test_the_owner_is_told_once_that_the_daily_budget_is_reached(server, spent):
    server.clock.advance(hours=1)
    spent.finished_runs(2)
    assert alerts(server) == ["Helper has reached its daily budget"]


def test_due_times_after_the_daily_budget_are_skipped_and_do_not_fail(server, spent):
    server.clock.advance(hours=1)
    assert spent.finished_runs(2)[0]["status"] == "skipped"


def test_a_raised_daily_budget_lets_it_run_at_once(spent, model):
    spent.change(budget={"per_day": {"tokens": 1_000_000}})
    model.rule = lambda _: report()
    assert spent.run()["status"] == "succeeded"


def test_the_owner_is_told_when_the_last_run_spent_exactly_the_days_steps(server):
    helper = server.install(package(WRITES_TEN, subscriptions=scheduled(every="1h")))
    helper.change(budget={"per_day": {"steps": 10}})
    assert helper.run()["status"] == "succeeded"
    server.clock.advance(hours=1)
    helper.finished_runs(2)
    assert alerts(server) == ["Helper has reached its daily budget"]
