"""A lesson from a terminal."""

import re

import pytest

pytestmark = pytest.mark.reuses_server


def test_a_lesson_is_learned_confirmed_and_given_a_rule(server, work, rehearse):
    it, _ = rehearse()
    assert "does not work by a lesson" in server.cli("lesson", "Helper").stderr

    learned = server.cli("learn", "Helper", "--rule", "all").stdout
    assert "5. In the item's row: Click “Approve”." in learned
    assert server.cli("confirm", re.search(r"prop_\w+", learned)[0], "--yes").returncode == 0

    assert "no action “Pay”" in server.cli("lesson", "Helper", "--words", "Pay=paper").stderr
    assert "If an item says “paper”, “ink”" in server.cli("lesson", "Helper", "--words", "Approve=paper, ink").stdout
    assert [write["item"] for write in it.run()["writes"]] == ["101"]
