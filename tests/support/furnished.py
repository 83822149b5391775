"""A server with something on every page of the console."""

from tests.support.desk import Desk
from tests.support.packages import package

FAILS_IN_THE_BROWSER = """async (run) => {
  await run.call('browser_navigate', { url: run.config.site })
  await run.call('browser_run', { file: '.claude/skills/broken/index.js' })
}"""
ASKS = """async (run) => {
  await run.call('Write', { file_path: 'reports/week.md', content: run.trigger.input })
  await run.call('report_to_user', { type: 'escalation', message: run.trigger.input, choices: ['Reopen', 'Leave it'] })
  return run.trigger.input
}"""


def furnish(server, office, site):
    """Returns the address of each page, by a name."""
    sample = office.hire(server)
    sample.run()
    sample.change(mode="act")
    acted = sample.run()

    desk = Desk(site)
    broken = {"skills/broken/index.js": "async () => document.querySelector('#list').rows"}
    failed = server.install(desk.package(FAILS_IN_THE_BROWSER, broken), name="Invoice checker").run()
    careful = server.install(desk.guarded(), name="Purchase orders")
    careful.change(mode="ask")
    careful.run(["PO-7"])
    server.install(package(ASKS), name="Ticket triage").run("Ticket **4182** was closed with no reply. Reopen it?")
    required = [{"key": "team", "label": "Team", "type": "string", "required": True}]
    fresh = server.install(package(config_schema=required), name="Weekly digest")
    server.send("POST", "/tokens", {"name": "Dashboard", "scopes": ["read"], "tied_to": sample.id})

    return {
        "home": "/",
        "import": "/new",
        "write": "/new?way=write",
        "activity": sample.path,
        "fresh": fresh.path,
        **{tab: f"{sample.path}/{tab}" for tab in ("settings", "memory", "ledger", "files", "editor")},
        "script": f"{sample.path}/editor?file=skills/oa-todo-list/index.js",
        "file": f"/workspaces/{sample.get()['workspace_id']}/files?file=reports/week.md",
        "run": f"/runs/{acted['id']}",
        "failed": f"/runs/{failed['id']}",
        "watch": f"/runs/{failed['id']}/watch",
        "question": f"/questions/{server.questions()[0]['id']}",
        **{name: f"/{name}" for name in ("model", "access", "workspaces", "audit", "docs", "pair", "missing")},
    }
