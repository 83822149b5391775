"""Puts a Digital Human's draft together: its policy, with all that has been learned since."""

import re
from collections.abc import Iterator

from sqlmodel import Session

from deskhand_contracts.drafts import Draft, Offer
from deskhand_contracts.request_patterns import Sent, action_of, is_read
from deskhand_contracts.requests import WEBSOCKET
from deskhand_contracts.writes import JournalEntry, Reason, Write
from deskhand_dhp.policy import Action, Policy, Read
from deskhand_dhp.rules import installed_path, same_script
from deskhand_dhp.spec import Spec
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.drafts.reads import read_for
from deskhand_runner.digital_humans.drafts.request_actions import draft_actions
from deskhand_runner.digital_humans.drafts.script_actions import draft_script
from deskhand_runner.digital_humans.drafts.widening import widened
from deskhand_runner.ledger import queries as ledger
from deskhand_sentences.catalogue import Say

DEFAULT_CAP = 10
WRITES_LEARNED_FROM = 100

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_AT_MOST = re.compile(
    rf"(?:at most |no more than |up to |(?:最多|至多|不超过)[\u4e00-\u9fff ]{{0,3}}?)(\d{{1,4}}|{'|'.join(_NUMBERS)})"
    r"(?![a-z\d%]|[.,]\d| ?(?:days?|hours?|weeks?|minutes?|euros?|dollars?|天|小时|元))",
    re.IGNORECASE,
)


def draft_of(session: Session, row: DigitalHumanRow) -> tuple[Policy | None, Draft | None]:
    """The owner's policy as it would be, and what is new in it. There is no policy if nothing could be learned."""
    writes = [
        *ledger.recent_background(session, row.id, WRITES_LEARNED_FROM),
        *ledger.recent(session, row.id, actions=False, limit=WRITES_LEARNED_FROM),
    ]
    return draft_from(row, [it for it in reversed(writes) if it.id > row.learned.dismissed_until])


def draft_from(row: DigitalHumanRow, writes: list[Write]) -> tuple[Policy | None, Draft | None]:
    """`writes` has the oldest first."""
    writes = [it for it in writes if _teaches(it)]
    policy = effective.policy(row)
    actions, known = policy.actions or [], [*(policy.reads or []), *row.sign_in.requests]
    entries = [write.requests[0] for write in writes if not _is_covered(write.requests[0], known, actions)]
    by_id = {it.id: read_for(it) for it in entries}
    reads = [*{str(read): read for read in by_id.values() if read and read not in known}.values()]
    work = {it.id: it for it in entries if not (by_id[it.id] or it.background or it.follows or it.continues)}

    bundled = set(map(installed_path, row.scripts))
    by_scripts = [it for it in writes if it.script in bundled and it.requests[0].id in work]
    for write in by_scripts:
        del work[write.requests[0].id]
    messages = [work.pop(id) for id, it in [*work.items()] if it.method == WEBSOCKET and it.fields is None]
    changed_ones = [*_changed(row, actions, work)]
    new, unlearned = _new(row, actions, by_scripts, [*work.values()])
    offers, notes = changed_ones + new, [Say.CANNOT_LEARN(name=name) for name in dict.fromkeys(unlearned)]
    notes += [Say.CANNOT_LEARN_MESSAGES()] if messages else []
    if not (offers or reads):
        return None, Draft(notes=notes) if notes else None
    changed = {offer.action.label: offer.action for offer in offers if not offer.is_new}
    actions = [*(changed.get(it.label, it) for it in actions), *(offer.action for offer in offers if offer.is_new)]
    update = ({"actions": actions} if offers else {}) | ({"reads": [*(policy.reads or []), *reads]} if reads else {})
    return row.policy.model_copy(update=update), Draft(offers=offers, reads=reads, notes=notes)


def _teaches(write: Write) -> bool:
    """What the owner said no to is not offered."""
    is_declined = write.reason in (Reason.DECLINED, Reason.DECLINED_BEFORE)
    return bool(write.requests) and write.is_a_request and not (is_declined or write.requests[0].action)


def _is_covered(entry: JournalEntry, reads: list[Read], actions: list[Action]) -> bool:
    sent = Sent(entry.as_request(), is_background=entry.background)
    return entry.as_read in reads or is_read(sent, reads, actions) or action_of(sent, actions) is not None


def _changed(row: DigitalHumanRow, actions: list[Action], work: dict[str, JournalEntry]) -> Iterator[Offer]:
    """It takes the requests that widen an action out of `work`."""
    for action in (it for it in actions if it.request):
        new, freed = action, set[str]()
        for entry in [*work.values()]:
            if wider := widened(new, entry):
                new, freed = wider[0], freed | wider[1]
            if action_of(Sent(entry.as_request()), [new]):
                del work[entry.id]
        if not action.verify and action.names_an_item and (proof := row.learned.proofs.get(action.label)):
            new = new.model_copy(update={"verify": [proof]})
        if new != action:
            yield Offer(action=new, is_new=False, frees=sorted(freed))


def _new(
    row: DigitalHumanRow, actions: list[Action], by_scripts: list[Write], work: list[JournalEntry]
) -> tuple[list[Offer], list[str]]:
    scripts = sorted(
        {it.script or "" for it in by_scripts if not any(same_script(a.script, it.script) for a in actions)}
    )
    offers = [draft_script(script, [it for it in by_scripts if it.script == script]) for script in scripts]
    by_requests, unlearned = draft_actions(work, [it.label for it in (*actions, *(offer.action for offer in offers))])
    offers += by_requests
    cap = _cap_in(row.spec)
    for action in (it for offer in offers for it in (offer.action, *(choice.action for choice in offer.choices))):
        action.max_per_run = cap
    return offers, unlearned


def _cap_in(spec: Spec) -> int | str:
    """The package's one setting for it, or the lowest limit that its instructions give."""
    limits = [it.key for it in spec.config_schema if it.type == "number" and re.search("max|limit", it.key)]
    settings = [key for key in limits if not re.search("amount|price|cost|budget|days|hours|size|length", key)]
    said = {_NUMBERS.index(it.lower()) + 1 if it.isalpha() else int(it) for it in _AT_MOST.findall(spec.system_prompt)}
    # A higher number is more often an amount of money than a count.
    return settings[0] if len(settings) == 1 else min({*said, DEFAULT_CAP})
