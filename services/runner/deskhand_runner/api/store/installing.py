"""The API that installs a store's package, updates it, and rolls an update back."""

from deskhand_contracts.digital_humans import DigitalHuman, Placement
from deskhand_contracts.permissions import Addon
from deskhand_contracts.registry import Installed
from deskhand_contracts.scheduler import SchedulerClient
from deskhand_contracts.stores import Installation, OfferDetail, Provenance, Update, UpdateRequest
from deskhand_dhp.package import Package
from deskhand_dhp.versions import supersedes
from deskhand_runner.api.digital_humans.view import view_digital_human
from deskhand_runner.api.workspaces import addons
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import install
from deskhand_runner.digital_humans.lessons.confirming import before_a_rollback
from deskhand_runner.digital_humans.update_consent import REPLACES_EDITS, check_consent, widenings_of
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.workers.update_check import check_for_updates
from deskhand_service.app import API
from deskhand_service.errors import Conflict
from deskhand_service.routes import Routes

route = Routes(API, "Installing from a store")


@route("POST", "/stores/{id}/installs", 201)
async def install_from_store(
    context: Context,
    packages: Packages,
    scheduler: SchedulerClient,
    id: str,
    body: Installation,
    idempotency_key: str | None,
) -> DigitalHuman:
    """Installs a package with the skills that it requires, or nothing. It starts in rehearsal."""
    package, provenance = await _as_shown(packages, id, body)
    if package.spec.type != "automation":
        raise Conflict(f"Its type is '{package.spec.type}', so it is installed as an add-on.")
    placement = Placement(workspace=body.workspace, name=body.name)
    made = await install.create(context, package, placement, idempotency_key, provenance)
    await packages.registry.count_an_install(provenance)
    return await view_digital_human(context, scheduler, made)


@route("POST", "/stores/{id}/addons", 201)
async def install_addon_from_store(context: Context, packages: Packages, id: str, body: Installation) -> Addon:
    """Installs a skill or an MCP server in a workspace. A server is not started until you consent."""
    package, provenance = await _as_shown(packages, id, body)
    addon = await addons.add(context, packages, package, body.workspace)
    await packages.registry.count_an_install(provenance)
    return addon


@route("GET", "/digital-humans/{id}/update", scope="manage")
async def get_update(context: Context, packages: Packages, id: str) -> Update:
    """What its store offers now, and what more that may do."""
    await check_for_updates(context, packages.registry)
    return await _update_for(context, packages, await context.digital_human(id))


@route("POST", "/digital-humans/{id}/update")
async def update_from_store(
    context: Context, packages: Packages, scheduler: SchedulerClient, id: str, body: UpdateRequest
) -> DigitalHuman:
    """Keeps settings, policy, mode, memory, login and ledger. 409 while it lacks the consent that it needs."""
    await check_for_updates(context, packages.registry)
    row = await context.digital_human(id)
    update = await _update_for(context, packages, row)
    provenance = _installable(update.offer)
    if not update.is_available:
        raise Conflict(f"Its store offers nothing later than {row.spec.version}.")
    if update.needs_consent or body.consent:
        changes = [power.text for power in update.widenings]
        if update.replaces_edits:
            changes.append(REPLACES_EDITS)
        check_consent(body.consent, provenance.digest, provenance.version, changes)
    await install.update(context, row, await packages.get(provenance.digest), provenance)
    await check_for_updates(context, packages.registry)
    return await view_digital_human(context, scheduler, id)


@route("POST", "/digital-humans/{id}/rollback")
async def roll_back(context: Context, packages: Packages, scheduler: SchedulerClient, id: str) -> DigitalHuman:
    """Puts back the package that it had before its last update or edit. A second rollback undoes the first."""
    row = await context.digital_human(id)
    if row.earlier is None:
        raise Conflict("It has had no other package, so there is nothing to go back to.")
    earlier = Installed(digest=row.earlier.digest, provenance=row.earlier.provenance)
    if why := (await packages.registry.news({id: earlier}))[id].takedown:
        raise Conflict(f"It cannot go back to a version that was taken down. {why}")
    await install.update(
        context,
        row,
        await packages.get(row.earlier.digest),
        row.earlier.provenance,
        before_a_rollback,
        is_edited=row.earlier.is_edited,
    )
    await check_for_updates(context, packages.registry)
    return await view_digital_human(context, scheduler, id)


async def _as_shown(packages: Packages, store_id: str, wanted: Installation) -> tuple[Package, Provenance]:
    provenance = _installable(await packages.registry.download(store_id, wanted.slug))
    if wanted.digest not in (None, provenance.digest):
        raise Conflict("The store now serves other files than those that you were shown. Look at it again.")
    return await packages.get(provenance.digest), provenance


def _installable(offer: OfferDetail) -> Provenance:
    if offer.provenance is None:
        raise Conflict(f"{offer.slug} cannot be installed. {offer.obstacle}")
    return offer.provenance


async def _update_for(context: Context, packages: Packages, row: DigitalHumanRow) -> Update:
    if (source := row.provenance) is None:
        raise Conflict(f"'{row.name}' did not come from a store. To update it, import the new package over it.")
    offer = await packages.registry.download(source.store_id, source.slug)
    is_later, wider = supersedes(offer.version, source.version), []
    if offer.type != "automation":
        raise Conflict(f"What its store now lists as {source.slug} is no Digital Human.")
    if offer.provenance:
        skills = offer.provenance.skills
        is_later |= offer.version == source.version and any(
            supersedes(skills.get(slug, version), version) for slug, version in source.skills.items()
        )
        wider = await widenings_of(context, packages, row, await packages.get(offer.provenance.digest))
    is_edited = row.digest != source.digest
    return Update(
        offer=offer,
        is_available=is_later or bool(row.news.takedown and offer.version != source.version),
        widenings=wider,
        replaces_edits=is_edited,
        needs_consent=bool(wider) or is_edited,
    )
