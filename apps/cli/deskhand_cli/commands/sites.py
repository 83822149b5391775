"""The command for the owner's answers about sites that nobody named."""

from typing import Annotated

import typer

from deskhand_cli.connection import Name, connected, find
from deskhand_cli.terminal import AsJson, show, table


async def sites(
    name: Name,
    forget: Annotated[str | None, typer.Option(metavar="SITE", help="Undo this answer, to be asked again.")] = None,
    as_json: AsJson = False,
) -> None:
    """List your answers about sites that its model wanted to reach, or undo one."""
    async with connected() as deskhand:
        it = await find(deskhand, name)
        if forget:
            await deskhand.forget_site_answer(it.id, forget)
            it = await find(deskhand, it.id)
    rows = [(site, "yes" if is_yes else "no") for site, is_yes in it.site_answers.items()]
    text = table(["Site", "Answer"], rows) if rows else f"You have given {it.name} no answer about a site."
    show(as_json, {"site_answers": it.site_answers}, text)
