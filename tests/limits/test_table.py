"""Holds docs/limits.md to the code and to the tests."""

import re

from tests.support.limits import MODULES, value_of
from tests.support.packages import ROOT

ROWS = re.findall(
    r"^\|.*\| (\d[\d,]*) ?(\w*).*\|.*\| `([\w.]+)` \|$", (ROOT / "docs/limits.md").read_text(), re.MULTILINE
)
UNITS = {"KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30, "minutes": 60_000}
# These shorten what is shown or remembered for a moment, or size a batch. They refuse nothing, and lose no work.
ONLY_SHORTEN = """comparing.MAX_BYTES comparing.MAX_LINES comparing.MAX_LINES_A_FILE disclosures.MAX_DISCLOSURES
documents.MAX_FINDINGS editor.MAX_EDITED_BYTES files.MAX_CHANGES_KEPT files.MAX_LISTED_SKILLS gate.MAX_KEPT_BACK_A_CALL
input.MAX_OPTIONS journal.MAX_KINDS_OF_BACKGROUND mail.MOST_BYTES_A_TURN mail.MOST_MESSAGES_A_TURN
offers.MAX_README_CHARACTERS outbox.MAX_TEXT_CHARACTERS peer_protocol.MOST_AT_ONCE
polling.MAX_TEXT_CHARACTERS proxy.MAX_OBSTACLES queue.MAX_KEPT recorder.MAX_BODY_BYTES recorder.MAX_RECORDING_BYTES
recorder.MOST_REQUESTS reviewing.MAX_SHOWN_BYTES screenshots.MOST_A_RUN scrubbing.MAX_TEXT secrets.MOST_KNOWN
servers.MAX_RESULT_CHARACTERS sign_in.MAX_WAITING_INPUT submitting.MAX_KEPT_REJECTIONS tabs.MAX_NOTES
throttle.MAX_ADDRESSES web.MAX_MARKUP_CHARACTERS gate.MAX_LISTED_READS network.MAX_LISTED_READS
demonstration.MOST_WRITES entries.MOST_FIELDS proof_learner.MOST_OTHER_ITEMS
proofs.MOST_CHECKS proofs.MOST_PAGES request_actions.MOST_CHOICES
request_actions.MOST_EXAMPLES screenshots.MOST_OF_WRITES demonstration.MOST_STEPS judging.MOST_ASKED_AT_ONCE
learning.MOST_LIST_PAGES learning.MOST_SOURCES dry_run.MOST_CALLS dry_run.MOST_CHOICES
attempt.MOST_PAGES tables.MOST_MERGED_NAMED screenshots.MOST_OF_STEPS undecided.MOST_LISTED"""


def test_every_limit_is_in_the_table():
    in_code = {name for name in MODULES if re.search(r"\.(MAX|MOST)_", name)}
    assert in_code - {name for *_, name in ROWS} == {*ONLY_SHORTEN.split()}


def test_the_table_has_the_code_s_numbers():
    stated = {name: int(number.replace(",", "")) * UNITS.get(unit, 1) for number, unit, name in ROWS if "." in name}
    assert stated == {name: value_of(name) for name in stated}


def test_every_limit_has_a_test():
    source = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    tested = "".join(re.findall(r"(?:mark\.limit|lower_limit)\(([^)]*)", source))
    assert [name for *_, name in ROWS if f'"{name}"' not in tested] == []
