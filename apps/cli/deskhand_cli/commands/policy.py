"""Commands for what a Digital Human may do: its mode, its policy and the draft of one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.connection import Name, connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, describe_guarantees, show
from deskhand_contracts import policy_sentences as sentences
from deskhand_contracts.common import cut
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanChange
from deskhand_contracts.drafts import Offer
from deskhand_contracts.writes import Mode
from deskhand_dhp.package import read_policy, write_policy
from deskhand_dhp.policy import Action, Policy
from deskhand_sentences.catalogue import Say

AcceptDraft = Annotated[bool, typer.Option("--accept-draft", help="Accept what Deskhand has drafted from its writes.")]
Cap = Annotated[int | None, typer.Option(min=0, help="With --accept-draft: how often a run may take each new action.")]
Items = Annotated[
    list[int] | None,
    typer.Option("--item", min=1, help="With --accept-draft: your pick, once for each that it asks for."),
]


async def mode(
    name: Name,
    mode: Annotated[Mode | None, typer.Argument()] = None,
    accept_draft: AcceptDraft = False,
    cap: Cap = None,
    items: Items = None,
    as_json: AsJson = False,
) -> None:
    """Show or set the mode: rehearse holds every write, ask asks before each, act sends them."""
    async with connected() as deskhand:
        it = await find(deskhand, name)
        change = {"policy": _accepted(it, cap, items or [])} if _is_accepting(accept_draft, cap, items) else {}
        if change or mode:
            it = await deskhand.change(
                it.id, DigitalHumanChange.model_validate(change | ({"mode": mode} if mode else {}))
            )
    warnings = [f"warning: {warning.message}" for warning in it.warnings if warning.field in ("mode", "policy")]
    parts = [f"{it.name} is in '{it.mode}'.", describe_guarantees(it), _in_force(it), *warnings, _draft(it)]
    show(as_json, it, "\n\n".join(filter(None, parts)))


async def policy(
    name: Name,
    file: Annotated[Path | None, typer.Option(help="YAML with the keys of a spec's `deskhand` block.")] = None,
    accept_draft: AcceptDraft = False,
    cap: Cap = None,
    items: Items = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the package's own.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or set the policy. Save what it prints, edit that, and give it back: --file sets the keys that it has."""
    if bool(file) + _is_accepting(accept_draft, cap, items) + reset > 1:
        raise Failure("Give one of --file, --accept-draft and --reset.")
    async with connected() as deskhand:
        it = await find(deskhand, name)
        if file or accept_draft or reset:
            new = it.policy.under(read_policy(file.read_bytes(), str(file))) if file else None
            new = _accepted(it, cap, items or []) if accept_draft else new
            it = await deskhand.change(it.id, DigitalHumanChange(policy=new))
    comments = "\n\n".join(filter(None, [_in_force(it), describe_guarantees(it), _draft(it)]))
    commented = "\n".join(f"# {line}".rstrip() for line in comments.splitlines())
    show(as_json, it, f"{write_policy(it.effective_policy)}\n\n{commented}")


def _is_accepting(accept_draft: bool, cap: int | None, items: list[int] | None) -> bool:
    if not accept_draft and (cap is not None or items):
        raise Failure("--cap and --item go with --accept-draft.")
    return accept_draft


def _accepted(it: DigitalHuman, cap: int | None, picks: list[int]) -> Policy:
    if not (it.draft_policy and it.draft):
        raise Failure(" ".join(it.draft.notes) if it.draft else "There is no draft. Rehearse first: `deskhand run`.")
    open_offers = [offer for offer in it.draft.offers if offer.choices]
    if len(picks) != len(open_offers) or any(n > len(it.choices) for n, it in zip(picks, open_offers, strict=True)):
        raise Failure(f"Give --item with a number, once for each of the {len(open_offers)} choices.\n\n{_draft(it)}")

    def as_accepted(action: Action) -> Action:
        offer = next((offer for offer in (it.draft.offers if it.draft else []) if offer.action == action), None)
        if offer and offer.choices:
            action = offer.choices[picks[open_offers.index(offer)] - 1].action
        return action.model_copy(update={"max_per_run": cap}) if offer and offer.is_new and cap is not None else action

    actions = it.draft_policy.actions
    return it.draft_policy.model_copy(update={"actions": actions and [*map(as_accepted, actions)]})


def _in_force(it: DigitalHuman) -> str:
    policy = it.effective_policy
    return "\n".join(
        [
            *(_sentences(it, action) for action in policy.actions or []),
            *map(sentences.what_only_reads, policy.reads or []),
        ]
    )


def _draft(it: DigitalHuman) -> str:
    if it.draft is None:
        return ""
    lines = [
        *(line for offer in it.draft.offers for line in _offer(it, offer)),
        *map(sentences.what_only_reads, it.draft.reads),
    ]
    accept = f"Drafted from its writes. `deskhand policy {it.id} --accept-draft` sets it, and --cap N changes the cap:"
    return "\n".join([*([accept] if lines else []), *(f"  {line}" for line in lines), *it.draft.notes])


def _offer(it: DigitalHuman, offer: Offer) -> Iterator[str]:
    yield _sentences(it, offer.choices[0].action if offer.choices else offer.action)
    yield from (f"  {cut(str(sent), 200)}" for sent in (offer.action.script, *offer.action.request) if sent)
    yield from [f"  {Say.FREES(fields=', '.join(offer.frees))}"] if offer.frees else []
    yield from [f"  {Say.WHICH_IS_THE_ITEM()}"] if offer.choices else []
    yield from (f"    --item {n}: {sentences.where_the_item_is(it)}" for n, it in enumerate(offer.choices, start=1))


def _sentences(it: DigitalHuman, action: Action) -> str:
    cap = it.config.get(action.max_per_run, 0) if isinstance(action.max_per_run, str) else action.max_per_run
    return f"{sentences.what_it_may_do(action, cap)} {sentences.what_it_checks(action)}"
