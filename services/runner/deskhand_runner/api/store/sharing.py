"""The API that gives a package to others: as a file, or through a store."""

import asyncio

from deskhand_contracts.common import Page
from deskhand_contracts.publishing import Receipt
from deskhand_contracts.registry import RegistryClient
from deskhand_contracts.stores import DisclosureQuery, NewSubmission, Sharing
from deskhand_dhp.disclosures import Disclosure, disclosures
from deskhand_dhp.files import MAX_PACKED_BYTES, write_zip
from deskhand_dhp.package import Package
from deskhand_dhp.sharing import shareable
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective, install
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_service.app import API
from deskhand_service.database import emit
from deskhand_service.routes import Attachment, Routes, Upload

route = Routes(API, "Sharing")


@route("GET", "/digital-humans/{id}/export")
async def export_package(context: Context, packages: Packages, id: str, query: Sharing) -> Attachment:
    """The package as its author wrote it, less its webhook secrets: no settings, memory or login."""
    package = await _shared(packages, await context.digital_human(id), query)
    return Attachment(package.file_name, await asyncio.to_thread(write_zip, package.files))


@route("GET", "/digital-humans/{id}/disclosures", scope="manage")
async def list_disclosures(context: Context, packages: Packages, id: str, query: DisclosureQuery) -> Page[Disclosure]:
    """The keys, addresses and names that an export would hold."""
    row = await context.digital_human(id)
    own = effective.own_config(row, context.vault)
    secrets = [str(own[key]) for key in effective.secret_keys(row) if key in own]
    package = await _shared(packages, row, query)
    return Page(items=await asyncio.to_thread(disclosures, package, query.names, secrets))


@route("POST", "/digital-humans/{id}/submissions")
async def submit_digital_human(context: Context, packages: Packages, id: str, body: NewSubmission) -> Receipt:
    """Submits its export to a store. A rejection is a receipt too."""
    package = await _shared(packages, await context.digital_human(id), body)
    return await _submit(context, packages.registry, body.store_id, package)


@route("POST", "/stores/{id}/publications", max_body_bytes=MAX_PACKED_BYTES)
async def submit_package(context: Context, registry: RegistryClient, id: str, upload: Upload) -> Receipt:
    """Submits a package that is not installed, such as a skill, less its webhook secrets."""
    return await _submit(context, registry, id, await asyncio.to_thread(shareable, await install.read_upload(upload)))


async def _shared(packages: Packages, row: DigitalHumanRow, wanted: Sharing) -> Package:
    package = await packages.get(row.digest)
    return await asyncio.to_thread(shareable, package, row.policy if wanted.policy else None)


async def _submit(context: Context, registry: RegistryClient, store_id: str, package: Package) -> Receipt:
    receipt = await registry.submit(store_id, await asyncio.to_thread(write_zip, package.files))
    await context.db.write(emit, Signal.PACKAGE)
    return receipt
