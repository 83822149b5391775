"""The routes about stores. The registry has them, and the public API passes them on."""

from deskhand_contracts.client import Client, segment
from deskhand_contracts.common import Page
from deskhand_contracts.publishing import (
    Approval,
    IssuedPublisher,
    NewPublisher,
    Publication,
    Publisher,
    Receipt,
    Rejection,
    Removal,
    Submission,
    SubmissionDetail,
    SubmissionFilter,
)
from deskhand_contracts.stores import Named, NewStore, OfferDetail, Offers, Search, Store, StoreChange


class StoreClient(Client):
    async def stores(self) -> list[Store]:
        return await self._all(Store, "/stores")

    async def add_store(self, wanted: NewStore) -> Store:
        return await self._ask(Store, "POST", "/stores", wanted)

    async def change_store(self, id: str, change: StoreChange) -> Store:
        return await self._ask(Store, "PATCH", store_path(id), change)

    async def remove_store(self, id: str) -> None:
        await self._send("DELETE", store_path(id))

    async def offers(self, search: Search) -> Offers:
        return await self._ask(Offers, "GET", "/offers", **search.model_dump())

    async def offer(self, store_id: str, slug: str, locale: str = "") -> OfferDetail:
        return await self._ask(OfferDetail, "GET", f"{store_path(store_id)}/offer", slug=slug, locale=locale)

    async def submit(self, store_id: str, archive: bytes) -> Receipt:
        path = f"{store_path(store_id)}/publications"
        return await self._ask(Receipt, "POST", path, archive, content_type="application/zip")

    async def publications(self, store_id: str) -> list[Publication]:
        return await self._all(Publication, f"{store_path(store_id)}/publications")

    async def unpublish(self, store_id: str, slug: str) -> None:
        await self._send("POST", f"{store_path(store_id)}/publications/unpublish", Named(slug=slug))

    async def relist(self, store_id: str, slug: str) -> None:
        await self._send("POST", f"{store_path(store_id)}/publications/relist", Named(slug=slug))

    async def publishers(self) -> list[Publisher]:
        return await self._all(Publisher, "/publishers")

    async def add_publisher(self, name: str) -> IssuedPublisher:
        return await self._ask(IssuedPublisher, "POST", "/publishers", NewPublisher(name=name))

    async def renew_publishers_token(self, id: str) -> IssuedPublisher:
        return await self._ask(IssuedPublisher, "POST", f"/publishers/{segment(id)}/token")

    async def revoke_publishers_token(self, id: str) -> None:
        await self._send("DELETE", f"/publishers/{segment(id)}/token")

    async def submissions(self, wanted: SubmissionFilter) -> Page[Submission]:
        return await self._ask(Page[Submission], "GET", "/submissions", **wanted.model_dump())

    async def submission(self, id: str) -> SubmissionDetail:
        return await self._ask(SubmissionDetail, "GET", _submission(id))

    async def submitted_file(self, id: str, path: str) -> tuple[str, bytes]:
        """A file name and its content."""
        return await self._download(f"{_submission(id)}/file", path=path)

    async def approve(self, id: str, approval: Approval) -> Submission:
        return await self._ask(Submission, "POST", f"{_submission(id)}/approve", approval)

    async def reject(self, id: str, rejection: Rejection) -> Submission:
        return await self._ask(Submission, "POST", f"{_submission(id)}/reject", rejection)

    async def take_down(self, id: str, removal: Removal) -> Submission:
        return await self._ask(Submission, "POST", f"{_submission(id)}/take-down", removal)

    async def static_store(self) -> tuple[str, bytes]:
        """A file name and a zip."""
        return await self._download("/static-store")


def store_path(id: str) -> str:
    return f"/stores/{segment(id)}"


def _submission(id: str) -> str:
    return f"/submissions/{segment(id)}"
