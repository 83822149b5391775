"""Each way in which a write changes, by its name. Nothing else changes one. No I/O."""

from typing import NamedTuple

from deskhand_contracts.writes import JournalEntry, Reason, Write, WriteState


class Meaning(NamedTuple):
    state: WriteState
    sentence: str


MEANINGS = {
    Reason.REHEARSAL: Meaning("held", ""),
    Reason.KEPT_BACK: Meaning("held", "{}"),
    Reason.NEEDS_YES: Meaning("held", ""),
    Reason.REPEATS: Meaning("held", "The very same was sent before ({})."),
    Reason.ITEM_IS_ALIKE: Meaning("held", "An item that reads much the same was acted on before ({})."),
    Reason.LIKE_ONE_IN_DOUBT: Meaning("held", "It is like a write that may have arrived ({})."),
    Reason.LIKE_ONE_DECLINED: Meaning("held", "It is like a write that you said no to ({})."),
    Reason.ONLY_ACTIONS: Meaning("refused", "Refused: only the declared actions may write."),
    Reason.NO_KEY: Meaning("refused", "Refused: {}."),
    Reason.DONE_ALREADY: Meaning("refused", "Refused: this item was acted on already {}."),
    Reason.MAY_HAVE_ARRIVED: Meaning("refused", "The same request may have arrived before, and is not sent again."),
    Reason.CAP_REACHED: Meaning(
        "refused", "Refused: the cap of {} for one run is reached; leave the rest for the next run."
    ),
    Reason.DECLINED: Meaning("refused", "The owner said no. {}"),
    Reason.DECLINED_BEFORE: Meaning("refused", "The owner said no to this before {}."),
    Reason.NOT_NOW: Meaning("refused", "The owner said not now. {}"),
    Reason.CHANGED: Meaning("refused", "Taken again, the step sent something else."),
    Reason.NOTHING_SENT: Meaning("refused", "{}"),
    Reason.CLAIMED: Meaning("unknown", "It was begun, and its end was not seen."),
    Reason.NO_ANSWER: Meaning("unknown", "{}"),
    Reason.CUT_OFF: Meaning("unknown", "{}."),
    Reason.UNCLEAR_ANSWER: Meaning("unknown", "The site's answer does not say whether it worked: {}"),
    Reason.UNREADABLE: Meaning("unknown", "{}"),
    Reason.ANSWERED: Meaning("sent", "{}"),
    Reason.OWNER_SAYS_ARRIVED: Meaning("sent", "The owner says that it went through."),
    Reason.READ_BACK: Meaning("verified", "Read back from the system."),
    Reason.NOT_SENT: Meaning("failed", "{}"),
    Reason.TURNED_AWAY: Meaning("failed", "{}"),
    Reason.REJECTED: Meaning("failed", "{}"),
    Reason.PARTLY_SENT: Meaning("failed", "Only {} of its requests left. Is its `writes` too low?"),
    Reason.NOT_PROVEN: Meaning("failed", "{}"),
    Reason.OWNER_SAYS_NOT_ARRIVED: Meaning("failed", "The owner says that it did not go through."),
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
    state, sentence = MEANINGS[reason]
    if state not in _FOLLOWERS[write.state]:
        raise ImpossibleChange(f"A write that is {write.state} cannot become {state}.")
    moved = write.model_copy(
        update={
            "state": state,
            "reason": reason,
            "detail": sentence.format(fact).strip(),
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


def released(write: Write) -> Write:
    detail = f"{write.detail} Released by the owner.".strip()
    return write.model_copy(update={"blocks": False, "always": False, "released": True, "detail": detail})


def adopted(write: Write, script: str, name: str | None, item: str | None, *, holds_the_item: bool) -> Write:
    """A script's write, now that the script is a declared action, or that the action has another script or name."""
    return write.model_copy(
        update={"action": True, "script": script, "name": name, "item": item, "blocks": holds_the_item}
    )


def _blocks(write: Write) -> bool:
    if write.reason == Reason.DECLINED:
        return write.item is not None or not write.action
    if write.is_background or not may_have_acted(write):
        return False
    # Unlike an approval, the same command is due again tomorrow. It is then asked about, as any repeat is.
    is_a_lost_request = write.reason == Reason.OWNER_SAYS_ARRIVED and write.is_a_request
    return write.item is not None or write.state == "unknown" or write.reason == Reason.NOT_PROVEN or is_a_lost_request
