"""Commands for the stores that this Deskhand knows."""

from typing import Annotated

import typer

from deskhand_cli.connection import among, connected
from deskhand_cli.terminal import AsJson, Yes, confirm, given, show, table
from deskhand_contracts.api import Deskhand
from deskhand_contracts.stores import OWN_STORE, NewStore, Store, StoreChange

StoreName = Annotated[str, typer.Argument(metavar="STORE", help="A store's name, the start of it, or its id.")]
Token = Annotated[str | None, typer.Option(help="A publisher's token, or one that only reads.")]


async def find_store(deskhand: Deskhand, name: str) -> str:
    if name == OWN_STORE:
        return name
    stores = await deskhand.stores()
    by_address = [store for store in stores if store.url == name.rstrip("/")]
    return (by_address[0] if by_address else among(stores, name, "store", "deskhand store list")).id


async def list_stores(as_json: AsJson = False) -> None:
    """List the stores: this Deskhand's own, and those that you added."""
    async with connected() as deskhand:
        items = await deskhand.stores()
    show(as_json, {"items": items}, _described(*items))


async def add(
    url: Annotated[str, typer.Argument(help="The folder that holds its index.json. A Deskhand's ends in /store.")],
    name: str | None = None,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Add a store, to install from or to submit to."""
    async with connected() as deskhand:
        store = await deskhand.add_store(NewStore(url=url, **given(name=name, token=token)))
    show(as_json, store, _described(store))


async def set_store(store: StoreName, name: str | None = None, token: Token = None, as_json: AsJson = False) -> None:
    """Rename a store, or change its token. An empty token removes it."""
    async with connected() as deskhand:
        changed = await deskhand.change_store(await find_store(deskhand, store), StoreChange(name=name, token=token))
    show(as_json, changed, _described(changed))


async def remove(store: StoreName, yes: Yes = False, as_json: AsJson = False) -> None:
    """Remove a store. What you installed from it stays, and gets no more updates."""
    async with connected() as deskhand:
        it = among(await deskhand.stores(), store, "store", "deskhand store list")
        confirm(
            "What you installed from it stays, and hears of no more updates or takedowns.", f"Remove {it.name}?", yes
        )
        await deskhand.remove_store(it.id)
    show(as_json, {"deleted": it.id}, f"Removed {it.name}.")


def _described(*stores: Store) -> str:
    rows = [(it.name, it.url or "/store", it.packages, ("yes" if it.has_token else ""), it.id) for it in stores]
    problems = [f"warning: {it.problem}" for it in stores if it.problem]
    return "\n".join([table(["Store", "Address", "Packages", "Token", "Id"], rows), *problems])
