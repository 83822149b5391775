"""The routes that the registry answers. They pass through the runner for its tokens, scopes and audit trail."""

from deskhand_contracts.common import Page
from deskhand_contracts.files import FilePath
from deskhand_contracts.publishing import (
    Approval,
    IssuedPublisher,
    NewPublisher,
    Publication,
    Publisher,
    Rejection,
    Removal,
    Submission,
    SubmissionDetail,
    SubmissionFilter,
)
from deskhand_contracts.stores import Named, NewStore, OfferDetail, OfferQuery, Offers, Search, Store, StoreChange
from deskhand_runner.platform.context import Runner
from deskhand_runner.workers.update_check import check_for_updates
from deskhand_service.app import API
from deskhand_service.routes import Attachment, Routes

stores = Routes(API, "Stores")
running_a_store = Routes(API, "Running a store")


@stores("GET", "/stores")
async def list_stores(runner: Runner) -> Page[Store]:
    """This Deskhand's own, whose id is `own`, and those that were added."""
    found = await runner.registry.stores()
    await check_for_updates(runner)
    return Page(items=found)


@stores("POST", "/stores", 201)
async def add_store(runner: Runner, body: NewStore) -> Store:
    """422 unless its index can be read."""
    store = await runner.registry.add_store(body)
    await check_for_updates(runner)
    return store


@stores("PATCH", "/stores/{id}")
async def change_store(runner: Runner, id: str, body: StoreChange) -> Store:
    return await runner.registry.change_store(id, body)


@stores("DELETE", "/stores/{id}")
async def remove_store(runner: Runner, id: str) -> None:
    """What was installed from it stays, and hears of no more updates or takedowns."""
    await runner.registry.remove_store(id)
    await check_for_updates(runner)


@stores("GET", "/offers")
async def list_offers(runner: Runner, query: Search) -> Offers:
    """Searches every store."""
    return await runner.registry.offers(query)


@stores("GET", "/stores/{id}/offer")
async def get_offer(runner: Runner, id: str, query: OfferQuery) -> OfferDetail:
    """Fetches a package, checks it, and says what it may do. Nothing is installed."""
    return await runner.registry.offer(id, query.slug, query.locale)


@stores("GET", "/stores/{id}/publications")
async def list_publications(runner: Runner, id: str) -> Page[Publication]:
    """What you have submitted to a store, and how it stands."""
    return Page(items=await runner.registry.publications(id))


@stores("POST", "/stores/{id}/publications/unpublish")
async def unpublish(runner: Runner, id: str, body: Named) -> None:
    await runner.registry.unpublish(id, body.slug)


@stores("POST", "/stores/{id}/publications/relist")
async def relist(runner: Runner, id: str, body: Named) -> None:
    await runner.registry.relist(id, body.slug)


@running_a_store("POST", "/publishers", 201)
async def add_publisher(runner: Runner, body: NewPublisher) -> IssuedPublisher:
    return await runner.registry.add_publisher(body.name)


@running_a_store("GET", "/publishers", scope="manage")
async def list_publishers(runner: Runner) -> Page[Publisher]:
    return Page(items=await runner.registry.publishers())


@running_a_store("POST", "/publishers/{id}/token")
async def renew_publishers_token(runner: Runner, id: str) -> IssuedPublisher:
    """The old token stops working."""
    return await runner.registry.renew_publishers_token(id)


@running_a_store("DELETE", "/publishers/{id}/token")
async def revoke_publishers_token(runner: Runner, id: str) -> None:
    """Its packages stay listed, and its slugs stay its own."""
    await runner.registry.revoke_publishers_token(id)


@running_a_store("GET", "/submissions", scope="manage")
async def list_submissions(runner: Runner, query: SubmissionFilter) -> Page[Submission]:
    return await runner.registry.submissions(query)


@running_a_store("GET", "/submissions/{id}", scope="manage")
async def get_submission(runner: Runner, id: str) -> SubmissionDetail:
    """With its files, and the difference from the last approved version."""
    return await runner.registry.submission(id)


@running_a_store("GET", "/submissions/{id}/file", scope="manage")
async def get_submitted_file(runner: Runner, id: str, query: FilePath) -> Attachment:
    return Attachment(*await runner.registry.submitted_file(id, query.path), "application/octet-stream")


@running_a_store("POST", "/submissions/{id}/approve")
async def approve_submission(runner: Runner, id: str, body: Approval) -> Submission:
    submission = await runner.registry.approve(id, body)
    await check_for_updates(runner)
    return submission


@running_a_store("POST", "/submissions/{id}/reject")
async def reject_submission(runner: Runner, id: str, body: Rejection) -> Submission:
    return await runner.registry.reject(id, body)


@running_a_store("POST", "/submissions/{id}/take-down")
async def take_down_submission(runner: Runner, id: str, body: Removal) -> Submission:
    """Removes an approved version for good, and warns those who run it."""
    submission = await runner.registry.take_down(id, body)
    await check_for_updates(runner)
    return submission


@running_a_store("GET", "/static-store", scope="manage")
async def get_static_store(runner: Runner) -> Attachment:
    """A zip of the indexes and the listed packages, for any web server to serve."""
    return Attachment(*await runner.registry.static_store())
