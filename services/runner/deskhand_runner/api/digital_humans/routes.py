"""The API for Digital Humans and their logins."""

import asyncio

from sqlmodel import Session, col, select

from deskhand_contracts.common import Page
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanChange, DigitalHumanFilter, Language, Placement
from deskhand_contracts.scheduler import SchedulerClient
from deskhand_contracts.stores import PackagePreview, PackageUpdate
from deskhand_dhp.files import MAX_PACKED_BYTES
from deskhand_runner.api.access.operate_scope import check_change, check_import
from deskhand_runner.api.digital_humans.view import describe, view_digital_human
from deskhand_runner.api.triggers.due_times import with_due_times
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, TokenRow
from deskhand_runner.digital_humans import install
from deskhand_runner.digital_humans.changes import apply_change, check_policy
from deskhand_runner.digital_humans.update_consent import REPLACES_EDITS, check_consent, replaces_edits, widenings_of
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.workspaces.queries import find_workspace
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams import deleting
from deskhand_service.app import API
from deskhand_service.columns import key_of
from deskhand_service.paging import newest_first
from deskhand_service.routes import Attachment, Routes, Upload

route = Routes(f"{API}/digital-humans", "Digital Humans")


@route("POST", "", 201, MAX_PACKED_BYTES, scope="operate")
async def import_digital_human(
    context: Context,
    packages: Packages,
    scheduler: SchedulerClient,
    upload: Upload,
    query: Placement,
    idempotency_key: str | None,
    caller: TokenRow,
) -> DigitalHuman:
    """Makes a new Digital Human of a zip, a .dhpkg or a bare spec."""
    check_import(caller, package := await install.receive(packages, upload))
    id = await install.create(context, package, query, idempotency_key)
    return await view_digital_human(context, scheduler, id)


@route("GET", "")
async def list_digital_humans(
    context: Context, scheduler: SchedulerClient, query: DigitalHumanFilter, tied_to: str | None
) -> Page[DigitalHuman]:
    def page(session: Session) -> Page[DigitalHuman]:
        rows = select(DigitalHumanRow).where(DigitalHumanRow.id == tied_to) if tied_to else select(DigitalHumanRow)
        rows = rows.where(col(DigitalHumanRow.is_listed).is_(True))
        if query.workspace:
            rows = rows.where(DigitalHumanRow.workspace_id == find_workspace(session, query.workspace).id)
        if query.q:
            rows = rows.where(col(DigitalHumanRow.name).icontains(query.q, autoescape=True))
        if query.only == "from_a_store":
            rows = rows.where(col(DigitalHumanRow.provenance).is_not(None))
        if query.only == "taken_down":
            rows = rows.where(key_of(session, DigitalHumanRow.news, "takedown").as_string().is_not(None))
        found, next = newest_first(session, rows, DigitalHumanRow.id, query)
        return Page(items=[describe(session, context, row, query.locale) for row in found], next=next)

    listed = await context.db.read(page)
    await asyncio.gather(
        *(with_due_times(scheduler, view) for view in listed.items if view.schedules and not view.paused)
    )
    return listed


@route("GET", "/{id}")
async def get_digital_human(context: Context, scheduler: SchedulerClient, id: str, query: Language) -> DigitalHuman:
    return await view_digital_human(context, scheduler, id, query.locale)


@route("PATCH", "/{id}", scope="operate")
async def change_digital_human(
    context: Context, scheduler: SchedulerClient, id: str, body: DigitalHumanChange, caller: TokenRow
) -> DigitalHuman:
    def change(session: Session) -> None:
        check_change(caller, context.vault, get(session, DigitalHumanRow, id, lock=True), body)
        apply_change(session, context.vault, context.settings, id, body)

    await context.db.write(change)
    return await view_digital_human(context, scheduler, id)


@route("DELETE", "/{id}")
async def delete_digital_human(context: Context, runs: Runs, id: str) -> None:
    """Stops its run, and deletes its settings, memory, skills and, unless another shares it, its login.

    Its runs and its ledger go to the archive. It leaves its teams. 409 if it leads one.
    """
    await deleting.delete_digital_human(context, runs, id)


@route("PUT", "/{id}/package", max_body_bytes=MAX_PACKED_BYTES)
async def update_package(
    context: Context, packages: Packages, scheduler: SchedulerClient, id: str, upload: Upload, query: PackageUpdate
) -> DigitalHuman:
    """Replaces the package, even at the same version, and keeps all else.

    409 if it lacks consent, and may do more or would replace changes that were made here.
    """
    row, package = await context.digital_human(id), await install.receive(packages, upload)
    check_policy(row.policy, package.spec, install.scripts_of(package))
    changes = [power.text for power in await widenings_of(context, packages, row, package)]
    if changes := changes + ([REPLACES_EDITS] if replaces_edits(row, package) and not query.edit else []):
        check_consent(query.consent, package.digest, package.spec.version, changes)
    await install.update_by_hand(context, row, package, is_edited=query.edit)
    return await view_digital_human(context, scheduler, id)


@route("POST", "/{id}/package/preview", max_body_bytes=MAX_PACKED_BYTES)
async def preview_package(context: Context, packages: Packages, id: str, upload: Upload) -> PackagePreview:
    """What more a package may do than the installed one. It changes nothing."""
    row, package = await context.digital_human(id), await install.read_upload(upload)
    wider = await widenings_of(context, packages, row, package)
    return PackagePreview(
        version=package.spec.version,
        digest=package.digest,
        widenings=wider,
        replaces_edits=replaces_edits(row, package),
    )


@route("GET", "/{id}/package", scope="manage")
async def get_package(context: Context, packages: Packages, id: str) -> Attachment:
    """The package exactly as it is installed, to edit. To give it to others, export it."""
    digest = (await context.digital_human(id)).digest
    return Attachment((await packages.get(digest)).file_name, await packages.archive(digest))
