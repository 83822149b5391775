"""Each way in which a write changes, by its name. Nothing else changes one. No I/O."""

from typing import Any

from deskhand_contracts.writes import JournalEntry, Reason, Write, WriteState
from deskhand_dhp.policy import Action
from deskhand_dhp.rules import installed_path
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined

_MEANINGS: dict[Reason, tuple[WriteState, Say | None]] = {
    Reason.REHEARSAL: ("held", None),
    Reason.KEPT_BACK: ("held", None),
    Reason.NEEDS_YES: ("held", None),
    Reason.REPEATS: ("held", Say.SENT_BEFORE),
    Reason.ITEM_IS_ALIKE: ("held", Say.ITEM_IS_ALIKE),
    Reason.LIKE_ONE_IN_DOUBT: ("held", Say.LIKE_ONE_IN_DOUBT),
    Reason.LIKE_ONE_DECLINED: ("held", Say.LIKE_ONE_DECLINED),
    Reason.NEW_KIND: ("held", Say.NEW_KIND),
    Reason.ONLY_ACTIONS: ("refused", Say.ONLY_ACTIONS),
    Reason.AMBIGUOUS: ("refused", Say.AMBIGUOUS),
    Reason.OTHER_ITEM: ("refused", Say.OTHER_ITEM),
    Reason.WITH_ANOTHER: ("refused", Say.WITH_ANOTHER),
    Reason.SPELLED_OTHERWISE: ("refused", Say.SPELLED_OTHERWISE),
    Reason.NO_KEY: ("refused", Say.REFUSED),
    Reason.DONE_ALREADY: ("refused", Say.DONE_ALREADY),
    Reason.MAY_HAVE_ARRIVED: ("refused", Say.MAY_HAVE_ARRIVED),
    Reason.CAP_REACHED: ("refused", Say.CAP_REACHED),
    Reason.DECLINED: ("refused", Say.DECLINED),
    Reason.DECLINED_BEFORE: ("refused", Say.DECLINED_BEFORE),
    Reason.NOT_NOW: ("refused", Say.NOT_NOW),
    Reason.CHANGED: ("refused", Say.CHANGED),
    Reason.NOTHING_SENT: ("refused", None),
    Reason.CLAIMED: ("unknown", Say.CLAIMED),
    Reason.NO_ANSWER: ("unknown", None),
    Reason.CUT_OFF: ("unknown", None),
    Reason.UNCLEAR_ANSWER: ("unknown", Say.UNCLEAR_ANSWER),
    Reason.UNREADABLE: ("unknown", None),
    Reason.ANSWERED: ("sent", None),
    Reason.OWNER_SAYS_ARRIVED: ("sent", Say.OWNER_SAYS_ARRIVED),
    Reason.READ_BACK: ("verified", Say.READ_BACK),
    Reason.NOT_SENT: ("failed", None),
    Reason.TURNED_AWAY: ("failed", None),
    Reason.REJECTED: ("failed", None),
    Reason.PARTLY_SENT: ("failed", Say.PARTLY_SENT),
    Reason.NOT_PROVEN: ("failed", None),
    Reason.OWNER_SAYS_NOT_ARRIVED: ("failed", Say.OWNER_SAYS_NOT_ARRIVED),
}
QUESTIONS = (Reason.NEEDS_YES, Reason.REPEATS, Reason.ITEM_IS_ALIKE, Reason.LIKE_ONE_IN_DOUBT, Reason.LIKE_ONE_DECLINED)
"""A write that is held for one of these goes only with the owner's yes."""

# After these the site is known not to have acted, so the item is free again.
_HARMLESS = (Reason.NOT_SENT, Reason.TURNED_AWAY, Reason.OWNER_SAYS_NOT_ARRIVED)
_FOLLOWERS: dict[WriteState, set[WriteState]] = {
    "held": {"held", "refused", "unknown", "failed"},
    "refused": set(),
    "unknown": {"held", "refused", "unknown", "sent", "verified", "failed"},
    "sent": {"unknown", "verified", "failed"},
    "verified": set(),
    "failed": {"unknown", "verified", "failed"},
}


class ImpossibleChange(Exception):
    pass


def because(write: Write, reason: Reason, fact: object = "", requests: list[JournalEntry] | None = None) -> Write:
    """Moves it to the state that the reason stands for. `fact` completes the reason's sentence."""
    state, sentence = _MEANINGS[reason]
    if state not in _FOLLOWERS[write.state]:
        raise ImpossibleChange(f"A write that is {write.state} cannot become {state}.")
    moved = write.model_copy(
        update={
            "state": state,
            "reason": reason,
            "detail": _detail(sentence, fact),
            "requests": write.requests if requests is None else requests,
            "allowed": False,
        }
    )
    return moved.model_copy(update={"blocks": _blocks(moved)})


def may_have_acted(write: Write) -> bool:
    return write.state not in ("held", "refused") and write.reason not in _HARMLESS


def allowed(write: Write, *, always: bool = False) -> Write:
    """The yes is to the question that its reason stands for, and to no other."""
    if write.reason not in QUESTIONS:
        raise ImpossibleChange("Only a write that was asked about can be allowed.")
    return write.model_copy(update={"allowed": True, "always": always})


def lapsed(write: Write) -> Write:
    """A yes ends with its run."""
    return write.model_copy(update={"allowed": False, "always": False})


def with_result_lost(write: Write) -> Write:
    return write.model_copy(update={"result_lost": True})


def with_request(write: Write, entry: JournalEntry) -> Write:
    """Lists a request with it, in place of what was known of that request."""
    requests = {request.id: request for request in write.requests} | {entry.id: entry}
    return write.model_copy(update={"requests": [*requests.values()]})


def continued(write: Write, entry: JournalEntry, call_id: str) -> Write:
    """Its first request did nothing yet, and this one is about to."""
    sending = with_request(write, entry).model_copy(update={"call_id": call_id})
    return because(sending, Reason.CLAIMED)


def unprovable(write: Write) -> Write:
    return write.model_copy(update={"unprovable": True})


def released(write: Write) -> Write:
    detail = joined(write.detail, Say.RELEASED())
    return write.model_copy(update={"blocks": False, "always": False, "released": True, "detail": detail})


def adopted(write: Write, action: Action, item: str, *, holds_the_item: bool) -> Write:
    """An earlier write, now that it is of a declared action, or that the action has been changed."""
    return write.model_copy(update=identity_of(action) | {"item": item, "blocks": holds_the_item})


def identity_of(action: Action) -> dict[str, Any]:
    """The fields by which a write is known to be this action's."""
    script, pattern = action.script and installed_path(action.script), action.request and str(action.request[0])
    return {"action": True, "name": action.name, "script": script, "pattern": pattern or None}


def _detail(sentence: Say | None, fact: object) -> str:
    if sentence and "{fact}" in sentence.value:
        return sentence(fact=fact)
    return joined(sentence() if sentence else None, str(fact or ""))


def _blocks(write: Write) -> bool:
    if write.reason == Reason.DECLINED:
        return write.item is not None or not write.action
    if write.is_background or not may_have_acted(write):
        return False
    # Unlike an approval, the same command is due again tomorrow. It is then asked about, as any repeat is.
    is_a_lost_request = write.reason == Reason.OWNER_SAYS_ARRIVED and write.is_a_request
    return write.item is not None or write.state == "unknown" or write.reason == Reason.NOT_PROVEN or is_a_lost_request
