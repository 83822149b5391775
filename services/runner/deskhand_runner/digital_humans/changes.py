"""Applies what the owner changes of a Digital Human."""

import json
from typing import TypeVar

from sqlmodel import Session, or_, select

from deskhand_contracts.budgets import Budget
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.logins import SignInNeeds
from deskhand_contracts.teams import TeamBudget
from deskhand_contracts.writes import Mode
from deskhand_dhp.config import change_config
from deskhand_dhp.findings import Finding, dotted
from deskhand_dhp.policy import Policy, is_a_cap
from deskhand_dhp.rules import policy_faults
from deskhand_dhp.spec import Spec
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective, permissions, schedules, staged_files
from deskhand_runner.digital_humans.memory.queries import forget_provisional
from deskhand_runner.digital_humans.secrets import placeholder
from deskhand_runner.ledger.adoption import adopt
from deskhand_runner.platform.models.choices import keeping_key, seal_choice
from deskhand_runner.platform.sandbox import checked_folder
from deskhand_sentences.catalogue import Say
from deskhand_service.encryption import Vault
from deskhand_service.errors import Invalid
from deskhand_service.settings import Settings

AnyBudget = TypeVar("AnyBudget", Budget, TeamBudget)


def apply_change(session: Session, vault: Vault, settings: Settings, id: str, change: DigitalHumanChange) -> None:
    row = get(session, DigitalHumanRow, id, lock=True)
    given = change.model_fields_set
    if row.conversation_id and (change.schedules or change.mode not in (None, Mode.REHEARSE)):
        raise Invalid("It belongs to a conversation, so it has no schedule and always rehearses.")
    if "name" in given:
        row.name = change.name or row.spec.name
    if "policy" in given:
        before, row.policy = effective.policy(row), change.policy or Policy()
        apply_policy(session, row, before)
    _change_mode(session, row, change)
    _change_settings(row, vault, change)
    if given & {"config", "policy"}:
        _check_caps(row, vault, change)
    if "allowed_origins" in given:
        row.allowed_origins = change.allowed_origins or []
    if "budget" in given:
        row.budget = merged_budget(row.budget, change.budget) if change.budget else Budget()
    if "tools_off" in given:
        row.tools_off = list(change.tools_off or [])
    if "shell" in given:
        permissions.change_shell(row, vault, change.shell)
    if "folders" in given:
        row.folders = [checked_folder(settings, folder) for folder in change.folders or []]
    if "notify" in given:
        row.notify = change.notify
    if "decider" in given:
        if change.decider == "routine" and not effective.policy(row).routine:
            raise Invalid("This package has no routine, so only a model can run it.")
        row.decider = change.decider
    if "only_when_changed" in given:
        row.only_when_changed = bool(change.only_when_changed)
    if "language" in given:
        row.language = change.language
    if "model" in given:
        choice = keeping_key(vault, change.model, row.sealed_model) if change.model else None
        row.sealed_model = seal_choice(vault, choice) if choice else None
    if "deadline_minutes" in given:
        row.deadline_minutes = change.deadline_minutes
    if "login_profile" in given:
        row.login_profile = _profile_of(session, change.login_profile, id) if change.login_profile else id
        row.sign_in = (session.get(DigitalHumanRow, row.login_profile) or row).sign_in
        if row.conversation_id and (lender := session.get(DigitalHumanRow, row.login_profile)) and lender is not row:
            confine(row, effective.reach(lender, vault).destinations().named)
    if "schedules" in given:
        if row.team_id and change.schedules:
            raise Invalid(f"'{row.name}' was built for a team, and never runs alone. Give the team a schedule.")
        schedules.check_frequency(row.spec, change.schedules or [])
        row.schedules = change.schedules
    if "paused" in given:
        row.paused, row.paused_reason, row.failures_in_a_row = bool(change.paused), None, 0
    if row.mode != Mode.REHEARSE:  # After all that can refuse the change, since files are not rolled back.
        staged_files.take_back(session, settings, row)
    if given & {"schedules", "paused"}:
        schedules.sync_schedules(session, row)
    else:
        schedules.sync_schedules_if_listening(session, row)


