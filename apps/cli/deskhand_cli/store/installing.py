"""Commands that find packages in the stores, install them and update them."""

from typing import Annotated

import typer

from deskhand_cli.connection import Name, connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.needs import describe_newcomer
from deskhand_cli.store.describing import describe_offer, describe_widenings
from deskhand_cli.store.stores import find_store
from deskhand_cli.terminal import (
    AsJson,
    Yes,
    brief,
    confirm,
    describe_addon,
    paragraphs,
    progress,
    say,
    show,
    table,
    warn_of_takedowns,
)
from deskhand_contracts.api import Deskhand
from deskhand_contracts.stores import Installation, OfferDetail, Search
from deskhand_dhp.findings import did_you_mean

Slug = Annotated[str, typer.Argument(help="As `deskhand store search` lists it.")]
FromStore = Annotated[str | None, typer.Option("--store", help="A store's name.", show_default="all of them")]
Locale = Annotated[str, typer.Option(help="Translate it, such as zh-CN.", show_default=False)]


async def search(
    words: Annotated[list[str] | None, typer.Argument(help="In any language.", show_default=False)] = None,
    store: FromStore = None,
    category: str = "",
    type: Annotated[str, typer.Option(help="automation, skill or mcp.")] = "",
    locale: Locale = "",
    limit: int = 50,
    as_json: AsJson = False,
) -> None:
    """Search the stores. With no words, list what they have."""
    async with connected() as deskhand:
        store_id = await find_store(deskhand, store) if store else ""
        found = await deskhand.offers(
            Search(q=" ".join(words or []), store_id=store_id, category=category, type=type, locale=locale, limit=limit)
        )
    rows = [(it.slug, it.version, it.type, it.store_name, it.name, brief(it.description, 60)) for it in found.items]
    listing = table(["Slug", "Version", "Type", "Store", "Name", ""], rows)
    counts = ", ".join(f"{name} {count}" for name, count in found.categories.items())
    more = f"There are more. Add a word, --limit, or --category: {counts}." if found.next else ""
    show(as_json, found, paragraphs(listing, more) if rows else "Nothing found. `deskhand store add URL` adds a store.")
    for problem in found.problems.values():
        say(f"warning: {problem}", err=True)


async def show_offer(slug: Slug, store: FromStore = None, locale: Locale = "", as_json: AsJson = False) -> None:
    """Show a package of a store: what it may do, and its README."""
    async with connected() as deskhand:
        offer = await _find_offer(deskhand, slug, store, locale)
    show(as_json, offer, paragraphs(describe_offer(offer), offer.readme))


async def install(
    slug: Slug,
    store: FromStore = None,
    workspace: Annotated[str | None, typer.Option(help="A workspace's name or id.", show_default="default")] = None,
    name: Annotated[str | None, typer.Option(help="Call it this. A new name makes a second copy.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Install a package from a store, with the skills that it requires. A Digital Human starts in rehearsal."""
    async with connected() as deskhand:
        offer = await _find_offer(deskhand, slug, store, "")
        if offer.provenance is None:
            raise Failure(f"{slug} cannot be installed. {offer.obstacle}")
        for it in await deskhand.digital_humans(workspace or "default"):
            source = it.package.provenance
            if source and (source.store_id, source.slug) == (offer.store_id, slug) and name in (None, it.name):
                raise Failure(f"It is installed. Use `deskhand store update {it.id}`, or give a new --name for a copy.")
            if it.name == (name or offer.name):
                raise Failure(f"There already is a Digital Human named '{it.name}'. Give this one a --name.")
        confirm(describe_offer(offer), "Install it?", yes)
        wanted = Installation(slug=slug, digest=offer.provenance.digest, workspace=workspace, name=name)
        if offer.type != "automation":
            addon = await deskhand.install_addon_from_store(offer.store_id, wanted)
            return show(as_json, addon, describe_addon(addon))
        with progress("Installing"):
            it = await deskhand.install_from_store(offer.store_id, wanted)
        return show(as_json, it, f"Installed.\n\n{await describe_newcomer(deskhand, it)}")


async def update(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Without it, list the updates.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Consent to whatever more it may do.")] = False,
    as_json: AsJson = False,
) -> None:
    """Update a Digital Human from its store. It keeps its settings, memory, login and ledger."""
    async with connected() as deskhand:
        if name is None:
            return await _list_updates(deskhand, as_json)
        it = await find(deskhand, name)
        warn_of_takedowns(it)
        found = await deskhand.offered_update(it.id)
        if not found.is_available:
            return show(as_json, it, f"Its store offers nothing later than {it.package.version}.")
        if found.offer.provenance is None:
            raise Failure(f"Version {found.offer.version} cannot be installed. {found.offer.obstacle}")
        if found.needs_consent:
            wider = describe_widenings(found.offer.version, found.widenings)
            edits = "It replaces the changes that were made to the package here." if found.replaces_edits else ""
            confirm(paragraphs(wider, edits), "Update it?", yes)
        updated = await deskhand.update_from_store(it.id, found.offer.provenance.digest)
    unverified = " Its checksum could not be verified." if found.offer.checksum != "verified" else ""
    show(as_json, updated, f"Updated from {it.package.version} to {updated.package.version}.{unverified}")
    return None


async def rollback(name: Name, as_json: AsJson = False) -> None:
    """Put back the package that a Digital Human had before its last update or edit."""
    async with connected() as deskhand:
        it = await deskhand.roll_back((await find(deskhand, name)).id)
    show(as_json, it, f"{it.name} is back at {it.package.version}.")
    warn_of_takedowns(it)


async def _list_updates(deskhand: Deskhand, as_json: bool) -> None:
    problems = [f"warning: {store.problem}" for store in await deskhand.stores() if store.problem]
    everyone = await deskhand.digital_humans()
    items = [it for it in everyone if it.package.later_version]
    rows = [(it.name, it.package.version, it.package.later_version, it.id) for it in items]
    listing = table(["Name", "Installed", "Offered", "Id"], rows) if rows else "No update is known."
    show(as_json, {"items": items}, paragraphs(*problems, listing))
    warn_of_takedowns(*everyone)


async def _find_offer(deskhand: Deskhand, slug: str, store: str | None, locale: str) -> OfferDetail:
    if store:
        return await deskhand.offer(await find_store(deskhand, store), slug, locale)
    found = await deskhand.offers(Search(q=slug, limit=500))
    same = [offer for offer in found.items if offer.slug == slug]
    if len(same) > 1:
        raise Failure(
            f"{slug} is in several stores: {', '.join(it.store_name for it in same)}. Say which with --store."
        )
    if not same:
        hint = did_you_mean(slug, [it.slug for it in found.items]) or ". See `deskhand store search`."
        raise Failure(" ".join([f"No store lists the slug '{slug}'{hint}", *found.problems.values()]))
    return await deskhand.offer(same[0].store_id, slug, locale)
