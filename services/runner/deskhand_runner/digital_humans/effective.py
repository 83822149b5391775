"""What holds for a Digital Human: the owner's choice, else the package's."""

import json

from deskhand_contracts.runs import DeciderName
from deskhand_contracts.scheduler import Schedule
from deskhand_contracts.writes import Mode
from deskhand_dhp.config import Config, effective_config, missing_settings
from deskhand_dhp.policy import Action, Policy
from deskhand_dhp.spec import Spec
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans.destinations import DestinationRules
from deskhand_runner.digital_humans.permissions import permissions_of
from deskhand_runner.digital_humans.secrets import Secrets
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.encryption import Vault
from deskhand_service.errors import Conflict


def own_config(row: DigitalHumanRow, vault: Vault) -> Config:
    values: Config = json.loads(vault.open(row.sealed_config))
    return values


def config(row: DigitalHumanRow, vault: Vault) -> Config:
    """With its secrets. The `act_when` setting is never stored: it shows the mode."""
    values = effective_config(row.spec.config_schema, own_config(row, vault))
    switch = policy(row).act_when
    return values | ({switch: row.mode != Mode.REHEARSE} if switch else {})


def secret_keys(row: DigitalHumanRow) -> list[str]:
    return [s.key for s in row.spec.config_schema if s.type == "secret" or s.key in row.secret_settings]


def secrets(row: DigitalHumanRow, vault: Vault, proxy: str | None = None) -> Secrets:
    return Secrets(config(row, vault), secret_keys(row), permissions_of(row, vault).stand_ins(proxy))


def shown_config(row: DigitalHumanRow, vault: Vault) -> Config:
    return secrets(row, vault).hidden_in(config(row, vault))


def reach(row: DigitalHumanRow, vault: Vault) -> DestinationRules:
    return DestinationRules(row, row.spec, shown_config(row, vault))


def missing(row: DigitalHumanRow, vault: Vault) -> list[str]:
    return missing_settings(row.spec.config_schema, config(row, vault))


def in_words(row: DigitalHumanRow, keys: list[str]) -> str:
    """A program goes by a setting's key, and the console shows only its label."""
    labels = {it.key: it.label for it in row.spec.config_schema}
    return joined(*(Say.SETTING(key=key, label=labels[key]) for key in keys), by=", ")


def check_settings(row: DigitalHumanRow, vault: Vault) -> None:
    if keys := missing(row, vault):
        raise Conflict(f"These required settings are missing: {', '.join(keys)}.")


def policy(row: DigitalHumanRow, spec: Spec | None = None) -> Policy:
    """`spec` is that of a run's own version. An action that may learn its check has it, once it is learned."""

    def with_its_check(action: Action) -> Action:
        if action.verify or not action.learn_verify:
            return action
        if proof := row.learned.proofs.get(action.label):
            return action.model_copy(update={"verify": [proof]})
        return action.model_copy(update={"learn_verify": row.learned.seeks_a_proof(action.label)})

    stated = (spec or row.spec).deskhand.under(row.policy)
    stated.actions = stated.actions and [*map(with_its_check, stated.actions)]
    return stated


def decider(row: DigitalHumanRow) -> DeciderName:
    return "routine" if policy(row).routine and row.decider != "model" else "model"


def schedules(row: DigitalHumanRow) -> list[Schedule]:
    if row.team_id or row.schedules is not None:
        return row.schedules or []
    found = []
    for subscription in row.spec.subscriptions:
        source, every = subscription.source.config, subscription.every
        if subscription.source.type == "schedule":
            cron = None if every else source.cron
            found.append(Schedule(every=every, cron=cron, workday_calendar=source.workday_calendar))
    return found
