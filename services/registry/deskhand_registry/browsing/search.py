"""Finds packages in the copies of the stores' indexes."""

from sqlalchemy import and_, case, true
from sqlmodel import Session, col, func, select

from deskhand_contracts.stores import Offer, Offers, Search
from deskhand_dhp.store_format import Entry, Words
from deskhand_dhp.translation import in_locale
from deskhand_registry.browsing.index_cache import folded
from deskhand_registry.tables import OfferRow, StoreRow


def search(session: Session, stores: list[StoreRow], wanted: Search) -> Offers:
    """Words are matched as substrings, since Chinese has no spaces to split at. Matches in a name come first."""
    by_id, terms = {store.id: store for store in stores}, folded(wanted.q).split()
    matches = [col(OfferRow.store_id).in_(by_id), *(col(OfferRow.words).contains(t, autoescape=True) for t in terms)]
    matches += [col(OfferRow.type) == wanted.type] if wanted.type else []
    counts = select(OfferRow.category, func.count()).where(*matches).group_by(OfferRow.category)
    matches += [col(OfferRow.category) == wanted.category] if wanted.category else []
    is_named = and_(true(), *(col(OfferRow.names).contains(term, autoescape=True) for term in terms))
    rank = [case((is_named, 0), else_=1)] if terms else []
    rows = select(OfferRow).where(*matches).order_by(*rank, OfferRow.slug, OfferRow.store_id)
    start = int(wanted.after or 0)
    page = session.exec(rows.offset(start).limit(wanted.limit + 1)).all()
    return Offers(
        items=[offer_of(by_id[row.store_id], row.entry, wanted.locale) for row in page[: wanted.limit]],
        next=str(start + wanted.limit) if len(page) > wanted.limit else None,
        categories=dict(session.exec(counts.order_by(OfferRow.category)).all()),
        problems={store.name: store.problem for store in stores if store.problem},
    )


def offer_of(store: StoreRow, entry: Entry, locale: str) -> Offer:
    words = in_locale(entry.i18n, locale) or Words()
    return Offer(
        **entry.model_dump(include={"slug", "version", "author", "type", "category", "tags"}),
        store_id=store.id,
        store_name=store.name,
        name=words.name or entry.name,
        description=words.description or entry.description,
        publisher=str(entry.meta["publisher"]) if entry.meta else None,
    )
