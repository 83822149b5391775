"""The part of the public API's client that moves Digital Humans into and out of stores."""

from deskhand_contracts.client import PublicClient, segment
from deskhand_contracts.common import Page
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.publishing import Receipt
from deskhand_contracts.store_api import StoreClient, store_path
from deskhand_contracts.stores import Installation, NewSubmission, Update, UpdateRequest
from deskhand_dhp.disclosures import Disclosure


class SharingClient(PublicClient, StoreClient):
    async def export(self, id: str, *, policy: bool = False) -> tuple[str, bytes]:
        """A file name and the package."""
        return await self._download(_part(id, "export"), policy=policy)

    async def disclosures(self, id: str, *, policy: bool = False, names: str = "") -> list[Disclosure]:
        return (await self._ask(Page[Disclosure], "GET", _part(id, "disclosures"), policy=policy, names=names)).items

    async def submit_digital_human(self, id: str, wanted: NewSubmission) -> Receipt:
        return await self._ask(Receipt, "POST", _part(id, "submissions"), wanted)

    async def install_from_store(self, store_id: str, wanted: Installation) -> DigitalHuman:
        return await self._ask(DigitalHuman, "POST", f"{store_path(store_id)}/installs", wanted)

    async def offered_update(self, id: str) -> Update:
        return await self._ask(Update, "GET", _part(id, "update"))

    async def update_from_store(self, id: str, consent: str | None = None) -> DigitalHuman:
        return await self._ask(DigitalHuman, "POST", _part(id, "update"), UpdateRequest(consent=consent))

    async def roll_back(self, id: str) -> DigitalHuman:
        return await self._ask(DigitalHuman, "POST", _part(id, "rollback"))


def _part(id: str, name: str) -> str:
    return f"/digital-humans/{segment(id)}/{name}"
