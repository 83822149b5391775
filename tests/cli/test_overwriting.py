"""A command replaces nothing that it was not told to."""

import zipfile

import pytest

from tests.support.scripted_team import Team
from tests.support.triggers import Trigger

pytestmark = pytest.mark.reuses_server


@pytest.fixture
def mine(tmp_path):
    (file := tmp_path / "mine.dhpkg").write_text("Mine")
    return file


def test_an_export_leaves_a_file_that_exists(server, mine):
    server.install()
    assert "exists already" in server.cli("export", "Helper", "-o", mine).stderr
    assert mine.read_text() == "Mine"


def test_an_export_replaces_a_file_with_force(server, mine):
    server.install()
    server.cli("export", "Helper", "-o", mine, "--force")
    assert zipfile.is_zipfile(mine)


def test_a_teams_output_leaves_a_file_that_exists(server, scripted_team, mine):
    team = Team(server, "Scout").start()
    (server.workspace() / "found.txt").write_text("Found")
    scripted_team["Research Lead"].does("team_post_finding", ref="found.txt")
    assert "exists already" in server.cli("team", "output", team.run["id"], "found.txt", "--save", mine).stderr
    assert mine.read_text() == "Mine"


def test_an_empty_secret_does_not_replace_a_hooks(server):
    hook = Trigger(server.install(), "webhook")
    assert "--secret is empty" in server.cli("trigger", "set", "Helper", "webhook", "--secret", "").stderr
    assert hook.get()["secret"] == hook.made["secret"]
