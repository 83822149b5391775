"""The question about a site that nobody has named, and the owner's lasting answer."""

from deskhand_contracts.events import Answered, Asked
from deskhand_contracts.runs import NO, YES
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.ledger.report import code

SEARCH = "web search"
"""It stands in for a site. No host's name has a space."""

_KEY = "site/"
_WHY = "It holds a login or a secret, and could give away what it has read. Your answer also holds for later runs."


def question(call_id: str, site: str, sent: str | None) -> Asked:
    what = "May it search the web?" if site == SEARCH else f"May it send its own words to this site? {code(site)}"
    text = "\n\n".join([what, *([code(sent, 2_000)] if sent else []), _WHY])
    return Asked(key=f"{_KEY}{call_id}/{site}", kind="approval", text=text, choices=[YES, NO])


def remember(locked: DigitalHumanRow, answered: Answered) -> None:
    if answered.key.startswith(_KEY) and answered.answer.choice:
        site = answered.key.split("/", 2)[2]
        locked.site_answers = locked.site_answers | {site: answered.answer.choice == YES}
