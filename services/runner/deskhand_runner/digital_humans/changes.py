"""Applies what the owner changes of a Digital Human."""

import json

from sqlmodel import Session, or_, select

from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_dhp.config import change_config
from deskhand_runner.digital_humans import effective, schedules
from deskhand_runner.models.choices import seal_choice
from deskhand_runner.rows import get
from deskhand_runner.tables import DigitalHumanRow
from deskhand_service.encryption import Vault
from deskhand_service.errors import Invalid


def apply_change(session: Session, vault: Vault, id: str, change: DigitalHumanChange) -> None:
    row = get(session, DigitalHumanRow, id, lock=True)
    given = change.model_fields_set
    if "name" in given:
        row.name = change.name or row.spec.name
    if change.config:
        config = change_config(row.spec.config_schema, effective.own_config(row, vault), change.config)
        row.sealed_config = vault.seal(json.dumps(config))
    if "decider" in given:
        if change.decider == "routine" and not effective.policy(row).routine:
            raise Invalid("This package has no routine, so only a model can run it.")
        row.decider = change.decider
    if "model" in given:
        row.sealed_model = seal_choice(vault, change.model) if change.model else None
    if "deadline_minutes" in given:
        row.deadline_minutes = change.deadline_minutes
    if "login_profile" in given:
        row.login_profile = _profile_of(session, change.login_profile, id) if change.login_profile else id
    if "schedules" in given:
        schedules.check_frequency(row.spec, change.schedules or [])
        row.schedules = change.schedules
    if "paused" in given:
        row.paused, row.paused_reason, row.failures_in_a_row = bool(change.paused), None, 0
    if given & {"schedules", "paused"}:
        schedules.announce(session, row)


def _profile_of(session: Session, id_or_name: str, asker: str) -> str:
    named = or_(DigitalHumanRow.id == id_or_name, DigitalHumanRow.name == id_or_name)
    profiles = set(session.exec(select(DigitalHumanRow.login_profile).where(named, DigitalHumanRow.id != asker)))
    if id_or_name == asker:
        return asker
    if not profiles:
        raise Invalid(f"There is no other Digital Human '{id_or_name}' to share a login with.")
    if len(profiles) > 1:
        raise Invalid(f"Several Digital Humans are named '{id_or_name}'. Give the id of one.")
    return profiles.pop()
