"""May this write go? The one answer, for an action, a request, a command and an MCP call. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from deskhand_contracts.links import has_an_order
from deskhand_contracts.writes import JournalEntry, Mode, Reason, Write
from deskhand_runner.ledger.transitions import because
from deskhand_sentences.catalogue import Say


@dataclass(frozen=True)
class Terms:
    """What the owner has set."""

    mode: Mode
    only_actions: bool = False
    learns_actions: bool = False
    """It has actions that are requests, so another kind of request is held for a draft, and not refused."""
    cap: int | None = None
    pause: timedelta | None = None
    """After which an item may be acted on again."""
    only_item: str | None = None
    """The one that a lesson is working on. It is empty if this action is not what was chosen for that."""


@dataclass(frozen=True)
class Facts:
    """What the ledger holds that bears on a write. Each list has the newest first."""

    same: Sequence[Write] = ()
    """The same item, or the same request."""
    alike: Sequence[Write] = ()
    """An item that is only spelled otherwise, or a request to the same address that is in doubt or was declined."""
    calls_made: int = 0
    """Of this action, in this run."""
    follows_a_new_write: bool = False


def decide(write: Write, terms: Terms, facts: Facts) -> Write:
    """It comes back refused, held, or claimed. Only one that is claimed may be sent."""
    if terms.only_actions and not write.action and not terms.learns_actions:
        return because(write, Reason.ONLY_ACTIONS)
    if terms.only_actions and not write.action:
        return because(write, Reason.REHEARSAL if terms.mode == Mode.REHEARSE else Reason.NEW_KIND)
    if write.by_request and (fault := write.requests[0].fault):
        return because(write, Reason.AMBIGUOUS, fault)
    if terms.only_item is not None and not (terms.only_item and write.named_item in (None, terms.only_item)):
        return because(write, Reason.OTHER_ITEM)
    facts = replace(facts, same=holding(facts.same, write, terms), alike=holding(facts.alike, write, terms))
    if terms.mode == Mode.REHEARSE and not write.action:
        return because(write, Reason.REHEARSAL)
    if refusal := _refusal(write, terms, facts):
        return refusal
    if terms.mode == Mode.REHEARSE:
        return because(write, Reason.REHEARSAL)
    reason, earlier = _question(write, terms, facts)
    is_answered = write.allowed and reason in (write.reason, Reason.NEEDS_YES)
    if reason and not is_answered:
        return because(write, reason, earlier and f"{earlier.item or earlier.state}, {_when(earlier)}")
    sending = [request.model_copy(update={"fate": "no_reply"}) for request in write.requests]
    return because(write, Reason.CLAIMED, requests=sending)


def decide_together(writes: list[Write], decided: list[Write]) -> list[Write]:
    """For the items of one request, which leaves whole or not at all. `decided` is each on its own."""
    if refused := next((it for it in decided if it.state == "refused"), None):
        return [
            it if it.state == "refused" else because(write, Reason.WITH_ANOTHER, refused.item)
            for write, it in zip(writes, decided, strict=True)
        ]
    if any(it.state == "held" for it in decided):
        return [
            it if it.state == "held" else because(write, Reason.NEEDS_YES)
            for write, it in zip(writes, decided, strict=True)
        ]
    return decided


def holding(earlier: Sequence[Write], write: Write, terms: Terms) -> list[Write]:
    """Time lifts neither a no nor a doubt."""

    def holds(it: Write, pause: timedelta) -> bool:
        is_in_doubt = it.state == "unknown" and not _is_sent_beside(it, write)
        return is_in_doubt or it.reason == Reason.DECLINED or (bool(pause) and write.at - it.at < pause)

    return [it for it in earlier if terms.pause is None or holds(it, terms.pause)]


def _refusal(write: Write, terms: Terms, facts: Facts) -> Write | None:
    for earlier in facts.same:
        how_to_lift = Say.HOW_TO_LIFT(state=earlier.state, time=_when(earlier), id=earlier.id)
        if earlier.reason == Reason.DECLINED:
            return because(write, Reason.DECLINED_BEFORE, how_to_lift)
        if write.item is not None:
            return because(write, Reason.DONE_ALREADY, how_to_lift)
        is_this_runs = earlier.run_id == write.run_id
        is_cut_off = earlier.result_lost or earlier.reason == Reason.OWNER_SAYS_ARRIVED
        if (is_this_runs and is_cut_off) or (earlier.blocks and not _is_sent_beside(earlier, write)):
            return because(write, Reason.MAY_HAVE_ARRIVED)
    # A page that retries by itself must not bring a second question beside "did it go through?".
    if any(it.call_id == write.call_id and it.run_id == write.run_id for it in _unknown_and_like(write, facts)):
        return because(write, Reason.MAY_HAVE_ARRIVED)
    if write.by_request and write.requests[0].may_be_forged and facts.alike:
        return because(write, Reason.SPELLED_OTHERWISE, facts.alike[0].item)
    if terms.cap is not None and facts.calls_made >= terms.cap:
        return because(write, Reason.CAP_REACHED, terms.cap)
    return None


def _question(write: Write, terms: Terms, facts: Facts) -> tuple[Reason | None, Write | None]:
    if write.action:
        for earlier in facts.alike:
            return Reason.ITEM_IS_ALIKE, earlier
    else:
        for earlier in _unknown_and_like(write, facts):
            return Reason.LIKE_ONE_IN_DOUBT, earlier
        for earlier in facts.alike:
            if earlier.state != "unknown" and _name_the_same_item(earlier.requests[0], write.requests[0]):
                return Reason.LIKE_ONE_DECLINED if earlier.state == "refused" else Reason.LIKE_ONE_IN_DOUBT, earlier
        same = facts.same
        if facts.follows_a_new_write and not (same and has_an_order(write.requests[0].operation)):
            return None, None
        if same and not write.requests[0].is_query and not any(it.always for it in same):
            return Reason.REPEATS, same[0]
    return Reason.NEEDS_YES if terms.mode == Mode.ASK else None, None


def _unknown_and_like(write: Write, facts: Facts) -> list[Write]:
    """No list of the fields that change each time is complete, so only another id tells a request from a retry."""
    return [
        earlier
        for earlier in ([] if write.action else facts.alike)
        if earlier.state == "unknown"
        and not _is_sent_beside(earlier, write)
        and not _name_different_items(earlier.requests[0], write.requests[0])
    ]


def _is_sent_beside(earlier: Write, write: Write) -> bool:
    """It is on its way in the same call, and no answer is overdue."""
    return earlier.reason == Reason.CLAIMED and (earlier.run_id, earlier.call_id) == (write.run_id, write.call_id)


def _name_different_items(one: JournalEntry, other: JournalEntry) -> bool:
    return any(other.shown_ids.get(name, value) != value for name, value in one.shown_ids.items())


def _name_the_same_item(one: JournalEntry, other: JournalEntry) -> bool:
    return bool(one.shown_ids.items() & other.shown_ids.items()) and not _name_different_items(one, other)


def _when(write: Write) -> str:
    return f"{write.at:%Y-%m-%d %H:%M} UTC"
