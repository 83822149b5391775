"""Commands for notifications, and the channels that carry them."""

from typing import Annotated

import typer

from deskhand_cli.connection import Name, among, connected, find
from deskhand_cli.terminal import AsJson, brief, given, moment, show, table
from deskhand_contracts.api import Deskhand
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.notifications import Audience, Channel, ChannelChange, NewChannel, NotificationFilter

ChannelName = Annotated[str, typer.Argument(metavar="CHANNEL", help="Its name, or its id.")]
IsDefault = Annotated[
    bool | None, typer.Option("--default/--not-default", help="A default channel hears of all that needs you.")
]


async def list_channels(as_json: AsJson = False) -> None:
    """List the channels."""
    async with connected() as deskhand:
        items = await deskhand.channels()
    show(as_json, {"items": items}, _described(*items) if items else "None yet. See `deskhand channel add --help`.")


async def add(
    address: Annotated[
        str,
        typer.Argument(
            help="The webhook of a WeCom, DingTalk or Feishu robot; any other web address; or one of apprise's, "
            "such as 'mailtos://USER@smtp.example.com?from=you@example.com&to=you@example.com'."
        ),
    ],
    name: str | None = None,
    ask_secret: Annotated[bool, typer.Option("--ask-secret", help="For a signing secret or a password.")] = False,
    is_default: IsDefault = None,
    as_json: AsJson = False,
) -> None:
    """Add a channel. The first is the default."""
    secret = typer.prompt("Secret", hide_input=True, err=True) if ask_secret else ""
    async with connected() as deskhand:
        channel = await deskhand.add_channel(
            NewChannel(address=address, secret=secret, name=name, is_default=is_default)
        )
    show(as_json, channel, f"{_described(channel)}\n\nTry it: deskhand channel test {channel.id}")


async def set_channel(
    channel: ChannelName, name: str | None = None, is_default: IsDefault = None, as_json: AsJson = False
) -> None:
    """Rename a channel, or make it a default."""
    async with connected() as deskhand:
        change = ChannelChange(**given(name=name, is_default=is_default))
        changed = await deskhand.change_channel((await _find(deskhand, channel)).id, change)
    show(as_json, changed, _described(changed))


async def test(channel: ChannelName, as_json: AsJson = False) -> None:
    """Send a channel one message. Exits with 1 if it does not take it."""
    async with connected() as deskhand:
        found = await deskhand.test_channel((await _find(deskhand, channel)).id)
    show(as_json, found, found.detail)
    raise typer.Exit(not found.ok)


async def remove(channel: ChannelName, as_json: AsJson = False) -> None:
    """Remove a channel."""
    async with connected() as deskhand:
        await deskhand.delete_channel((it := await _find(deskhand, channel)).id)
    show(as_json, {"deleted": it.id}, f"Removed {it.name}.")


async def notify(
    name: Name,
    to: Annotated[
        str | None,
        typer.Argument(help="With commas: 'system' (the console and the default channels) and channels. Or 'none'."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the package's choice.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or choose who hears of a Digital Human's results."""
    async with connected() as deskhand:
        it = await find(deskhand, name)
        if to is not None or reset:
            names = [part.strip() for part in (to or "").split(",") if part.strip() not in ("", "none")]
            audience = Audience(system="system" in names, channels=[part for part in names if part != "system"])
            it = await deskhand.change(it.id, DigitalHumanChange(notify=None if reset else audience))
        lacking = [need.text for need in await deskhand.needs(it.id) if need.kind == "channel"]
    told = (["the console", "the default channels"] if it.notify.system else []) + it.notify.channels
    which = "Failures, and runs that changed something," if it.notify.only_if_notable else "Its results"
    said = f"{which} go to: {', '.join(told) or 'nobody'}. Its questions always reach you."
    show(as_json, it.notify, "\n".join([said, *(f"It still needs {text}." for text in lacking)]))


async def notifications(limit: int = 20, as_json: AsJson = False) -> None:
    """List the latest notifications, and whether each channel took them."""
    async with connected() as deskhand:
        page = await deskhand.notifications(NotificationFilter(limit=limit))
    rows = [
        (
            moment(it.at),
            it.title,
            brief(it.text, 60),
            "\n".join(f"{one.channel}: {one.state}. {one.problem or ''}".rstrip(". ") for one in it.sendings),
        )
        for it in page.items
    ]
    show(as_json, page, table(["At", "Title", "", "Channels"], rows) if rows else "None yet.")


async def _find(deskhand: Deskhand, name: str) -> Channel:
    return among(await deskhand.channels(), name, "channel", "deskhand channel list")


def _described(*channels: Channel) -> str:
    rows = [(it.name, it.kind, it.place, ("yes" if it.is_default else ""), it.id) for it in channels]
    return table(["Channel", "Kind", "At", "Default", "Id"], rows)
