"""Imports, updates and deletes Digital Humans. Each is all or nothing, in the database and on disk."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TypeVar

from sqlmodel import Session, col, delete, select
from sqlmodel import update as sql_update

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.digital_humans import Placement
from deskhand_contracts.stores import Provenance, StoreStatus
from deskhand_contracts.writes import Mode
from deskhand_dhp.files import SPEC_NAMES, Files, read_zip
from deskhand_dhp.findings import refusal
from deskhand_dhp.package import Package, read_package, slug_of
from deskhand_runner.db import idempotency
from deskhand_runner.db.queries import unfinished_run
from deskhand_runner.db.rows import get
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import (
    ConversationRow,
    DigitalHumanRow,
    EarlierPackage,
    JudgementRow,
    MemoryRow,
    NotificationRow,
    ProposalRow,
    RunRow,
    TokenRow,
    TriggerRow,
    UndecidedRow,
)
from deskhand_runner.digital_humans import effective, schedules
from deskhand_runner.digital_humans.changes import apply_policy
from deskhand_runner.digital_humans.triggers.queries import follow_package
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.workspaces.queries import find_workspace, folder_of
from deskhand_runner.platform.workspaces.skills import skill_shelf, skills_of_others
from deskhand_service.database import emit
from deskhand_service.errors import Conflict
from deskhand_service.ids import new_id
from deskhand_service.routes import Upload

Result = TypeVar("Result")
Step = Callable[[DigitalHumanRow, Package], None]


async def read_upload(upload: Upload) -> Package:
    if upload.content_type.startswith("multipart/"):
        raise refusal("send the package itself as the body, not a form: with curl, --data-binary @FILE")
    is_zip = "zip" in upload.content_type or upload.data.startswith(b"PK\x03\x04")
    files = await asyncio.to_thread(read_zip, upload.data) if is_zip else {SPEC_NAMES[0]: upload.data}
    return await asyncio.to_thread(read_package, files)


async def receive(packages: Packages, upload: Upload) -> Package:
    """Checks an uploaded package and hands it to the registry, where an unused one does no harm."""
    package = await read_upload(upload)
    if package.spec.type != "automation":
        raise refusal(
            f"this package's type is '{package.spec.type}', and a Digital Human's is 'automation'; it is an add-on"
        )
    await packages.put(package)
    return package


async def create(
    context: Context,
    package: Package,
    placement: Placement,
    idempotency_key: str | None,
    provenance: Provenance | None = None,
) -> str:
    def add_once(session: Session, on_disk: ExitStack) -> str:
        workspace = find_workspace(session, placement.workspace, lock=True)

        def make() -> str:
            row = add(context, session, on_disk, package, workspace.id, placement.name)
            row.provenance = provenance
            emit(session, Signal.PACKAGE)
            return row.id

        request = package.digest + placement.model_dump_json()
        return idempotency.once(session, "import", idempotency_key, request, context.clock.now(), make)

    return await change(context, add_once)


def add(
    context: Context, session: Session, on_disk: ExitStack, package: Package, workspace_id: str, name: str | None
) -> DigitalHumanRow:
    id = new_id("dh")
    row = DigitalHumanRow(
        id=id,
        workspace_id=workspace_id,
        name=name or package.spec.name,
        created_at=context.clock.now(),
        digest=package.digest,
        skills={},
        sealed_config=context.vault.seal("{}"),
        login_profile=id,
    )
    _put_package(context, session, on_disk, row, package)
    return row


async def update(
    context: Context,
    seen: DigitalHumanRow,
    package: Package,
    provenance: Provenance | None,
    first: Step | None = None,
    *,
    is_edited: bool = False,
) -> None:
    """`seen` is the Digital Human as it was when the update was decided on. `first` is in the same transaction."""

    def replace(session: Session, on_disk: ExitStack) -> None:
        row = lock_with_workspace(session, seen.id)
        if row.digest != seen.digest:
            raise Conflict("Its package was changed in the meantime. Look at it again.")
        if first:
            first(row, package)
        if row.digest != package.digest:
            row.earlier = EarlierPackage(
                digest=row.digest, version=row.spec.version, provenance=row.provenance, is_edited=row.is_edited
            )
            row.is_edited = is_edited
        if provenance is None or provenance != row.provenance:
            row.news = StoreStatus()
        row.provenance = provenance
        # What was a secret stays one, even if the new version calls it a plain setting.
        row.secret_settings = list(dict.fromkeys([*row.secret_settings, *effective.secret_keys(row)]))
        if row.name == row.spec.name:
            row.name = package.spec.name
        _put_package(context, session, on_disk, row, package)
        emit(session, Signal.PACKAGE)

    await change(context, replace)


async def update_by_hand(
    context: Context, seen: DigitalHumanRow, package: Package, first: Step | None = None, *, is_edited: bool
) -> None:
    """An edited copy of a store's package still hears of that package's updates and takedowns."""
    provenance = seen.provenance if package.slug == slug_of(seen.spec) != "" else None
    await update(context, seen, package, provenance, first, is_edited=is_edited)


async def forget_logins(context: Context, browser: BrowserClient, ids: list[str]) -> None:
    """Before they are removed: if the browser service is down, nothing is deleted and no login is left behind."""

    def unused_profiles(session: Session) -> set[str]:
        others = select(DigitalHumanRow.login_profile).where(col(DigitalHumanRow.id).not_in(ids))
        return {*ids, *(get(session, DigitalHumanRow, id).login_profile for id in ids)} - set(session.exec(others))

    for profile in await context.db.read(unused_profiles):
        await browser.forget_login(profile)


def remove(context: Context, session: Session, on_disk: ExitStack, id: str, *, to_the_archive: bool = False) -> None:
    row = lock_with_workspace(session, id)
    if run := unfinished_run(session, id):
        emit(session, Signal.RUN_STATUS, run.id)
    _put_skills(context, session, on_disk, row, {})
    row.paused = True
    delete_belongings(session, id)
    schedules.sync_schedules(session, row)
    if to_the_archive:
        _archive(context, session, row)
    else:
        session.delete(row)


def _archive(context: Context, session: Session, row: DigitalHumanRow) -> None:
    """Its runs and its ledger stay. Its settings, secrets, memory and conversations go."""
    row.archived_at, row.is_listed, row.mode, row.schedules = context.clock.now(), False, Mode.REHEARSE, []
    row.sealed_config, row.sealed_model, row.sealed_permissions = context.vault.seal("{}"), None, None
    row.login_profile, row.folders = "", []
    session.exec(sql_update(RunRow).filter_by(digital_human_id=row.id).values(conversation_id=None))
    session.exec(delete(ConversationRow).filter_by(speaker_id=row.id))
    for table in (MemoryRow, JudgementRow, UndecidedRow):
        session.exec(delete(table).filter_by(digital_human_id=row.id))


def delete_belongings(session: Session, id: str) -> None:
    """Of a Digital Human or a team. These rows can belong to either, so no foreign key takes them along."""
    session.exec(delete(TriggerRow).filter_by(target_id=id))
    session.exec(delete(NotificationRow).filter_by(subject_id=id))
    session.exec(delete(TokenRow).filter_by(tied_to=id))
    # Those of a conversation stay, to be told that they are too late.
    session.exec(delete(ProposalRow).filter_by(target_id=id, status="open", action="update", conversation_id=None))


async def change(context: Context, work: Callable[[Session, ExitStack], Result]) -> Result:
    """The stack outlives the transaction, so a failed commit also puts the files back."""

    async def whole() -> Result:
        with ExitStack() as on_disk:
            return await context.db.write(work, on_disk)

    return await asyncio.shield(whole())


def scripts_of(package: Package) -> list[str]:
    return [name for name in package.files if name.endswith(".js")]


def lock_with_workspace(session: Session, id: str) -> DigitalHumanRow:
    find_workspace(session, get(session, DigitalHumanRow, id).workspace_id, lock=True)
    return get(session, DigitalHumanRow, id, lock=True)


def _put_package(
    context: Context, session: Session, on_disk: ExitStack, row: DigitalHumanRow, package: Package
) -> None:
    row.digest, row.spec, row.warnings = package.digest, package.spec, package.warnings
    row.scripts = scripts_of(package)
    apply_policy(session, row)
    _put_skills(context, session, on_disk, row, package.skills)
    session.add(row)
    follow_package(session, context.vault, row)
    schedules.sync_schedules(session, row)


def _put_skills(
    context: Context, session: Session, on_disk: ExitStack, row: DigitalHumanRow, skills: Mapping[str, Files]
) -> None:
    if skills or row.skills:
        shelf = on_disk.enter_context(skill_shelf(folder_of(context.settings, row.workspace_id)))
        row.skills = shelf.replace(row.id, row.skills, skills, skills_of_others(session, row.workspace_id, row.id))
