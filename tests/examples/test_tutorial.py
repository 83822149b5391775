"""The sample, as the tutorial uses it, and each row of the tutorial's troubleshooting table."""

import pytest

from deskhand_cli.demo.sample import adapted_sample
from tests.support.office import DECIDED, follows_the_prompt
from tests.support.packages import package
from tests.support.waiting import eventually


@pytest.mark.parametrize("api", [pytest.param("openai", marks=pytest.mark.thorough), "anthropic"])
def test_a_model_reports_and_then_approves(server, model, office, api):
    sample = office.install_sample(server)
    sample.change(decider="model", model={"name": f"{api}:scripted", "base_url": f"{model.url}/v1", "api_key": "k"})
    model.rule = follows_the_prompt

    assert sample.run()["words"].startswith("Matched T-1001, T-1005.")
    assert office.decisions == []

    sample.change(config={"auto_approve": True})
    run = sample.run()
    assert run["status"] == "succeeded"
    assert office.decisions == [("T-1001", "approved"), ("T-1005", "approved")]
    assert sample.memory["processed_todos"] == ["T-1001", "T-1005"]
    assert run["usage"]["input_tokens"] == 700
    assert run["usage"]["output_tokens"] == 70
    assert {request.path for request in model.requests} == {
        "/v1/chat/completions" if api == "openai" else "/v1/messages"
    }
    assert "## Forbidden" in model.requests[0].body.decode()


@pytest.mark.both_databases
def test_the_routine_reports_approves_and_then_has_nothing_to_do(server, model, office):
    sample = office.install_sample(server)
    assert "Would approve: 3. Would reject: 1. For you to decide: 2." in sample.run()["report"]
    assert office.decisions == []

    sample.change(config={"auto_approve": True})
    assert [sample.run()["status"] for _ in range(2)] == ["succeeded", "skipped"]
    assert office.decisions == DECIDED
    assert sample.memory["total_approved"] == 3
    assert sample.memory["total_rejected"] == 1
    assert model.requests == []


@pytest.mark.thorough
def test_it_handles_no_more_than_its_limit_and_does_the_rest_on_schedule(server, office):
    sample = office.install_sample(server, auto_approve=True, max_approvals_per_run=3)
    assert "left for the next run: 1" in sample.run()["report"]
    assert office.decisions == DECIDED[:3]

    server.clock.advance(minutes=30)
    assert sample.finished_runs(2)[0]["trigger"]["type"] == "schedule"
    assert office.decisions == DECIDED


@pytest.mark.thorough
def test_an_expired_login_asks_once_and_holds_the_schedule_until_it_is_renewed(server, office):
    sample = office.install_sample(server, auto_approve=True)
    office.clock.advance(hours=9)
    run = sample.run()
    assert run["status"] == "waiting"

    for skipped in ("A scheduled run was skipped", "2 scheduled runs were skipped"):
        server.clock.advance(minutes=30)
        eventually(lambda skipped=skipped: skipped in sample.runs()[0]["reason"])
    assert [run["status"] for run in sample.runs()] == ["skipped", "waiting"]
    assert "waits for your answer" in sample.runs()[0]["reason"]
    [question] = server.questions()
    assert "has expired" in question["text"]
    assert office.decisions == []

    sample.sign_in(office.login())
    assert server.outcome(run)["status"] == "succeeded"
    assert office.decisions == DECIDED


@pytest.mark.thorough
def test_a_script_outside_the_workspace_is_not_allowed_and_an_imported_one_is(server, model, office, begin, tmp_path):
    outside = tmp_path / "index.js"
    outside.write_bytes(adapted_sample(office.url)["skills/oa-todo-list/index.js"])
    sample = office.install_sample(server)
    sample.change(decider="model")
    begin(sample)
    model.does("browser_navigate", url=office.url)

    assert "Path not allowed" in model.does("browser_run", file=str(outside))
    assert "T-1001" in model.does("browser_run", file=".claude/skills/oa-todo-list/index.js")


@pytest.mark.thorough
def test_it_does_not_run_by_itself_while_paused_or_without_a_subscription(server, office):
    paused, unscheduled, working = (
        office.install_sample(server),
        server.install(package()),
        office.install_sample(server),
    )
    assert paused.change(paused=True)["next_due"] == unscheduled.get()["next_due"] == []

    server.clock.advance(minutes=30)
    working.finished_runs(1)
    assert paused.runs() == unscheduled.runs() == []

    paused.change(paused=False)
    server.clock.advance(minutes=30)
    assert paused.finished_runs(1)[0]["status"] == "succeeded"


@pytest.mark.thorough
def test_an_item_that_the_system_lists_again_is_not_handled_twice(server, office):
    sample = office.install_sample(server, auto_approve=True)
    sample.run()
    office.todos["T-1001"].result = None
    server.restart()

    assert sample.run()["status"] == "skipped"
    assert office.decisions == DECIDED


@pytest.mark.thorough
def test_a_failing_scripts_error_is_in_the_report(server, office):
    files = adapted_sample(office.url)
    files["skills/oa-todo-list/index.js"] = files["skills/oa-todo-list/index.js"].replace(b"/api/", b"/wrong/")
    sample = server.install(files)
    sample.sign_in(office.login())

    run = sample.run()
    assert run["status"] == "failed"
    assert run["report"] == "The pending items could not be listed: HTTP 404"


def test_a_question_about_the_samples_script_says_that_it_rejects_and_what(server, office):
    sample = office.install_sample(server, approve_keywords="nothing has this", reject_keywords="no receipt")
    sample.change(mode="ask")
    run = sample.run()
    [question] = server.questions()
    assert question["text"].startswith("May it do this? `Reject: Expense claim")
    assert server.http.get(f"/runs/{run['id']}/screenshots/{question['writes'][0]['call_id']}").is_success
