"""What a model is sent while it closes five issues on Gitea, one page after another."""

import re
from contextlib import closing

from benchmarks.rig import Figure, deskhand, settings_for
from tests.support.model import ScriptedModel, call, report, results_in
from tests.support.packages import package
from tests.support.systems import gitea

CLOSES = 5
MOST_CHARACTERS = 150_000


def measure(folder, _):
    with (
        gitea(issues=25) as system,
        closing(ScriptedModel()) as model,
        deskhand(folder, **settings_for(model)) as owner,
    ):
        login = [{"url": system.url, "label": "Gitea"}]
        clerk = owner.install(package(system_prompt="Close the five newest issues.", browser_login=login))
        clerk.sign_in(system.login)
        clerk.change(mode="act")
        for work, replies in (("as its instructions ask", _together), ("with one call in each reply", _one_by_one)):
            model.requests.clear()
            closed = []
            steps = replies(system, model, closed)
            model.rule = lambda _, steps=steps: next(steps)
            assert clerk.run()["status"] == "succeeded"
            assert [system.issue(number)["state"] for number in closed] == ["closed"] * CLOSES
            sent = sum(len(request.body.decode()) for request in model.requests)
            yield Figure(
                f"A model lists Gitea's issues and closes {CLOSES}, {work}",
                f"{sent:,} characters in {len(model.requests)} requests",
                f"{MOST_CHARACTERS:,} characters",
                sent <= MOST_CHARACTERS,
            )


def _together(system, model, closed):
    """The click on one issue, and the opening of the next, are one reply."""
    yield call("browser_navigate", url=system.issues_url)
    click = []
    for number in _newest(model):
        yield click + call("browser_navigate", url=f"{system.issues_url}/{number}")
        click = _close(model)
        closed.append(number)
    yield click
    yield report()


def _one_by_one(system, model, closed):
    for calls in _together(system, model, closed):
        yield from ([one] for one in calls)


def _newest(model):
    return re.findall(r'link "#(\d+)"', results_in(model.requests[-1])[-1])[:CLOSES]


def _close(model):
    return call(
        "browser_click", uid=re.search(r'\[(e\d+)\] button "Close Issue"', results_in(model.requests[-1])[-1])[1]
    )
