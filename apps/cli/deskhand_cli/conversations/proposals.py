"""Commands for what a conversation or a limited token proposes."""

from typing import Annotated

import typer

from deskhand_cli.commands.lessons import describe_lesson
from deskhand_cli.connection import connected
from deskhand_cli.terminal import AsJson, Yes, paragraphs, show
from deskhand_cli.terminal import confirm as ask
from deskhand_contracts.common import compact_json
from deskhand_contracts.proposals import Proposal
from deskhand_dhp.inspection.invisible import revealed

ProposalId = Annotated[str, typer.Argument(metavar="ID", help="From `deskhand proposals`.")]

_ASKS = {
    "change": "Change {}",
    "delete": "Delete {}, with its runs, memory and ledger",
    "answer": "Give {} an answer",
    "install": "Install {}",
    "update": "Replace the package of {}",
}


async def proposals(as_json: AsJson = False) -> None:
    """List the proposals that wait for you."""
    async with connected() as deskhand:
        items = await deskhand.proposals("open")
    show(as_json, {"items": items, "next": None}, "\n\n".join(map(describe_proposal, items)) or "No proposal is open.")


async def confirm(id: ProposalId, yes: Yes = False, as_json: AsJson = False) -> None:
    """See all that a proposal would do, and carry it out."""
    async with connected() as deskhand:
        it = await deskhand.proposal(id)
        if it.status == "open":
            files = [f"{file.path} ({file.change})\n{file.difference or 'Not shown.'}" for file in it.effect.files]
            ask(revealed(paragraphs(*files, _effect(it))), "Confirm?", yes)
        it = await deskhand.confirm_proposal(id)
    show(as_json, it, f"Installed {it.effect.subject} as {it.target_id}." if it.action == "install" else "Confirmed.")


async def decline(id: ProposalId, as_json: AsJson = False) -> None:
    """Decline a proposal."""
    async with connected() as deskhand:
        show(as_json, await deskhand.decline_proposal(id), "Declined.")


def describe_proposal(it: Proposal) -> str:
    return f"Proposed: {revealed(_effect(it))}\nTo do it: deskhand confirm {it.id}"


def _effect(it: Proposal) -> str:
    effect = it.effect
    lines = [f"{one.field}: {compact_json(one.before)} → {compact_json(one.after)}" for one in effect.differences]
    lines += [f"Also deleted: {name}" for name in effect.members]
    lines += ["It is out of date, and can only be declined."] if it.is_outdated else []
    lines += [f"It asks: {effect.question}", f"The answer: {effect.answer}"] if effect.question else []
    lines += [f"It may: {power.text}{' (new)' if power in effect.widenings else ''}" for power in effect.powers]
    lines += [describe_lesson(effect.lesson), "It starts in rehearsal."] if effect.lesson else []
    lines += ["It gets the login of the conversation."] if effect.shares_login else []
    return "\n  ".join([_ASKS[it.action].format(effect.subject), *"\n".join(lines).splitlines()])
