import json

import pytest

from tests.support.conversation import MEMBERS
from tests.support.model import call
from tests.support.packages import REPORTS, ROOT, package
from tests.support.scripted_team import ASSISTANT

pytestmark = pytest.mark.reuses_server


def test_chat_waits_for_its_team_and_can_be_resumed(server, scripted_team):
    forms = call("collab_start", name="Rivals", goal="Compare.", members=MEMBERS[:1])
    scripted_team[ASSISTANT].will(forms, "On it.", "It is $12.")
    scripted_team["Scout"].will("Acme:\n\x1b[2J$12")
    said = server.cli("chat", "Compare", "prices").stdout
    assert " ".join(said.split()) == "On it. Scout (member): Acme: [2J$12 It is $12."

    scripted_team[ASSISTANT].will("One.", "Two.")
    assert server.cli("chat", "--resume", "last", input="First\n\nSecond\n").stdout == "One.\nTwo.\n"
    assert "Compare prices" in server.cli("conversations").stdout
    assert "You:\nSecond\n\nDeskhand:\nTwo." in server.cli("conversations", "last").stdout
    assert "Kept Rivals" in server.cli("conversations", "last", "--keep-team").stdout
    server.cli("conversations", "last", "--delete")
    assert "There is no conversation yet" in server.cli("chat", "--resume", "last", "Hi").stderr


def test_a_proposal_is_confirmed_from_the_terminal(server, scripted_team):
    it = server.install(package(REPORTS), name="Digest")
    change = call("digital_human_change", digitalHumanId="Digest", mode="act")
    scripted_team[ASSISTANT].will(change, "Please confirm.")
    said = server.cli("chat", "--operate", "Let it act").stdout
    assert 'mode: "rehearse" → "act"' in said
    id = said.split()[-1]
    assert id in server.cli("proposals").stdout
    assert server.cli("confirm", id, input="n\n").returncode == 1
    assert it.get()["mode"] == "rehearse"
    assert server.cli("confirm", id, "--yes").returncode == 0
    assert it.get()["mode"] == "act"
    assert "confirmed already" in server.cli("decline", id).stderr


def test_chat_adds_a_folder_to_the_workspace(server, scripted_team):
    scripted_team[ASSISTANT].will("Hello.")
    server.cli("chat", "--add", ROOT / "examples/oa-approval-agent", "Look at it")
    assert (server.workspace() / "oa-approval-agent/spec.yaml").exists()


def test_chat_talks_with_a_digital_human(server, scripted_team):
    it = server.install(package(REPORTS), name="Digest")
    scripted_team[ASSISTANT].will("Hello.")

    run = json.loads(server.cli("chat", "--with", "digest", "--json", "Hi").stdout)
    assert run["digital_human_id"] == it.id
    assert run["report"] == "Hello."
