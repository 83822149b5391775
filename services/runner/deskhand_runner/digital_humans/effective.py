"""What holds for a Digital Human: the owner's choice, else the package's."""

import json

from deskhand_contracts.runs import DeciderName
from deskhand_contracts.scheduler import Schedule
from deskhand_dhp.config import Config, effective_config, missing_settings
from deskhand_dhp.policy import Policy
from deskhand_runner.tables import DigitalHumanRow
from deskhand_service.encryption import Vault


def own_config(row: DigitalHumanRow, vault: Vault) -> Config:
    values: Config = json.loads(vault.open(row.sealed_config))
    return values


def config(row: DigitalHumanRow, vault: Vault) -> Config:
    return effective_config(row.spec.config_schema, own_config(row, vault))


def missing(row: DigitalHumanRow, vault: Vault) -> list[str]:
    return missing_settings(row.spec.config_schema, config(row, vault))


def policy(row: DigitalHumanRow) -> Policy:
    return row.spec.deskhand


def decider(row: DigitalHumanRow) -> DeciderName:
    return "routine" if policy(row).routine and row.decider != "model" else "model"


def schedules(row: DigitalHumanRow) -> list[Schedule]:
    if row.schedules is not None:
        return row.schedules
    found = []
    for subscription in row.spec.subscriptions:
        source, frequency = subscription.source.config, subscription.frequency
        if subscription.source.type == "schedule":
            every = source.every or (frequency.default if frequency and not source.cron else None)
            cron = None if every else source.cron
            found.append(Schedule(every=every, cron=cron, workday_calendar=source.workday_calendar))
    return found
