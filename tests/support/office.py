"""The demo's practice office, with the sample signed in to it."""

import json
import re

import httpx

from deskhand_cli.demo.office import PASSWORD, USER, Office
from deskhand_cli.demo.sample import KEYWORDS, adapted_sample
from deskhand_cli.launcher import network
from tests.support.model import call, opening_of, report, results_in
from tests.support.waiting import FakeClock, InBackground

DECIDED = [("T-1001", "approved"), ("T-1002", "approved"), ("T-1004", "rejected"), ("T-1005", "approved")]


def cookie_state(**cookies):
    return {"cookies": [{"name": name, "value": value, "domain": "127.0.0.1"} for name, value in cookies.items()]}


class RunningOffice(Office):
    def __init__(self):
        self.clock = FakeClock()
        super().__init__(self.clock)
        listener = network.listen("127.0.0.1", 0)
        self.url = network.address_of(listener)
        self.close = InBackground(lambda: network.serving(self.app, listener)).close

    def login(self):
        response = httpx.post(f"{self.url}/login", data={"user": USER, "password": PASSWORD}, trust_env=False)
        return cookie_state(**response.cookies)

    def install_sample(self, owner, **config):
        """Imports the sample, sets its keywords and signs it in."""
        sample = owner.install(adapted_sample(self.url))
        sample.change(config=KEYWORDS | config)
        sample.sign_in(self.login())
        return sample


def follows_the_prompt(request):
    """Plays a model that takes the sample's steps, knowing only what the request tells it."""

    def script(skill, **params):
        return call("browser_run", file=f".claude/skills/{skill}/index.js", params=params)

    results = results_in(request)
    url = re.search(r"http://127\.0\.0\.1:\d+/", request.body.decode())[0]
    config = json.loads(opening_of(request).split("```json")[1].split("```")[0])
    steps = [call("mcp__ai-browser__browser_navigate", url=url), script("oa-todo-list", pageSize=100)]
    if len(results) >= 2:
        ids = [todo["id"] for todo in json.loads(results[1])["todos"] if "Leave request" in todo["title"]]
        if config["auto_approve"]:
            steps += [script("oa-approve", todoId=id, action="approve") for id in ids]
            steps += [script("oa-approved-list"), call("memory_update", append={"processed_todos": ids})]
        steps.append(report(f"Matched {', '.join(ids)}."))
    return steps[len(results)]
