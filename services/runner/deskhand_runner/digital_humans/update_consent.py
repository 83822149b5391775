"""A new version of a package that may do more waits for the owner's consent, wherever it comes from."""

import asyncio

from deskhand_dhp.config import Config
from deskhand_dhp.findings import Finding
from deskhand_dhp.package import Package
from deskhand_dhp.policy import Policy
from deskhand_dhp.powers import Power, powers_of, widenings
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict

REPLACES_EDITS = "Replace the changes that were made to the package here"


def replaces_edits(row: DigitalHumanRow, new: Package) -> bool:
    return row.is_edited and row.digest != new.digest


async def widenings_of(context: Context, packages: Packages, row: DigitalHumanRow, new: Package) -> list[Power]:
    old = await packages.get(row.digest)
    return await asyncio.to_thread(_widenings, old, new, row.policy, effective.own_config(row, context.vault))


def check_consent(given: str | None, digest: str, version: str, changes: list[str]) -> None:
    """Consent names the files, so it covers only those that the owner was shown."""
    if given != digest:
        detail = (Say.CONSENT_IS_FOR_ANOTHER if given else Say.NEEDS_CONSENT)(version=version, digest=digest)
        raise Conflict(detail, [Finding(message=change) for change in changes])


def _widenings(old: Package, new: Package, policy: Policy, config: Config) -> list[Power]:
    """Also of the package by itself: the owner's policy may hide a widening today, and be dropped tomorrow."""
    as_set = widenings(powers_of(old, policy, config), powers_of(new, policy, config))
    named = {(power.kind, power.subject) for power in as_set}
    return as_set + [it for it in widenings(powers_of(old), powers_of(new)) if (it.kind, it.subject) not in named]
