"""The question about a site that nobody has named, and the owner's lasting answer."""

from deskhand_contracts.events import Answered, Asked
from deskhand_contracts.runs import NO, YES
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.ledger.report import code
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined

SEARCH = "web search"
"""It stands in for a site. No host's name has a space."""

_KEY = "site/"


def question(call_id: str, site: str, sent: str | None) -> Asked:
    what = Say.MAY_IT_SEARCH() if site == SEARCH else Say.MAY_IT_TELL_A_SITE(site=code(site))
    text = joined(what, sent and code(sent, 2_000), Say.WHY_A_SITE_MATTERS(), by="\n\n")
    return Asked(key=f"{_KEY}{call_id}/{site}", kind="approval", text=text, choices=[YES, NO])


def remember(locked: DigitalHumanRow, answered: Answered) -> None:
    if answered.key.startswith(_KEY) and answered.answer.choice:
        site = answered.key.split("/", 2)[2]
        locked.site_answers = locked.site_answers | {site: answered.answer.choice == YES}
