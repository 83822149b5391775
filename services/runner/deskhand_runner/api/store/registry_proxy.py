"""The routes that the registry answers. They pass through the runner for its tokens, scopes and audit trail."""

from deskhand_contracts import publishing
from deskhand_contracts.common import Page
from deskhand_contracts.files import FilePath
from deskhand_contracts.registry import RegistryClient
from deskhand_contracts.stores import Named, NewStore, OfferDetail, OfferQuery, Offers, Search, Store, StoreChange
from deskhand_runner.platform.context import Context
from deskhand_runner.workers.update_check import check_for_updates
from deskhand_service.app import API
from deskhand_service.routes import Attachment, Routes

stores = Routes(API, "Stores")
running_a_store = Routes(API, "Running a store")


@stores("GET", "/stores")
async def list_stores(context: Context, registry: RegistryClient) -> Page[Store]:
    """This Deskhand's own, whose id is `own`, and those that were added."""
    found = await registry.stores()
    await check_for_updates(context, registry)
    return Page(items=found)


@stores("POST", "/stores", 201)
async def add_store(context: Context, registry: RegistryClient, body: NewStore) -> Store:
    """422 unless its index can be read."""
    store = await registry.add_store(body)
    await check_for_updates(context, registry)
    return store


@stores("PATCH", "/stores/{id}")
async def change_store(registry: RegistryClient, id: str, body: StoreChange) -> Store:
    return await registry.change_store(id, body)


@stores("DELETE", "/stores/{id}")
async def remove_store(context: Context, registry: RegistryClient, id: str) -> None:
    """What was installed from it stays, and hears of no updates or takedowns unless it is added again."""
    await registry.remove_store(id)
    await check_for_updates(context, registry)


@stores("GET", "/offers")
async def list_offers(registry: RegistryClient, query: Search) -> Offers:
    """Searches every store."""
    return await registry.offers(query)


@stores("GET", "/stores/{id}/offer")
async def get_offer(registry: RegistryClient, id: str, query: OfferQuery) -> OfferDetail:
    """Fetches a package, checks it, and says what it may do. Nothing is installed."""
    return await registry.offer(id, query.slug, query.locale)


@stores("GET", "/stores/{id}/publications")
async def list_publications(registry: RegistryClient, id: str) -> Page[publishing.Publication]:
    """What you have submitted to a store, and how it stands."""
    return Page(items=await registry.publications(id))


@stores("POST", "/stores/{id}/publications/unpublish")
async def unpublish(registry: RegistryClient, id: str, body: Named) -> None:
    await registry.unpublish(id, body.slug)


@stores("POST", "/stores/{id}/publications/relist")
async def relist(registry: RegistryClient, id: str, body: Named) -> None:
    await registry.relist(id, body.slug)


@running_a_store("POST", "/publishers", 201)
async def add_publisher(registry: RegistryClient, body: publishing.NewPublisher) -> publishing.IssuedPublisher:
    return await registry.add_publisher(body.name)


@running_a_store("GET", "/publishers", scope="manage")
async def list_publishers(registry: RegistryClient) -> Page[publishing.Publisher]:
    return Page(items=await registry.publishers())


@running_a_store("POST", "/publishers/{id}/token")
async def renew_publishers_token(registry: RegistryClient, id: str) -> publishing.IssuedPublisher:
    """The old token stops working."""
    return await registry.renew_publishers_token(id)


@running_a_store("DELETE", "/publishers/{id}/token")
async def revoke_publishers_token(registry: RegistryClient, id: str) -> None:
    """Its packages stay listed, and its slugs stay its own."""
    await registry.revoke_publishers_token(id)


@running_a_store("GET", "/submissions", scope="manage")
async def list_submissions(registry: RegistryClient, query: publishing.SubmissionFilter) -> Page[publishing.Submission]:
    return await registry.submissions(query)


@running_a_store("GET", "/submissions/{id}", scope="manage")
async def get_submission(registry: RegistryClient, id: str) -> publishing.SubmissionDetail:
    """With its files, and the difference from the last approved version."""
    return await registry.submission(id)


@running_a_store("GET", "/submissions/{id}/file", scope="manage")
async def get_submitted_file(registry: RegistryClient, id: str, query: FilePath) -> Attachment:
    return Attachment(*await registry.submitted_file(id, query.path), "application/octet-stream")


@running_a_store("POST", "/submissions/{id}/approve")
async def approve_submission(
    context: Context, registry: RegistryClient, id: str, body: publishing.Approval
) -> publishing.Submission:
    submission = await registry.approve(id, body)
    await check_for_updates(context, registry)
    return submission


@running_a_store("POST", "/submissions/{id}/reject")
async def reject_submission(registry: RegistryClient, id: str, body: publishing.Rejection) -> publishing.Submission:
    return await registry.reject(id, body)


@running_a_store("POST", "/submissions/{id}/take-down")
async def take_down_submission(
    context: Context, registry: RegistryClient, id: str, body: publishing.Removal
) -> publishing.Submission:
    """Removes an approved version for good, and warns those who run it."""
    submission = await registry.take_down(id, body)
    await check_for_updates(context, registry)
    return submission


@running_a_store("GET", "/static-store", scope="manage")
async def get_static_store(registry: RegistryClient) -> Attachment:
    """A zip of the indexes and the listed packages, for any web server to serve."""
    return Attachment(*await registry.static_store())
