"""Asks the owner about a write that may or may not have arrived."""

from deskhand_contracts.events import Asked, Wrote
from deskhand_contracts.writes import Write
from deskhand_runner.ledger.account import describe
from deskhand_runner.runs.job import Job

ARRIVED = "Yes, it went through"
DID_NOT_ARRIVE = "No, it did not"
OWNER_SAYS_ARRIVED = "The owner says that it went through."


def doubt_key(write: Write) -> str:
    return f"{write.call_id}/doubt/{write.id}"


async def ask_about(job: Job, write: Write) -> Write:
    """Only a clear no lets it be sent again. An answer in other words leaves it unknown."""
    advice = "Look in the system. It can be sent again only if you say no."
    text = f"Did this go through? {describe(write)}\n\n{write.detail} {advice}"
    answer = job.ask(Asked(key=doubt_key(write), kind="doubt", text=text, choices=[ARRIVED, DID_NOT_ARRIVE]))
    if write.state == "unknown" and answer.choice:
        if answer.choice == ARRIVED:
            write = write.but(state="sent", detail=OWNER_SAYS_ARRIVED)
        else:
            write = write.but(state="failed", detail="The owner says that it did not go through.", blocks=False)
        await job.record([Wrote(write=write)])
    return write
