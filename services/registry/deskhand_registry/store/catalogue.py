"""What the store offers: of each slug, the latest version that is approved and not unpublished."""

from datetime import datetime

from sqlmodel import Session, col, select

from deskhand_contracts.common import compact_json
from deskhand_dhp.store_format import Entry, Takedown, Takedowns
from deskhand_registry.tables import CatalogueRow, SlugRow, SubmissionRow
from deskhand_service.ids import new_id


def lock(session: Session) -> CatalogueRow:
    """One change at a time, so that two submissions cannot take one slug or one version."""
    return session.exec(select(CatalogueRow).with_for_update()).one()


def revision(session: Session) -> str:
    return session.exec(select(CatalogueRow.revision)).one()


def history(session: Session, slug: str) -> list[SubmissionRow]:
    """What was submitted and not rejected, oldest first. Versions rise, so this is also their order."""
    rows = select(SubmissionRow).where(SubmissionRow.slug == slug, SubmissionRow.status != "rejected")
    return list(session.exec(rows.order_by(col(SubmissionRow.id))))


def is_public(submission: SubmissionRow, slug: SlugRow) -> bool:
    return submission.status == "approved" and submission.id > slug.unpublished_through


def relist(session: Session, slug: SlugRow, now: datetime) -> None:
    """Follows every change to a slug or to its submissions."""
    standing = history(session, slug.slug)
    public = [submission for submission in standing if is_public(submission, slug)]
    slug.names = names_in(Entry.model_validate_json((public or standing)[-1].entry_json or "")) if standing else []
    slug.listed_id = public[-1].id if public else None
    catalogue = lock(session)
    catalogue.revision, catalogue.changed_at = new_id("rev"), now


def names_in(entry: Entry) -> list[str]:
    return list(dict.fromkeys([entry.name, *(words.name for words in entry.i18n.values() if words.name)]))[:20]


def listed(session: Session) -> list[SubmissionRow]:
    return list(session.exec(select(SubmissionRow).join(SlugRow, col(SlugRow.listed_id) == SubmissionRow.id)))


def index(session: Session, source: str, type: str | None = None) -> bytes:
    entries = select(SubmissionRow.entry_json).join(SlugRow, col(SlugRow.listed_id) == SubmissionRow.id)
    entries = entries.where(SubmissionRow.type == type) if type else entries
    apps = ",".join(filter(None, session.exec(entries.order_by(SlugRow.slug))))
    changed_at = session.exec(select(CatalogueRow.changed_at)).one().strftime("%Y-%m-%dT%H:%M:%SZ")
    return f'{{"version":1,"generated_at":"{changed_at}","source":{compact_json(source)},"apps":[{apps}]}}'.encode()


def takedowns(session: Session) -> bytes:
    rows = session.exec(select(SubmissionRow).where(SubmissionRow.status == "taken_down").order_by(SubmissionRow.id))
    found = [Takedown.model_validate(row.model_dump(include=set(Takedown.model_fields))) for row in rows]
    return Takedowns(takedowns=found).model_dump_json().encode()
