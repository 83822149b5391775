"""Commands for triggers that wait for an event, and for their deliveries."""

from enum import StrEnum
from typing import Annotated, Any

import typer
from pydantic_core import to_json

from deskhand_cli.connection import among, connected
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, brief, given, moment, paragraphs, show, table
from deskhand_contracts.api import Deskhand
from deskhand_contracts.triggers import DeliveryFilter, EventTrigger, NewTrigger, TriggerChange
from deskhand_dhp.filters import read_filter

Target = Annotated[str, typer.Argument(metavar="NAME", help="A Digital Human or a team: its name, or its id.")]
Which = Annotated[str | None, typer.Argument(metavar="[TRIGGER]", help="Its name or id, if there are several.")]
PathOption = Annotated[
    str | None, typer.Option("--path", help="A webhook's path, or the folder to watch, from the workspace.")
]
Pattern = Annotated[str | None, typer.Option(help="Which files, such as '*.csv'.")]
Url = Annotated[str | None, typer.Option(help="Of the feed or the page.")]
Selector = Annotated[str | None, typer.Option(help="The part of the page to watch.")]
Every = Annotated[str | None, typer.Option(help="How often it is read, such as 15m.")]
Secret = Annotated[str | None, typer.Option(help="A webhook's. 'new' generates one.")]
Filters = Annotated[
    list[str] | None, typer.Option("--filter", help="Such as 'payload.action eq opened'. Repeat it, or give 'none'.")
]


class Kind(StrEnum):
    WEBHOOK = "webhook"
    FILE = "file"
    RSS = "rss"
    WEBPAGE = "webpage"


async def list_triggers(name: Target, as_json: AsJson = False) -> None:
    """List its triggers, with each hook's address and secret. Schedules are under `deskhand schedule`."""
    async with connected() as deskhand:
        items = await deskhand.triggers(await _target(deskhand, name))
    show(
        as_json,
        {"items": items},
        paragraphs(*map(describe_trigger, items)) or "It has none. See `deskhand trigger add`.",
    )


async def add(
    name: Target,
    type: Kind,
    path: PathOption = None,
    pattern: Pattern = None,
    url: Url = None,
    selector: Selector = None,
    every: Every = None,
    secret: Secret = None,
    filters: Filters = None,
    label: Annotated[str | None, typer.Option("--name", help="What to call the trigger.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a trigger."""
    values = given(path=path, pattern=pattern, url=url, selector=selector, every=every, name=label, type=type.value)
    async with connected() as deskhand:
        wanted = NewTrigger(target_id=await _target(deskhand, name), **values, **_secret_and_filters(secret, filters))
        trigger = await deskhand.create_trigger(wanted)
    show(as_json, trigger, describe_trigger(trigger))


async def set_trigger(
    name: Target,
    trigger: Which = None,
    enabled: Annotated[bool | None, typer.Option("--on/--off", show_default=False)] = None,
    path: PathOption = None,
    pattern: Pattern = None,
    url: Url = None,
    selector: Selector = None,
    every: Every = None,
    secret: Secret = None,
    filters: Filters = None,
    as_json: AsJson = False,
) -> None:
    """Change a trigger. An empty value takes it back to the package's."""
    values = given(path=path, pattern=pattern, url=url, selector=selector, every=every)
    change = {key: value or None for key, value in values.items()} | given(enabled=enabled)
    async with connected() as deskhand:
        id = (await _trigger(deskhand, name, trigger)).id
        changed = await deskhand.change_trigger(id, TriggerChange(**change, **_secret_and_filters(secret, filters)))
    show(as_json, changed, describe_trigger(changed))


async def remove(name: Target, trigger: Which = None, as_json: AsJson = False) -> None:
    """Remove a trigger that you added."""
    async with connected() as deskhand:
        await deskhand.delete_trigger((it := await _trigger(deskhand, name, trigger)).id)
    show(as_json, {"deleted": it.id}, f"Removed {it.name}.")


async def deliveries(name: Target, limit: int = 20, as_json: AsJson = False) -> None:
    """List the events that have come in, and why one did not run."""
    async with connected() as deskhand:
        page = await deskhand.deliveries(DeliveryFilter(target_id=await _target(deskhand, name), limit=limit))
    rows = [
        (
            it.id,
            moment(it.at),
            it.name,
            it.event or "",
            it.repeats + 1,
            it.run_status or it.state,
            it.run_id or brief(it.reason, 160),
        )
        for it in page.items
    ]
    show(
        as_json,
        page,
        table(["Delivery", "At", "Trigger", "Event", "Times", "State", ""], rows) if rows else "None yet.",
    )


async def payload(delivery: str, as_json: AsJson = False) -> None:
    """Print a delivery's payload."""
    async with connected() as deskhand:
        found = await deskhand.delivery(delivery)
    show(as_json, found, to_json(found.payload, indent=2).decode())


async def replay(delivery: str, as_json: AsJson = False) -> None:
    """Run a delivery again, after a rehearsal say. No filter applies."""
    async with connected() as deskhand:
        again = await deskhand.replay(delivery)
    show(as_json, again, f"It is queued again, as {again.id}.")


async def discard(delivery: str, as_json: AsJson = False) -> None:
    """Take a delivery that waits out of the queue."""
    async with connected() as deskhand:
        show(as_json, await deskhand.discard(delivery), "Discarded.")


def describe_trigger(it: EventTrigger) -> str:
    facts = {
        "Address": it.address or it.url,
        "Secret": it.secret,
        "Folder": it.type == "file" and it.path,
        "Files": it.pattern,
        "Part": it.selector,
        "Read every": it.every,
        "Only if": "\n".join(map(str, it.filters)),
        "Last worked": it.checked_at and moment(it.checked_at),
        "Waiting": it.waiting,
        "Problem": "\n".join(it.problems),
    }
    heading = [it.name, f"{it.type}{'' if it.enabled else ', turned off'} ({it.id})"]
    return table(heading, [(name, value) for name, value in facts.items() if value])


def _secret_and_filters(secret: str | None, filters: list[str] | None) -> dict[str, Any]:
    if secret == "":
        raise Failure("--secret is empty. Give a secret, or 'new' to have one made.")
    values: dict[str, Any] = {} if secret is None else {"secret": None if secret == "new" else secret}
    if filters is not None:
        try:
            values["filters"] = None if filters == [""] else [read_filter(line) for line in filters if line != "none"]
        except ValueError as error:
            raise Failure(str(error)) from None
    return values


async def _target(deskhand: Deskhand, name: str) -> str:
    known: list[Any] = [*await deskhand.names(), *await deskhand.teams()]
    return str(among(known, name, "Digital Human or team", "deskhand list").id)


async def _trigger(deskhand: Deskhand, name: str, which: str | None) -> EventTrigger:
    triggers = await deskhand.triggers(await _target(deskhand, name))
    if which is None and len(triggers) != 1:
        raise Failure(f"Say which trigger. It has: {', '.join(it.name for it in triggers) or 'none'}.")
    return among(triggers, which, "trigger", "deskhand trigger list NAME") if which else triggers[0]
