"""Takes a submission: reviews it, and records it in one transaction."""

import asyncio

from sqlmodel import Session, col, delete, func, select

from deskhand_contracts.publishing import Receipt, Review
from deskhand_dhp.findings import PackageError
from deskhand_dhp.package import Package, read_package
from deskhand_dhp.store_format import Entry, entry_of
from deskhand_dhp.versions import is_later, order_of
from deskhand_registry import packages
from deskhand_registry.context import Registry
from deskhand_registry.review.case import Case, Neighbour
from deskhand_registry.review.rules import review, review_of_unreadable
from deskhand_registry.store import catalogue
from deskhand_registry.store.intake import submitted_files
from deskhand_registry.tables import PackageRow, PublisherRow, SlugRow, SubmissionRow
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.errors import Conflict, Forbidden, Refusal
from deskhand_service.ids import new_id
from deskhand_service.routes import Upload

MAX_PENDING = 100
MAX_KEPT_REJECTIONS = 100


class OldVersion(Conflict):
    def __init__(self, latest: SubmissionRow) -> None:
        waits = Say.WAITS_FOR_A_REVIEWER() if latest.status == "pending" else None
        super().__init__(joined(Say.VERSION_TAKEN(version=f"{latest.slug} {latest.version}"), waits))
        self.latest = latest.version


class QueueFull(Refusal):
    status = 429


async def submit(registry: Registry, publisher: PublisherRow, upload: Upload) -> Receipt:
    now, hosts = registry.clock.now(), registry.settings.store_hosts.replace(",", " ").split()
    async with registry.unpacking:
        try:
            package = await asyncio.to_thread(lambda: read_package(submitted_files(upload)).with_usual_spec_name())
            files = await asyncio.to_thread(packages.row_of, package, now)
        except PackageError as error:
            return _rejected(Receipt(report=review_of_unreadable(error)))
        case = Case(package, publisher.name, await registry.database.read(_neighbours), hosts)
        row = _row(package, publisher, await asyncio.to_thread(review, case), files)
    if row.report.overall == "fail":
        if row.slug:
            await registry.database.write(_note_rejection, row)
        return _rejected(Receipt(slug=row.slug, version=row.version, report=row.report))
    entry = entry_of(package, publisher.name, now)
    await registry.database.write(_accept, row, entry, files, may_list=registry.settings.store_auto_list)
    return Receipt(
        id=row.id,
        verdict="approved" if row.status == "approved" else "pending",
        report=row.report,
        **entry.model_dump(include={"slug", "version", "path", "checksum", "size_bytes"}),
    )


def _neighbours(session: Session) -> list[Neighbour]:
    rows = session.exec(select(SlugRow.slug, SlugRow.names, PublisherRow.name, SlugRow.listed_id).join(PublisherRow))
    return [Neighbour(slug, list(names), by, is_listed=bool(listed)) for slug, names, by, listed in rows if names]


def _row(package: Package, publisher: PublisherRow, report: Review, files: PackageRow) -> SubmissionRow:
    return SubmissionRow(
        id="",
        publisher_id=publisher.id,
        slug=package.slug,
        version=package.spec.version,
        name=package.spec.name,
        type=package.spec.type,
        status="pending",
        report=report,
        submitted_at=files.stored_at,
    )


def _rejected(receipt: Receipt) -> Receipt:
    return receipt.model_copy(update={"error": f"The review rejected it. {_first_failure(receipt.report)}"})


def _first_failure(report: Review) -> str:
    first = report.verdicts[0]
    return ": ".join(filter(None, [first.place, first.message]))


def _take_turn(session: Session, row: SubmissionRow) -> list[SubmissionRow]:
    """Gives the submission its id, and returns those that came before it under the slug."""
    catalogue.lock(session)
    slug, earlier = session.get(SlugRow, row.slug), catalogue.history(session, row.slug)
    if earlier and slug and slug.publisher_id != row.publisher_id:
        raise Forbidden(Say.SLUG_TAKEN(slug=row.slug))
    if earlier and order_of(row.version) and not is_later(row.version, earlier[-1].version):
        raise OldVersion(earlier[-1])
    row.id = new_id("sub")
    return earlier


def _note_rejection(session: Session, row: SubmissionRow) -> None:
    """Its findings are kept, for the publisher to read. Its files are not, and it takes no slug."""
    _take_turn(session, row)
    row.status, row.reason, row.decided_at = "rejected", _first_failure(row.report), row.submitted_at
    session.add(row)
    own = select(SubmissionRow.id).where(
        SubmissionRow.publisher_id == row.publisher_id, col(SubmissionRow.digest).is_(None)
    )
    oldest = own.order_by(col(SubmissionRow.id).desc()).offset(MAX_KEPT_REJECTIONS)
    session.exec(delete(SubmissionRow).where(col(SubmissionRow.id).in_(oldest)))


def _accept(session: Session, row: SubmissionRow, entry: Entry, files: PackageRow, *, may_list: bool) -> None:
    earlier = _take_turn(session, row)
    # Once a reviewer has turned something of a slug away, its publisher cannot get round them by sending it again.
    turned_away = select(SubmissionRow.id).where(
        SubmissionRow.slug == row.slug,
        col(SubmissionRow.status).in_(["rejected", "taken_down"]),
        col(SubmissionRow.digest).is_not(None),
    )
    if may_list and row.report.overall == "pass" and not session.exec(turned_away).first():
        row.status, row.decided_at = "approved", row.submitted_at
    else:
        _check_queue(session, row.publisher_id)
    slug = session.get(SlugRow, row.slug) or SlugRow(slug=row.slug, publisher_id=row.publisher_id)
    if not earlier:
        slug.publisher_id, slug.names = row.publisher_id, catalogue.names_in(entry)
    packages.add(session, files)
    row.digest, row.entry_json = files.digest, entry.model_dump_json(exclude_none=True)
    session.add_all([slug, row])
    if row.status == "approved":
        catalogue.relist(session, slug, row.submitted_at)


def _check_queue(session: Session, publisher_id: str) -> None:
    waiting = select(func.count()).where(SubmissionRow.publisher_id == publisher_id, SubmissionRow.status == "pending")
    if session.exec(waiting).one() >= MAX_PENDING:
        raise QueueFull(f"{MAX_PENDING} of your submissions wait for a reviewer. Send more once they are decided.")
