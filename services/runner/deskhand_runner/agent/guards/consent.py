"""Claims a write in the ledger, and asks the owner what the ledger cannot decide."""

from sqlmodel import Session

from deskhand_contracts.events import Asked, Event, Wrote
from deskhand_contracts.runs import ALWAYS, ARRIVED, DID_NOT_ARRIVE, NO, NOT_NOW, YES, Answer
from deskhand_contracts.writes import Reason, Write
from deskhand_runner.ledger import claims, transitions
from deskhand_runner.ledger.report import code, describe, sent_by
from deskhand_runner.ledger.rules import Terms
from deskhand_runner.ledger.transitions import QUESTIONS, because
from deskhand_runner.runs.context import RunContext
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined

REHEARSED = "It was held, since this is a rehearsal. That is expected: do not retry it, and go on as if it had worked."

_LISTED = 50
_PARTLY = Reason.REJECTED, "The site took some of its requests, and the owner says that the rest did not go through."


async def claim(run: RunContext, writes: list[Write], terms: Terms, *, records_a_question: bool = True) -> list[Write]:
    """The ledger's decision, recorded in the transaction that made it."""
    decided = writes

    def decide(session: Session) -> list[Event]:
        nonlocal decided
        decided = claims.claim(session, run.digital_human.id, writes, terms)
        return [Wrote(write=write) for write in decided if records_a_question or write.reason not in QUESTIONS]

    await run.record_from(decide)
    return decided


async def claim_after_asking(run: RunContext, write: Write, terms: Terms, key: str, question: str) -> Write:
    """For a write that is known before its call: an action, a command or an MCP call."""
    while (write := (await claim(run, [write], terms, records_a_question=False))[0]).reason in QUESTIONS:
        own_key = key if write.reason == Reason.NEEDS_YES else f"{key}/{write.reason}"
        answer = ask_to_allow(run, own_key, joined(question, write.detail, by="\n\n"), [write])
        if not (write := after_the_answer(write, answer)).allowed:
            await run.record([Wrote(write=write)])
            break
    return write


def ask_to_allow(run: RunContext, key: str, text: str, writes: list[Write]) -> Answer:
    always = [ALWAYS] if any(write.reason == Reason.REPEATS for write in writes) else []
    return run.ask(
        Asked(key=key, kind="approval", text=text, choices=[YES, NO, NOT_NOW, *always], writes=_shown(writes))
    )


def may_it_do(writes: list[Write]) -> str:
    """Its first line is all that a notification shows."""
    asks = Say.MAY_IT_DO(what=", ".join(code(write.headline) for write in writes[:3]))
    changes = [f"- {code(it.label)}: {code(it.value)}" for it in writes[0].changes if not writes[0].script]
    limit, is_one = 20_000 if writes[0].script else 2_200, len(writes) == 1
    listed = [f"- {(sent_by if is_one else describe)(write, limit)} {write.detail}".strip() for write in writes]
    return joined(asks if writes[0].headline else Say.MAY_IT_SEND(), "\n".join([*changes, *listed]), by="\n\n")


def after_the_answer(write: Write, answer: Answer) -> Write:
    """Only a clear no lasts. An answer in other words holds for this once."""
    if answer.choice in (YES, ALWAYS):
        return transitions.allowed(write, always=answer.choice == ALWAYS and write.reason == Reason.REPEATS)
    return because(write, Reason.DECLINED if answer.choice == NO else Reason.NOT_NOW, answer.text or "")


def arrival_question_key(write: Write) -> str:
    return f"{write.call_id}/doubt/{write.id}"


async def ask_whether_arrived(run: RunContext, writes: list[Write]) -> list[Write]:
    """One question for all of a step's. Only a clear no lets them be sent again; other words leave them unknown."""
    first = writes[0]
    text = joined(Say.DID_IT_ARRIVE(write=describe(first)), joined(first.detail, Say.LOOK_FOR_ONE()), by="\n\n")
    if len(writes) > 1:
        listed = joined(*(joined("-", describe(write, 300), write.detail) for write in writes[:_LISTED]), by="\n")
        text = joined(Say.DID_THEY_ARRIVE(count=len(writes)), listed, Say.LOOK_FOR_ALL(), by="\n\n")
    key, choices = arrival_question_key(first), [ARRIVED, DID_NOT_ARRIVE]
    answer = run.ask(Asked(key=key, kind="doubt", text=text, choices=choices, writes=_shown(writes)))
    if not answer.choice or first.state != "unknown":
        return writes
    reason = Reason.OWNER_SAYS_ARRIVED if answer.choice == ARRIVED else Reason.OWNER_SAYS_NOT_ARRIVED
    settled = [because(write, *(_PARTLY if _has_partly_arrived(write, reason) else (reason,))) for write in writes]
    await run.record([Wrote(write=write) for write in settled])
    return settled


def _shown(writes: list[Write]) -> list[Write]:
    """Where one of them has no words for what it does, the question's text says it all."""
    return writes if all(write.headline for write in writes) else []


def _has_partly_arrived(write: Write, reason: Reason) -> bool:
    """Such an action is not run again, since that would repeat the requests that did arrive."""
    is_mixed = (
        write.by_script
        and any(it.was_taken for it in write.requests)
        and any(it.outcome_unknown for it in write.requests)
    )
    return is_mixed and reason == Reason.OWNER_SAYS_NOT_ARRIVED
