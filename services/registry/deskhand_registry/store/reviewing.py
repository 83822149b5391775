"""What a reviewer sees and decides."""

import asyncio
from datetime import datetime

from sqlmodel import Session, select

from deskhand_contracts.common import Page
from deskhand_contracts.files import FilePath
from deskhand_contracts.publishing import (
    Approval,
    Rejection,
    Removal,
    Submission,
    SubmissionDetail,
    SubmissionFilter,
    SubmissionStatus,
)
from deskhand_dhp.comparing import compared
from deskhand_dhp.powers import powers_of, widenings
from deskhand_registry import packages
from deskhand_registry.context import Registry
from deskhand_registry.store import catalogue
from deskhand_registry.tables import PublisherRow, SlugRow, SubmissionRow
from deskhand_service.app import INTERNAL
from deskhand_service.errors import Conflict, NotFound
from deskhand_service.paging import newest_first
from deskhand_service.routes import Attachment, Routes

route = Routes(INTERNAL, "Review")


@route("GET", "/submissions")
async def list_submissions(registry: Registry, query: SubmissionFilter) -> Page[Submission]:
    def page(session: Session) -> Page[Submission]:
        rows = select(SubmissionRow).filter_by(**query.model_dump(include={"status", "slug"}, exclude_none=True))
        found, next = newest_first(session, rows, SubmissionRow.id, query)
        return Page(items=[_view(session, row) for row in found], next=next)

    return await registry.database.read(page)


@route("GET", "/submissions/{id}")
async def get_submission(registry: Registry, id: str) -> SubmissionDetail:
    def load(session: Session) -> tuple[Submission, bytes | None, bytes | None]:
        row = _get(session, id)
        approved = [it for it in catalogue.history(session, row.slug) if it.status == "approved" and it.id < row.id]
        digests = row.digest, row.digest and approved and approved[-1].digest
        own, earlier = (packages.archive_of(session, digest) if digest else None for digest in digests)
        return _view(session, row), own, earlier

    async with registry.unpacking:
        return await asyncio.to_thread(_detail, *await registry.database.read(load))


@route("GET", "/submissions/{id}/file")
async def get_submitted_file(registry: Registry, id: str, query: FilePath) -> Attachment:
    def read(session: Session) -> bytes:
        if not (digest := _get(session, id).digest):
            raise NotFound("The files of a submission that a rule rejected are not kept.")
        return packages.file_of(session, digest, query.path)

    return Attachment(query.path.rpartition("/")[2], await registry.database.read(read), "application/octet-stream")


@route("POST", "/submissions/{id}/approve")
async def approve_submission(registry: Registry, id: str, body: Approval) -> Submission:
    return await registry.database.write(_decide, id, "approved", body.reason, registry.clock.now())


@route("POST", "/submissions/{id}/reject")
async def reject_submission(registry: Registry, id: str, body: Rejection) -> Submission:
    return await registry.database.write(_decide, id, "rejected", body.reason, registry.clock.now())


@route("POST", "/submissions/{id}/take-down")
async def take_down_submission(registry: Registry, id: str, body: Removal) -> Submission:
    def take_down(session: Session) -> Submission:
        now = registry.clock.now()
        view = _decide(session, id, "taken_down", body.reason, now)
        for other in catalogue.history(session, view.slug) if body.all_versions else []:
            if other.status == "approved":
                _decide(session, other.id, "taken_down", body.reason, now)
        return view

    return await registry.database.write(take_down)


def _decide(session: Session, id: str, status: SubmissionStatus, reason: str | None, now: datetime) -> Submission:
    catalogue.lock(session)
    row, needed = _get(session, id), "approved" if status == "taken_down" else "pending"
    if row.status != needed:
        raise Conflict(f"{row.slug} {row.version} is {row.status.replace('_', ' ')}, not {needed}.")
    row.status, row.reason, row.decided_at = status, reason, now
    catalogue.relist(session, session.get_one(SlugRow, row.slug), now)
    return _view(session, row)


def _get(session: Session, id: str) -> SubmissionRow:
    if (row := session.get(SubmissionRow, id)) is None:
        raise NotFound(f"There is no submission '{id}'.")
    return row


def _view(session: Session, row: SubmissionRow) -> Submission:
    slug = session.get(SlugRow, row.slug)
    return Submission(
        **{name: value for name, value in row if name in Submission.model_fields},
        publisher=session.get_one(PublisherRow, row.publisher_id).name,
        is_listed=slug is not None and slug.listed_id == row.id,
    )


def _detail(view: Submission, archive: bytes | None, earlier_archive: bytes | None) -> SubmissionDetail:
    package, earlier = (packages.unpacked(it) if it else None for it in (archive, earlier_archive))
    powers = powers_of(package) if package else []
    return SubmissionDetail(
        **dict(view),
        earlier_version=earlier.spec.version if earlier else None,
        files=list(compared(earlier.files if earlier else {}, package.files if package else {})),
        powers=powers,
        widenings=widenings(powers_of(earlier), powers) if earlier else [],
    )
