"""What a token with the scope `operate` may change by itself. Whatever is not named here is the owner's. No I/O."""

from collections.abc import Iterator, Mapping

from deskhand_contracts.access import allows
from deskhand_contracts.budgets import Budget
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.teams import TeamBudget, TeamChange
from deskhand_contracts.writes import Mode
from deskhand_dhp.config import change_config, effective_config
from deskhand_dhp.package import Package
from deskhand_dhp.policy import Policy
from deskhand_runner.db.tables import DigitalHumanRow, TeamRow, TokenRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.changes import merged_budget
from deskhand_service.encryption import Vault
from deskhand_service.errors import Forbidden

# Not a name, by which the owner tells what a proposal is about.
_FREE = {"paused", "schedules", "language"}
_FREE_IN_A_TEAM = {"mode", "schedule", "scheduled"}


def check_change(caller: TokenRow, vault: Vault, row: DigitalHumanRow, change: DigitalHumanChange) -> None:
    if not allows(caller.scopes, "manage"):
        _refuse([*_widenings(vault, row, change)])


def check_team_change(caller: TokenRow, team: TeamRow, change: TeamChange, *, any_acts: bool) -> None:
    narrows = {
        "goal": not any_acts,
        "escalation": change.escalation == "owner",
        "budget": _is_within(merged_budget(team.budget, change.budget) if change.budget else TeamBudget(), team.budget),
        "deadline_hours": (change.deadline_hours or 0) <= team.deadline_hours,
    }
    if not allows(caller.scopes, "manage"):
        changed = sorted(change.model_fields_set - _FREE_IN_A_TEAM)
        _refuse([f"change '{name}' so" for name in changed if not narrows.get(name)])


def check_import(caller: TokenRow, package: Package) -> None:
    """Instructions and a schedule are harmless, since it starts in rehearsal. Naming an address opens it."""
    spec = package.spec
    owners = {
        "install scripts or other files": len(package.files) > 1,
        "install a policy": spec.deskhand != Policy(),
        "name a system to work in": bool(spec.browser_login) or any(it.type == "url" for it in spec.config_schema),
        "add a trigger": any(it.source.type != "schedule" for it in spec.subscriptions),
    }
    if not allows(caller.scopes, "manage"):
        _refuse([what for what, is_so in owners.items() if is_so])


def _refuse(owners: list[str]) -> None:
    if owners:
        raise Forbidden(f"Only the owner can {', or '.join(owners)}. This token can propose it.")


def _widenings(vault: Vault, row: DigitalHumanRow, change: DigitalHumanChange) -> Iterator[str]:
    modes = list(Mode)
    narrows = {
        "mode": modes.index(change.mode or Mode.REHEARSE) <= modes.index(Mode(row.mode)),
        "budget": _is_within(merged_budget(row.budget, change.budget) if change.budget else Budget(), row.budget),
        "tools_off": set(change.tools_off or []) >= set(row.tools_off),
        "config": True,
    }
    yield from (f"change '{name}' so" for name in sorted(change.model_fields_set - _FREE) if not narrows.get(name))
    if change.config:
        yield from _wider_settings(vault, row, change.config)


def _wider_settings(vault: Vault, row: DigitalHumanRow, given: Mapping[str, object]) -> Iterator[str]:
    schema, policy = row.spec.config_schema, effective.policy(row)
    before = effective.config(row, vault)
    after = effective_config(schema, change_config(schema, effective.own_config(row, vault), given))
    caps = {action.max_per_run for action in policy.actions or []}
    addresses = {it.key for it in schema if it.type == "url"} | {it.config_key for it in row.spec.subscriptions}
    for key in given:
        old, new = before.get(key), after.get(key)
        if key in effective.secret_keys(row):  # Before any comparison, which would tell whether a guess is right.
            yield f"set the secret '{key}'"
        elif key == policy.act_when:
            if given[key] is not None and new and not old:
                yield f"turn '{key}' on"
        elif key in caps:
            is_lower = isinstance(old, int | float) and isinstance(new, int | float) and new <= old
            if not is_lower:
                yield f"raise the cap '{key}'"
        elif new != old and key in addresses:
            yield f"change the address '{key}'"
        elif new != old and row.mode == Mode.ACT:
            yield f"change '{key}' while it acts by itself"


def _is_within(new: Budget | TeamBudget, old: Budget | TeamBudget) -> bool:
    pairs = [(value, getattr(getattr(new, period), name)) for period, limits in old for name, value in limits]
    return all(was is None or (now is not None and now <= was) for was, now in pairs)
