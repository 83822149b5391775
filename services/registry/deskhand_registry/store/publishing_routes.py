"""What a publisher does at the store."""

from datetime import datetime
from typing import Any

from sqlmodel import Session, col, func, select
from starlette.responses import JSONResponse, Response

from deskhand_contracts.common import ErrorShape
from deskhand_contracts.publishing import Publication
from deskhand_dhp.files import MAX_PACKED_BYTES
from deskhand_registry.context import Registry
from deskhand_registry.store import catalogue, submitting
from deskhand_registry.store.reading_routes import STORE
from deskhand_registry.tables import PublisherRow, SlugRow, SubmissionRow
from deskhand_service.errors import Conflict, Forbidden, NotFound
from deskhand_service.routes import Routes, Upload

_ROOM_FOR_THE_FORM = 512 * 1024

route = Routes(STORE, "Store protocol", ErrorShape)


@route("POST", "/apps", max_body_bytes=MAX_PACKED_BYTES + _ROOM_FOR_THE_FORM)
async def submit_app(registry: Registry, publisher: PublisherRow, upload: Upload) -> Response:
    """A multipart form: one `dhpkg`, or `spec` and a part for each file, named by its path.

    422 with the report if the review rejects it, 403 for another's slug, 409 if the version does not rise.
    """
    try:
        receipt = await submitting.submit(registry, publisher, upload)
    except submitting.OldVersion as error:
        return JSONResponse({"error": str(error), "latest_version": error.latest}, error.status)
    return JSONResponse(receipt.model_dump(exclude_none=True), 422 if receipt.verdict == "rejected" else 200)


@route("GET", "/my/publications")
async def my_publications(registry: Registry, publisher: PublisherRow) -> Response:
    found = await registry.database.read(_publications, publisher)
    return JSONResponse({"publications": list(map(_in_both_spellings, found))})


@route("POST", "/my/publications/{slug:path}/unpublish")
async def unpublish_app(registry: Registry, publisher: PublisherRow, slug: str) -> Response:
    """Hides every version so far. Those who have installed one keep it."""
    await registry.database.write(_publish, publisher, slug, registry.clock.now(), is_wanted=False)
    return JSONResponse({"slug": slug, "status": "hidden"})


@route("POST", "/my/publications/{slug:path}/relist")
async def relist_app(registry: Registry, publisher: PublisherRow, slug: str) -> Response:
    """Undoes `unpublish`. It does not undo a reviewer's decision."""
    is_listed = await registry.database.write(_publish, publisher, slug, registry.clock.now(), is_wanted=True)
    return JSONResponse({"slug": slug, "status": "listed" if is_listed else "pending"})


def _publish(session: Session, publisher: PublisherRow, slug: str, now: datetime, *, is_wanted: bool) -> bool:
    catalogue.lock(session)
    # Halo puts an author before every id, even where the slug has none.
    row = session.get(SlugRow, slug) or session.get(SlugRow, slug.removeprefix(f"{publisher.name}/"))
    if row is None:
        raise NotFound(f"The store has no {slug}.")
    if row.publisher_id != publisher.id:
        raise Forbidden(f"{slug} belongs to another publisher.")
    standing = [submission for submission in catalogue.history(session, row.slug) if submission.status != "taken_down"]
    if not standing:
        raise Conflict(f"Every version of {slug} was rejected or taken down. Submit a new one.")
    row.unpublished_through = "" if is_wanted else standing[-1].id
    catalogue.relist(session, row, now)
    return row.listed_id is not None


def _publications(session: Session, publisher: PublisherRow) -> list[Publication]:
    own = SubmissionRow.publisher_id == publisher.id
    latest = select(func.max(SubmissionRow.id)).where(own).group_by(SubmissionRow.slug)
    rows = session.exec(
        select(SubmissionRow).where(col(SubmissionRow.id).in_(latest)).order_by(col(SubmissionRow.id).desc())
    )
    slugs = select(SlugRow, SubmissionRow.version).outerjoin(SubmissionRow, col(SubmissionRow.id) == SlugRow.listed_id)
    held = {
        slug.slug: (slug, listed) for slug, listed in session.exec(slugs.where(SlugRow.publisher_id == publisher.id))
    }
    found = [_publication(row, *held.get(row.slug, (None, None))) for row in rows]
    for it in found:
        if it.slug in held and (through := held[it.slug][0].unpublished_through) and not it.listed_version:
            hidden = [row for row in catalogue.history(session, it.slug) if row.id <= through]
            it.can_be_relisted = any(row.status != "taken_down" for row in hidden)
    return found


def _publication(row: SubmissionRow, slug: SlugRow | None, listed_version: str | None) -> Publication:
    is_unpublished = slug is not None and row.id <= slug.unpublished_through and row.status != "rejected"
    hidden_by = "admin" if row.status == "taken_down" else "self" if is_unpublished else None
    return Publication(
        slug=row.slug,
        name=row.name,
        type=row.type,
        version=row.version,
        status="hidden" if hidden_by else "listed" if row.status == "approved" else row.status,
        listed_version=listed_version,
        takedown_by=hidden_by,
        reject_reason=None if row.status == "approved" else row.reason,
        submitted_at=row.submitted_at.strftime("%Y-%m-%dT%H:%M:%SZ"),
        installs=slug.downloads if slug else 0,
        report=row.report,
    )


def _in_both_spellings(publication: Publication) -> dict[str, Any]:
    """The protocol's description has the one, and Halo's client reads the other."""
    other = {"rejectReason": publication.reject_reason, "submittedAt": publication.submitted_at}
    return publication.model_dump() | other
