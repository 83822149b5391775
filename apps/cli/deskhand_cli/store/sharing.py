"""Commands that give a package to others: as a file, or through a store."""

from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.connection import Name, connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.saving import Force, save_file
from deskhand_cli.store.describing import describe_disclosures, describe_review
from deskhand_cli.store.stores import find_store
from deskhand_cli.terminal import AsJson, Yes, brief, confirm, paragraphs, progress, show, table
from deskhand_contracts.stores import OWN_STORE, NewSubmission
from deskhand_dhp.disclosures import disclosures
from deskhand_dhp.files import read_path, write_zip
from deskhand_dhp.package import read_package
from deskhand_dhp.policy import Policy
from deskhand_dhp.sharing import shareable

ToStore = Annotated[str, typer.Option("--store", help="A store's name.", show_default="this Deskhand's own")]
WithPolicy = Annotated[bool, typer.Option("--policy", help="Write the policy that you set into its spec.")]
Names = Annotated[str, typer.Option(help="More names to look for, with commas between them.", show_default=False)]

_OUTCOMES = {"approved": "is listed", "pending": "waits for a reviewer", "rejected": "was rejected"}


async def export(
    name: Name,
    output: Annotated[str, typer.Option("--output", "-o", help="A file or a folder.")] = ".",
    policy: WithPolicy = False,
    names: Names = "",
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Save a Digital Human as a .dhpkg, and list what it gives away. Settings, memory and the login stay here."""
    async with connected() as deskhand:
        it = await find(deskhand, name)
        file_name, archive = await deskhand.export(it.id, policy=policy)
        found = await deskhand.disclosures(it.id, policy=policy, names=names)
    target = _file_in(output, file_name)
    save_file(target, archive, force=force)
    left_out = (
        " The policy that you set is not in it; --policy adds it." if not policy and it.policy != Policy() else ""
    )
    text = paragraphs(f"Saved {target}.{left_out}", describe_disclosures(found))
    show(as_json, {"path": target, "disclosures": found}, text)


async def submit(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A Digital Human, or a path such as ./folder.")],
    store: ToStore = OWN_STORE,
    policy: WithPolicy = False,
    names: Names = "",
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Submit a package to a store, after showing what it gives away. Exits with 1 if it is rejected."""
    path = _path_in(name)
    if path and policy:
        raise Failure("--policy is for a Digital Human that is installed, and this is a path.")
    async with connected() as deskhand:
        store_id = await find_store(deskhand, store)
        if path:
            package = shareable(read_package(read_path(path)))
            confirm(describe_disclosures(disclosures(package, names)), f"Submit {path}?", yes)
            with progress("The store reviews it"):
                receipt = await deskhand.submit(store_id, write_zip(package.files))
        else:
            it = await find(deskhand, name)
            found = await deskhand.disclosures(it.id, policy=policy, names=names)
            confirm(describe_disclosures(found), f"Submit the installed {it.name}?", yes)
            with progress("The store reviews it"):
                receipt = await deskhand.submit_digital_human(it.id, NewSubmission(store_id=store_id, policy=policy))
    outcome = f"{f'{receipt.slug} {receipt.version}' if receipt.slug else 'It'} {_OUTCOMES[receipt.verdict]}."
    show(as_json, receipt, paragraphs(describe_review(receipt.report), outcome))
    raise typer.Exit(receipt.verdict == "rejected")


async def publications(store: ToStore = OWN_STORE, as_json: AsJson = False) -> None:
    """List what you have submitted to a store, and how it stands."""
    async with connected() as deskhand:
        items = await deskhand.publications(await find_store(deskhand, store))
    rows = [
        (
            it.slug,
            it.version,
            it.standing.replace("_", " "),
            it.listed_version or "",
            it.installs or 0,
            brief(it.reject_reason, 200),
        )
        for it in items
    ]
    listing = table(["Slug", "Submitted", "Status", "Listed", "Downloads", ""], rows)
    show(as_json, {"items": items}, listing if items else "You have submitted nothing there.")


async def unpublish(slug: str, store: ToStore = OWN_STORE, as_json: AsJson = False) -> None:
    """Hide a package of yours. Those who have installed it keep it."""
    async with connected() as deskhand:
        await deskhand.unpublish(await find_store(deskhand, store), slug)
    show(as_json, {"slug": slug}, f"{slug} is unpublished.")


async def relist(slug: str, store: ToStore = OWN_STORE, as_json: AsJson = False) -> None:
    """Undo `unpublish`."""
    async with connected() as deskhand:
        await deskhand.relist(await find_store(deskhand, store), slug)
    show(as_json, {"slug": slug}, f"{slug} is published again.")


def _file_in(place: str, name: str) -> Path:
    return Path(place, Path(name).name) if place.endswith("/") or Path(place).is_dir() else Path(place)


def _path_in(name: str) -> Path | None:
    """A bare word is a Digital Human, even if a folder here has that name."""
    return Path(name) if "/" in name or name.endswith((".", ".dhpkg", ".zip", ".yaml", ".yml")) else None
