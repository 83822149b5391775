"""Installed package versions, which the registry keeps."""

import asyncio
from collections import OrderedDict

from deskhand_contracts.registry import RegistryClient
from deskhand_dhp.files import read_zip, write_zip
from deskhand_dhp.package import Package, read_package

_CACHED_BYTES = 16 * 1024 * 1024


class Packages:
    def __init__(self, registry: RegistryClient) -> None:
        self.registry = registry
        # A version never changes, so a copy is never stale.
        self._recent: OrderedDict[str, Package] = OrderedDict()

    async def put(self, package: Package) -> None:
        await self.registry.store(await asyncio.to_thread(write_zip, package.files))
        self._keep(package)

    async def get(self, digest: str) -> Package:
        if (package := self._recent.get(digest)) is None:
            archive = await self.archive(digest)
            package = await asyncio.to_thread(lambda: read_package(read_zip(archive)))
            self._keep(package)
        return package

    async def archive(self, digest: str) -> bytes:
        return await self.registry.archive(digest)

    def _keep(self, package: Package) -> None:
        self._recent[package.digest] = package
        while len(self._recent) > 64 or sum(kept.size for kept in self._recent.values()) > _CACHED_BYTES:
            self._recent.popitem(last=False)
