"""The example team, by the commands of its doc page."""

import json

from tests.support.packages import ROOT
from tests.support.waiting import eventually


def test_one_command_creates_it_and_it_reports(server, site, scripted_team):
    site.pages["/pricing"] = "<h1>Acme</h1><p>Pro costs $12 a month.</p>"
    created = server.cli("team", "create", ROOT / "examples" / "competitor-research")
    assert created.returncode == 0, created.stderr
    [team] = server.get("/teams")["items"]
    lead, scout, writer = (scripted_team[name] for name in ("Competitor research Lead", "Price scout", "Writer"))
    server.send(
        "POST", f"/digital-humans/{team['members'][1]['digital_human_id']}/allowed-origins", {"origin": site.url}
    )
    run = json.loads(server.cli("team", "run", "competitor", "--input", "Acme", "--no-wait", "--json").stdout)

    prices = lead.assigns("Price scout", "Acme's prices.")
    scout.does("browser_navigate", url=f"{site.url}/pricing")
    scout.does("Write", file_path="prices.md", content=scout.does("browser_snapshot"))
    scout.does("memory_update", set={"acme": 12})
    scout.does("team_update_task", taskId=prices, status="done", resultRef="prices.md")
    report = lead.assigns("Writer", "The report.")
    writer.does("Write", file_path="report.md", content=writer.does("team_read_artifact", ref="prices.md"))
    writer.does("team_update_task", taskId=report, status="done", resultRef="report.md")
    lead.completes("Acme's Pro costs $12.")

    assert eventually(lambda: server.outcome(run))["report"] == "Acme's Pro costs $12."
    assert "Pro costs $12 a month." in server.cli("team", "output", "competitor", "report.md").stdout
    assert server.get(f"/digital-humans/{team['members'][1]['digital_human_id']}/memory")["fields"] == {"acme": 12}
