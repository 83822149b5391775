"""A package with no `deskhand` block, on a site with SSO, an API on a second host and a list that is read by POST."""

import asyncio
import json
import secrets
from contextlib import closing
from urllib.parse import parse_qs

import pytest

from deskhand_cli.sign_in import fresh_browser
from deskhand_service.chromium import note_needs, read_login
from deskhand_service.settings import Settings
from tests.support.approval_site import states
from tests.support.model import call, report, results_in
from tests.support.packages import package
from tests.support.site import Reply, Site


class Company:
    """The app's own login lasts for one page, so every visit goes through the SSO, which posts back to it."""

    def __init__(self, app, sso, api):
        self.app, self.sso, self.api = app, sso, api
        self.results = {"1": None, "2": None}
        self._tickets = set()
        app.pages |= {"/": self._home, "/callback": self._callback}
        sso.pages["/authorize"] = self._authorize
        api.pages["/gateway"] = self._gateway

    def _home(self, request):
        ticket = request.cookies.get("ticket")
        if ticket not in self._tickets:
            return Reply("", 302, {"Location": f"{self.sso.url}/authorize"})
        self._tickets.remove(ticket)
        return "<p id='me'>Signed in<script>window.token = 'api-token'</script>"

    def _authorize(self, request):
        if request.cookies.get("sso") != "yes" and request.body != b"password=hunter2":
            return "<form method='post'><input type='password' name='password'><button>Sign in</button></form>"
        self._tickets.add(ticket := secrets.token_hex(8))
        form = (
            f"<form method='post' action='{self.app.url}/callback'><input name='SAMLResponse' value='{ticket}'></form>"
        )
        return Reply(f"{form}<script>document.forms[0].submit()</script>", headers={"Set-Cookie": "sso=yes"})

    def _callback(self, request):
        ticket = parse_qs(request.body.decode())["SAMLResponse"][0]
        return Reply("", 303, {"Location": "/", "Set-Cookie": f"ticket={ticket}"})

    def _gateway(self, request):
        cors = {"Access-Control-Allow-Origin": self.app.url, "Access-Control-Allow-Headers": "Authorization"}
        if request.method == "OPTIONS" or request.headers["Authorization"] != "api-token":
            return Reply({}, 200 if request.method == "OPTIONS" else 401, cors)
        if request.json["op"] == "decide":
            self.results[request.json["id"]] = request.json["result"]
        return Reply({"items": [{"id": id, "result": result} for id, result in self.results.items()]}, headers=cors)

    def package(self):
        ask = f"""const ask = async (body) => (await fetch('{self.api.url}/gateway',
          {{ method: 'POST', headers: {{ Authorization: token }}, body: JSON.stringify(body) }})).json()"""
        scripts = {
            "skills/list/index.js": f"""async ({{ result = null }}) => {{ {ask}
              return {{ items: (await ask({{ op: 'list' }})).items.filter((item) => item.result === result) }} }}""",
            "skills/decide/index.js": f"""async ({{ todoId, result }}) => {{ {ask}
              await ask({{ op: 'decide', id: todoId, result }}) }}""",
        }
        cap = {"key": "max_per_run", "label": "Most", "type": "number", "default": 5}
        return package(files=scripts, browser_login=[{"url": self.app.url, "label": "OA"}], config_schema=[cap])

    def model(self, request):
        results = results_in(request)
        steps = [call("browser_navigate", url=self.app.url), call("browser_run", file=".claude/skills/list/index.js")]
        for item in json.loads(results[1])["items"] if results[1:] and results[1].startswith("{") else []:
            params = {"todoId": item["id"], "result": "approved" if item["id"] == "1" else "rejected"}
            steps.append(call("browser_run", file=".claude/skills/decide/index.js", params=params))
        return [*steps, report()][len(results)]

    async def sign_in(self):
        async with fresh_browser(Settings().browser, windowed=False) as context:
            needs, page = note_needs(context), await context.new_page()
            await page.goto(self.app.url)
            await page.fill("input", "hunter2")
            await page.click("button")
            await page.wait_for_selector("#me")
            return (await read_login(context, {})).model_dump(by_alias=True) | {"signIn": needs.model_dump()}


@pytest.fixture
def company(site, other_site):
    with closing(Site()) as api:
        yield Company(site, other_site, api)


@pytest.fixture
def helper(server, model, company):
    model.rule = company.model
    return server.install(company.package())


def test_a_login_notes_what_it_used_without_the_password(company, helper):
    # 1. Sign in, and confirm what that used.
    noted = helper.sign_in(asyncio.run(company.sign_in()))["to_confirm"]
    assert noted["origins"] == [company.app.url, company.sso.url]
    assert "hunter2" not in json.dumps(noted)


@pytest.mark.slow
def test_the_owners_few_steps(server, company, helper):
    helper.sign_in(asyncio.run(company.sign_in()))
    assert helper.run()["blocked_origins"] == [company.sso.url]
    assert "/callback" in server.cli("login", "Helper", "--confirm").stdout

    # 2. Open the API's host, and 3. mark the list as a read.
    assert helper.run()["blocked_origins"] == [company.api.url]
    server.send("POST", f"{helper.path}/allowed-origins", {"origin": company.api.url})
    [listing] = helper.run()["writes"]
    server.send("POST", f"/writes/{listing['id']}/mark-as-read")
    assert states(helper.run()) == ["held", "held"]
    assert company.results == {"1": None, "2": None}

    # 4. Leave rehearsal, and take the draft, adding how to read each result back.
    acting = helper.change(mode="act")
    assert "No actions are declared" in acting["warnings"][0]["message"]
    [action] = acting["draft_policy"]["actions"]
    assert action["script"] == ".claude/skills/decide/index.js"
    assert action["key"] == ["todoId"]
    assert action["max_per_run"] == "max_per_run"
    action["verify"] = [
        {"when": result, "script": ".claude/skills/list/index.js", "params": result, "list": "items", "field": "id"}
        for result in ({"result": "approved"}, {"result": "rejected"})
    ]
    helper.change(policy=acting["draft_policy"])

    run = helper.run()
    assert run["status"] == "succeeded"
    assert states(run) == ["verified", "verified"]
    assert company.results == {"1": "approved", "2": "rejected"}
