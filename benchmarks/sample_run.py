"""The sample's run, against a bare Playwright script that does the same work in a new context."""

import json
from contextlib import closing
from functools import partial
from itertools import count, islice

from playwright.sync_api import sync_playwright

from benchmarks.rig import Figure, deskhand, in_turn, settings_for
from deskhand_cli.demo.office import Todo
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
        by_model, by_routine = (office.install_sample(owner, auto_approve=True) for _ in range(2))
        by_model.change(decider="model")

        ids = map("T-{}".format, count())

        def new_requests():
            office.todos = {id: Todo(id, "Leave request", "Sales") for id in islice(ids, APPROVALS)}

        def run(sample):
            ended = owner.send("POST", f"{sample.path}/runs", {}, params={"wait": 90})
            assert [write["state"] for write in ended["writes"]] == ["verified"] * APPROVALS, json.dumps(ended)

        scripts = [partial(bare_script, browser, office, login, reloads) for reloads in (True, False)]
        *bare, model_time, routine_time = in_turn(
            12 * scale, *scripts, partial(run, by_model), partial(run, by_routine), before=new_requests
        )
    for script, time in zip(
        ("loads a page for each approval and check", "loads the page only once"), bare, strict=True
    ):
        measured = (
            f"{model_time / time:.1f} times: {model_time:,.0f} ms against {time:,.0f}. "
            f"By its routine, {routine_time / time:.1f} times"
        )
        yield Figure(f"The sample's run, against a script that {script}", measured, "3 times", model_time <= 3 * time)


def bare_script(browser, office, login, reloads):
    """It reads each approval back."""
    files = adapted_sample(office.url)
    context = browser.new_context(storage_state={"cookies": [it | {"path": "/"} for it in login["cookies"]]})
    (page := context.new_page()).goto(office.url)

    def script(skill, fresh=False, **params):
        if fresh and reloads:
            page.goto(office.url)
        return page.evaluate(files[f"skills/{skill}/index.js"].decode().partition("\n")[2], params)

    todos = script("oa-todo-list", fresh=True, pageSize=100)["todos"]
    assert len(todos) == APPROVALS
    for todo in todos:
        script("oa-approve", fresh=True, todoId=todo["id"])
        assert todo["id"] in [item["id"] for item in script("oa-approved-list", fresh=True)["items"]]
    script("oa-approved-list")
    context.close()
