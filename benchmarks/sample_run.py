"""The sample's run, against a bare Playwright script that makes the same requests in a new context."""

import json
from contextlib import closing

from playwright.sync_api import sync_playwright

from benchmarks.rig import Figure, deskhand, in_turn, settings_for
from deskhand_cli.demo.sample import adapted_sample
from deskhand_service.chromium import find_chromium
from tests.support.model import ScriptedModel
from tests.support.office import RunningOffice, follows_the_prompt

APPROVALS = 5


def measure(folder, scale):
    with (
        closing(RunningOffice()) as office,
        closing(ScriptedModel()) as model,
        deskhand(folder, **settings_for(model)) as owner,
        sync_playwright() as playwright,
    ):
        model.rule = follows_the_prompt
        browser, login = playwright.chromium.launch(executable_path=find_chromium(None)), office.login()
        by_model, by_routine = (office.hire(owner, auto_approve=True) for _ in range(2))
        by_model.change(decider="model")

        def new_requests():
            for todo in office.todos.values():
                todo.result = todo.result or "rejected"
            for _ in range(APPROVALS):
                office.add("Leave request", "Sales")

        def run(sample):
            ended = owner.send("POST", f"{sample.path}/runs", {}, params={"wait": 90})
            assert [write["state"] for write in ended["writes"]] == ["verified"] * APPROVALS, json.dumps(ended)

        works = (lambda: bare_script(browser, office, login), lambda: run(by_model), lambda: run(by_routine))
        bare, *ours = in_turn(15 * scale, *works, before=new_requests)
    for decider, time in zip(("an instant model", "its routine"), ours, strict=True):
        measured = f"{time / bare:.1f} times: {time:,.0f} ms against {bare:,.0f}"
        yield Figure(f"The sample's run, with {decider}", measured, "3 times a bare script", time <= 3 * bare)


def bare_script(browser, office, login):
    """It reads each approval back, as the guards do, but it has one page for all and records nothing."""
    files = adapted_sample(office.url)
    context = browser.new_context(storage_state={"cookies": [it | {"path": "/"} for it in login["cookies"]]})
    (page := context.new_page()).goto(office.url)

    def script(skill, **params):
        return page.evaluate(files[f"skills/{skill}/index.js"].decode().partition("\n")[2], params)

    todos = script("oa-todo-list", pageSize=100)["todos"]
    assert len(todos) == APPROVALS
    for todo in todos:
        script("oa-approve", todoId=todo["id"])
        assert todo["id"] in [item["id"] for item in script("oa-approved-list")["items"]]
    script("oa-approved-list")
    context.close()
