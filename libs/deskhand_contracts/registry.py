"""The registry's internal API: package versions, by content hash."""

from pydantic import BaseModel

from deskhand_contracts.client import Client


class StoredPackage(BaseModel):
    digest: str
    name: str
    version: str


class RegistryClient(Client):
    service = "The registry"

    async def store(self, archive: bytes) -> StoredPackage:
        return await self._ask(StoredPackage, "POST", "/packages", archive, content_type="application/zip")

    async def archive(self, digest: str) -> bytes:
        return (await self._send("GET", f"/packages/{digest}")).content
