import json

import pytest

from deskhand_cli.teams.file import read_team
from deskhand_dhp.findings import PackageError
from tests.support.model import call, report
from tests.support.scripted_team import Team
from tests.support.waiting import eventually

FILE = "name: 调研\ngoal: |\n  Compare.\n  Briefly.\nmembers:\n  - {name: Scout, role: Look.}\n"


@pytest.fixture
def team(server):
    def team(*arguments, **options):
        done = server.cli("team", *arguments, **options)
        return done.stdout + done.stderr

    return team


def test_a_team_is_created_only_once_its_proposed_members_are_confirmed(server, model, team):
    server.install(name="Writer")
    proposal = call("propose_members", members=[{"name": "Scout", "role": "Find prices."}])
    model.will(proposal, proposal)
    create = ("create", "--name", "Research", "--goal", "Compare.", "--member", "writ", "--ai")
    assert "Find prices." in team(*create, input="n\n")
    assert server.get("/teams")["items"] == []
    assert "Research Lead" in team(*create, input="y\n")
    assert "'Research' already" in team(*create)


@pytest.fixture
def research(server):
    return Team(server, "Writer", {"name": "Scout", "role": "Find prices."})


def test_a_member_is_changed_from_a_terminal(server, research, team):
    assert "Reads." in team("member", "res", "scout", "--duty", "Reads.")
    assert "Research Lead is in 'ask'" in server.cli("mode", "research lead", "ask").stdout


def test_a_team_is_run_from_a_terminal(server, scripted_team, research, team):
    scripted_team["Research Lead"].will(report("Which rivals?", "escalation"))
    assert "Which rivals?" in team("run", "research", "--input", "Be quick.")
    assert "Sent to Scout" in team("say", "research", "--to", "scout", "Look", "at", "Acme.")
    scripted_team["Scout"].will("Acme charges $12.")
    eventually(lambda: "Scout → You\n  Acme charges" in team("messages", "research"))
    assert "You → Scout" in team("messages", "research")
    assert "only once its question is answered" in team("say", "research", "Hello.")
    scripted_team["Research Lead"].rule = lambda request: call("team_complete", summary="Acme wins.")
    assert "Acme wins." in server.cli("answer", server.questions()[0]["id"], "Acme").stdout


def test_commands_for_a_digital_human_point_to_its_team(server, research):
    assert "'Research' is a team" in server.cli("run", "research").stderr
    assert "It is a member of Research" in server.cli("delete", "Writer", input="n\n").stderr


def test_a_team_is_dissolved_from_a_terminal(research, team):
    assert "Dissolved Research." in team("dissolve", "research", "--yes")


def test_setting_a_schedule_or_a_budget_changes_nothing_else(server):
    Team(server, "Scout", budget={"per_run": {"usd": 2}}, schedule={"cron": "0 9 * * 1"})
    server.cli("team", "set", "research", "--per-day", "usd=5")
    it = json.loads(server.cli("team", "schedule", "research", "--off", "--json").stdout)
    assert it["budget"]["per_run"]["usd"] == 2
    assert it["budget"]["per_day"]["usd"] == 5
    assert it["scheduled"] is False
    assert it["schedule"]["cron"] == "0 9 * * 1"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_team_file_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "clean.yaml").write_text(FILE)
    (tmp_path / "team.yaml").write_bytes(FILE.replace("\n", "\r\n").encode(encoding))
    assert read_team(tmp_path, []) == read_team(tmp_path / "clean.yaml", [])


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("  - {name: Writer, rol: Write.}", "team.yaml:7: members[1].rol: is not a known field; did you mean 'role'?"),
        ("  - digital_human: Bob", "team.yaml:7: members[1].digital_human: There is no Digital Human 'Bob'"),
        ("mode: strict", "team.yaml:7: mode: must be 'free' or 'managed'"),
    ],
)
def test_a_fault_in_a_team_file_is_named_with_its_line(tmp_path, more, message):
    (tmp_path / "team.yaml").write_text(FILE + more)
    with pytest.raises(PackageError) as refusal:
        read_team(tmp_path, [])
    assert message in str(refusal.value)


def test_creating_a_team_with_no_model_says_that_it_needs_one(server, tmp_path):
    server.restart(model=None)
    (tmp_path / "team.yaml").write_text(FILE, encoding="utf-8")
    assert "warning: A team needs a model." in server.cli("team", "create", tmp_path).stdout
