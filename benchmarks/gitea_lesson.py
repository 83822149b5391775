"""What a lesson saves on Gitea: the same issues are closed by a model, and then by the lesson that its run teaches."""

import re
import time
from contextlib import closing

from playwright.sync_api import sync_playwright

from benchmarks.rig import Figure, deskhand, settings_for
from deskhand_service.chromium import find_chromium
from tests.support.lessons import judge_by, learn, let_it_act
from tests.support.model import ScriptedModel, call, report, results_in
from tests.support.packages import package
from tests.support.systems import gitea

ITEMS = 30
FEWER = 20
_BODY = "It happens on every account since the last release. A fix is on the main branch, and the reporter agrees."
_TASK = "Open the list of issues. Close each one that says that it has been fixed, and leave the others."


def measure(folder, scale):
    with gitea() as system, closing(ScriptedModel()) as model, deskhand(folder, **settings_for(model)) as owner:

        def add(count):
            return [system.add_issue(f"The export of report {n} hangs", _BODY) for n in range(count)]

        def run_closing(numbers):
            model.requests.clear()
            began, run = time.perf_counter(), clerk.start()
            while (run := owner.outcome(run))["status"] in ("queued", "running"):
                pass
            seconds = time.perf_counter() - began
            assert [system.history(number).count("close") for number in numbers] == [1] * len(numbers)
            return run, sum(len(request.body.decode()) for request in model.requests), len(model.requests), seconds

        clerk = owner.install(package(system_prompt=_TASK, browser_login=[{"url": system.url, "label": "Gitea"}]))
        clerk.sign_in(system.login)
        clerk.change(mode="act")
        for count in (5, max(round(ITEMS * scale), 2)):
            clerk.change(mode="act", decider="model")
            replies = _as_a_model_would(system, model, numbers := add(count))
            model.rule = lambda _, replies=replies: next(replies)
            run, by_model, requests, _ = run_closing(numbers)
            learn(owner, clerk, run)
            let_it_act(clerk)
            judge_by(model, lambda _: "Close Issue")
            run, by_lesson, judgements, seconds = run_closing(add(count))
            assert {write["state"] for write in run["writes"]} == {"verified"}
            yield Figure(
                f"Closing {count} Gitea issues by a lesson, against the model's own run",
                f"{by_model / by_lesson:.0f} times fewer characters: {by_lesson:,} in {judgements} requests, "
                f"against {by_model:,} in {requests}",
                f"{FEWER} times fewer, and one request for each item",
                by_model >= FEWER * by_lesson and judgements <= count,
            )
        idle, _, requests, _ = run_closing([])
        yield Figure(
            "A lesson's run with nothing to do",
            f"{requests} requests",
            "0",
            requests == idle["usage"]["input_tokens"] == 0,
        )

        clerk.change(policy=clerk.get()["policy"] | {"item_rule": {"by": "all"}})
        *_, seconds = run_closing(add(count))
        bare = _seconds_by_playwright(system, add(count))
        yield Figure(
            f"A lesson's {count} Gitea issues, verified, against a Playwright script that clicks the same",
            f"{seconds / bare:.2f} times ({seconds:.1f} s against {bare:.1f} s)",
            "1.5 times",
            seconds <= 1.5 * bare,
        )


def _as_a_model_would(system, model, numbers):
    """At its cheapest: the click on one issue, and the opening of the next, are one reply."""
    yield call("browser_navigate", url=system.issues_url)
    click = []
    for number in numbers:
        yield click + call("browser_navigate", url=f"{system.issues_url}/{number}")
        page = results_in(model.requests[-1])[-1]
        click = call("browser_click", uid=re.search(r'\[(e\d+)\] button "Close Issue"', page)[1])
    yield click
    yield report()


def _seconds_by_playwright(system, numbers):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium(None)).new_page()
        page.context.add_cookies([{"path": "/"} | cookie for cookie in system.login["cookies"]])
        page.goto(system.url)
        began = time.perf_counter()
        page.goto(system.issues_url)
        for number in numbers:
            page.goto(f"{system.issues_url}/{number}")
            page.get_by_role("button", name="Close Issue").click()
            page.get_by_role("button", name="Reopen").wait_for()
        return time.perf_counter() - began