def check_policy(policy: Policy, spec: Spec, scripts: list[str]) -> None:
    """The owner's policy must fit the package: when it is set, and when the package is updated."""
    faults = policy_faults(policy, spec, scripts)
    if errors := [Finding(field=dotted(("policy", *fault.path)), message=fault.message) for fault in faults]:
        raise Invalid(errors=errors)


def apply_policy(session: Session, row: DigitalHumanRow, before: Policy | None = None) -> None:
    """Given the policy that was in force, it spares a long ledger what a new cap or check does not call for."""
    check_policy(row.policy, row.spec, row.scripts)
    actions, unseen = effective.policy(row).actions or [], {"max_per_run", "again_after", "verify"}
    was = before and [it.model_dump(exclude=unseen) for it in before.actions or []]
    if actions and was != [it.model_dump(exclude=unseen) for it in actions]:
        adopt(session, row.id, actions)


def confine(row: DigitalHumanRow, origins: list[str]) -> None:
    """Once a conversation has a login, its browser keeps to where that is, and to what the owner allows."""
    row.policy = row.policy.model_copy(update={"origins": row.policy.origins or []})
    row.sign_in = row.sign_in.plus(SignInNeeds(origins=list(dict.fromkeys(origins))))


def _change_mode(session: Session, row: DigitalHumanRow, change: DigitalHumanChange) -> None:
    mode = (change.mode or Mode.REHEARSE) if "mode" in change.model_fields_set else None
    switch = effective.policy(row).act_when
    if switch and change.config and switch in change.config:
        is_on = change_config(row.spec.config_schema, {}, {switch: change.config[switch]}).get(switch, False)
        if mode and (mode != Mode.REHEARSE) != is_on:
            raise Invalid(f"'{switch}' shows the mode, so it cannot be {str(is_on).lower()} in '{mode}'.")
        if not mode and is_on != (row.mode != Mode.REHEARSE):
            mode = Mode.ACT if is_on else Mode.REHEARSE
    if mode:
        row.mode, row.mode_reason = mode, None
    if row.mode != Mode.REHEARSE:
        forget_provisional(session, row)


def _change_settings(row: DigitalHumanRow, vault: Vault, change: DigitalHumanChange) -> None:
    schema, switch = row.spec.config_schema, effective.policy(row).act_when
    # A form sends back what it was shown, and a placeholder is no new value.
    changes = {
        key: value for key, value in (change.config or {}).items() if key != switch and value != placeholder(key)
    }
    if "secret_settings" in change.model_fields_set:
        marked = change.secret_settings or []
        change_config(schema, {}, dict.fromkeys(marked))  # Refuses a key that is no setting.
        were_secret = set(effective.secret_keys(row))
        row.secret_settings = marked
        changes = dict.fromkeys(were_secret - set(effective.secret_keys(row))) | changes
    row.sealed_config = vault.seal(json.dumps(change_config(schema, effective.own_config(row, vault), changes)))


def _check_caps(row: DigitalHumanRow, vault: Vault, change: DigitalHumanChange) -> None:
    config, keys = effective.config(row, vault), {it.max_per_run for it in effective.policy(row).actions or []}
    given = config if "policy" in change.model_fields_set else change.config or {}
    if wrong := [key for key in given if key in keys and config.get(key) is not None and not is_a_cap(config[key])]:
        raise Invalid(errors=[Finding(field=key, message=Say.NOT_A_CAP()) for key in wrong])


def merged_budget(budget: AnyBudget, change: AnyBudget) -> AnyBudget:
    given = change.model_dump(exclude_unset=True)
    return type(budget)(**{period: limits | given.get(period, {}) for period, limits in budget.model_dump().items()})


def _profile_of(session: Session, id_or_name: str, asker: str) -> str:
    named = or_(DigitalHumanRow.id == id_or_name, DigitalHumanRow.name == id_or_name)
    others = select(DigitalHumanRow.login_profile).filter_by(archived_at=None).where(DigitalHumanRow.id != asker)
    profiles = set(session.exec(others.where(named)))
    if id_or_name == asker:
        return asker
    if not profiles:
        raise Invalid(f"There is no other Digital Human '{id_or_name}' to share a login with.")
    if len(profiles) > 1:
        raise Invalid(f"Several Digital Humans are named '{id_or_name}'. Give the id of one.")
    return profiles.pop()
