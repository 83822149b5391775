"""The API for Digital Humans and their logins."""

import asyncio

from sqlmodel import Session, col, select

from deskhand_contracts.common import Page
from deskhand_contracts.digital_humans import (
    DigitalHuman,
    DigitalHumanChange,
    DigitalHumanFilter,
    Language,
    Placement,
)
from deskhand_dhp.files import MAX_PACKED_BYTES
from deskhand_dhp.package import slug_of
from deskhand_runner.digital_humans import install
from deskhand_runner.digital_humans.changes import apply_change
from deskhand_runner.digital_humans.view import describe, view_digital_human
from deskhand_runner.due_times import with_due_times
from deskhand_runner.runner import Runner
from deskhand_runner.tables import DigitalHumanRow
from deskhand_runner.teams import forming
from deskhand_runner.workspaces.store import find_workspace
from deskhand_service.app import API
from deskhand_service.paging import newest_first
from deskhand_service.routes import Attachment, Routes, Upload

route = Routes(f"{API}/digital-humans", "Digital Humans")


@route("POST", "", 201, MAX_PACKED_BYTES)
async def import_digital_human(
    runner: Runner, upload: Upload, query: Placement, idempotency_key: str | None
) -> DigitalHuman:
    """Makes a new Digital Human of a zip, a .dhpkg or a bare spec."""
    id = await install.create(runner, await install.receive(runner, upload), query, idempotency_key)
    return await view_digital_human(runner, id)


@route("GET", "")
async def list_digital_humans(runner: Runner, query: DigitalHumanFilter, tied_to: str | None) -> Page[DigitalHuman]:
    def page(session: Session) -> Page[DigitalHuman]:
        rows = select(DigitalHumanRow).where(DigitalHumanRow.id == tied_to) if tied_to else select(DigitalHumanRow)
        rows = rows.where(col(DigitalHumanRow.is_listed).is_(True))
        if query.workspace:
            rows = rows.where(DigitalHumanRow.workspace_id == find_workspace(session, query.workspace).id)
        found, next = newest_first(session, rows, DigitalHumanRow.id, query)
        return Page(items=[describe(session, runner, row, query.locale) for row in found], next=next)

    listed = await runner.database.read(page)
    await asyncio.gather(*(with_due_times(runner, view) for view in listed.items if view.schedules and not view.paused))
    return listed


@route("GET", "/{id}")
async def get_digital_human(runner: Runner, id: str, query: Language) -> DigitalHuman:
    return await view_digital_human(runner, id, query.locale)


@route("PATCH", "/{id}")
async def change_digital_human(runner: Runner, id: str, body: DigitalHumanChange) -> DigitalHuman:
    await runner.commit(apply_change, runner.vault, runner.settings, id, body)
    return await view_digital_human(runner, id)


@route("DELETE", "/{id}")
async def delete_digital_human(runner: Runner, id: str) -> None:
    """Stops its run, and deletes its runs, memory, skills and, unless another shares it, its login.

    It leaves its teams. 409 if it leads one.
    """
    await forming.delete_digital_human(runner, id)


@route("PUT", "/{id}/package", max_body_bytes=MAX_PACKED_BYTES)
async def update_package(runner: Runner, id: str, upload: Upload) -> DigitalHuman:
    """Replaces the package, even at the same version, and keeps all else."""
    row = await runner.digital_human(id)
    package = await install.receive(runner, upload)
    # An edited copy of a store's package still hears of that package's updates and takedowns.
    await install.update(runner, row, package, row.provenance if package.slug == slug_of(row.spec) != "" else None)
    return await view_digital_human(runner, id)


@route("GET", "/{id}/package", scope="manage")
async def get_package(runner: Runner, id: str) -> Attachment:
    """The package exactly as it is installed, to edit. To give it to others, export it."""
    digest = (await runner.digital_human(id)).digest
    return Attachment((await runner.packages.get(digest)).file_name, await runner.packages.archive(digest))
