"""Commands for the guards: reads and origins, the ledger, and budgets."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

import typer

from deskhand_cli.commands.settings import pairs
from deskhand_cli.connection import Name, connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, brief, moment, show, table
from deskhand_contracts.budgets import Budget, Limits
from deskhand_contracts.client import ServiceError
from deskhand_contracts.common import compact_json
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.writes import Write
from deskhand_dhp.package import write_policy
from deskhand_dhp.policy import Policy

LimitList = Annotated[list[str] | None, typer.Option(metavar="KIND=N", help="steps, tokens or usd. N may be 'none'.")]


async def allow(
    what: Annotated[str, typer.Argument(metavar="WRITE | NAME", help="A held request's id, or a Digital Human.")],
    origin: Annotated[str | None, typer.Argument(help="After a Digital Human: the origin to open to it.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Close the origin again.")] = False,
    only_reads: Annotated[
        bool, typer.Option("--it-only-reads", help="Confirm that a request changes nothing, where nothing shows that.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Mark a held request as a read, or open a blocked origin."""
    async with connected() as deskhand:
        if (write := origin or what).startswith("w_"):
            if undo:
                raise Failure("To undo a read, take it out of the policy: see `deskhand policy --help`.")
            try:
                it = await deskhand.mark_as_read(write, only_reads)
            except ServiceError as refusal:
                hint = " The option for that is --it-only-reads." if "confirm" in str(refusal) else ""
                raise Failure(f"{refusal}{hint}") from None
            text = f"These now leave in every mode:\n\n{write_policy(Policy(reads=it.effective_policy.reads))}"
        elif origin:
            it = await find(deskhand, what)
            others = DigitalHumanChange(allowed_origins=[o for o in it.allowed_origins if o != origin.rstrip("/")])
            it = await (deskhand.change(it.id, others) if undo else deskhand.allow_origin(it.id, origin))
            text = f"Opened to {it.name} by you: {', '.join(it.allowed_origins) or 'nothing'}"
        else:
            raise Failure("Give a held request's id, which starts with w_, or a Digital Human and an origin.")
    show(as_json, it, text)


async def ledger(
    name: Name,
    release: Annotated[
        str | None, typer.Option(metavar="ITEM", help="Let an item, or a write's id, be acted on again.")
    ] = None,
    limit: int = 50,
    as_json: AsJson = False,
) -> None:
    """List a Digital Human's writes, or release an item."""
    async with connected() as deskhand:
        writes = await deskhand.ledger((await find(deskhand, name)).id)
        if release:
            holding = [w for w in writes if w.blocks or w.always]
            named = [w for w in holding if release.strip() in (w.id, w.item)]
            named = named or [w for w in holding if (w.item or "").casefold() == release.strip().casefold()]
            if not named:
                raise Failure(f"Nothing in the ledger holds '{release}' back.")
            writes = [await deskhand.release(write.id) for write in named]
    rows = [(w.id, moment(w.at), w.state, _holds(w), brief(_subject(w)), brief(w.detail)) for w in writes[:limit]]
    listing = table(["Write", "When", "State", "Blocks", "What", ""], rows)
    show(as_json, {"items": writes[:limit]}, listing if writes else "It has written nothing.")


async def budget(name: Name, per_run: LimitList = None, per_day: LimitList = None, as_json: AsJson = False) -> None:
    """Show or set budgets, as in: --per-run tokens=200000 --per-day usd=2."""
    change = budget_change(per_run, per_day)
    async with connected() as deskhand:
        it = await deskhand.change((await find(deskhand, name)).id, DigitalHumanChange(budget=Budget(**change)))
    rows = [(period, *("none" if n is None else n for _, n in limits)) for period, limits in it.budget]
    show(as_json, it.budget, table(["", *Limits.model_fields], rows))


async def usage(
    by: Annotated[str, typer.Option(help="Any of digital_human, team, model and day.")] = "digital_human,model,day",
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], show_default="30 days ago")] = None,
    as_json: AsJson = False,
) -> None:
    """Total the steps, tokens and money that runs have spent."""
    async with connected() as deskhand:
        names = {it.id: it.name for it in await deskhand.names()}
        with suppress(ServiceError):  # A tied token sees no conversations.
            talks = (await deskhand.conversations(500)).items
            names = {it.speaker_id: f"Conversation: {it.title}" for it in talks} | names
        for team in await deskhand.teams():
            names = {it.digital_human_id or it.id: it.name for it in team.members} | names | {team.id: team.name}
        totals = await deskhand.usage(by, since.date() if since else None)
    rows = [
        (
            total.day or "",
            " in ".join(names.get(id, id) for id in (total.digital_human_id, total.team_id) if id),
            total.model or "",
            total.usage.steps,
            f"{'~' if total.usage.estimated_tokens else ''}{total.usage.tokens:,}",
            f"{total.usage.usd:.4f}",
        )
        for total in totals
    ]
    show(as_json, {"items": totals}, table(["Day", "Who", "Model", "Steps", "Tokens", "USD"], rows))


def budget_change(per_run: list[str] | None, per_day: list[str] | None) -> dict[str, Any]:
    return {
        period: {kind: None if n.lower() == "none" else n for kind, n in pairs(given or []).items()}
        for period, given in (("per_run", per_run), ("per_day", per_day))
    }


def _holds(write: Write) -> str:
    return "yes" if write.blocks else "no: always allowed" if write.always else ""


def _subject(write: Write) -> str:
    if write.by_script and not write.title:
        return f"{write.script} {compact_json(write.params)}".removeprefix(".claude/skills/")
    return write.headline or str(write.requests[0])
