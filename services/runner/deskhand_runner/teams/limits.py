"""The limits for all teams: those that the owner has set, over the defaults."""

from sqlmodel import Session

from deskhand_contracts.teams import TeamLimits
from deskhand_runner.db.tables import PreferenceRow
from deskhand_service.encryption import Vault

_NAME = "team_limits"


def team_limits(session: Session, vault: Vault) -> TeamLimits:
    row = session.get(PreferenceRow, _NAME)
    return TeamLimits.model_validate_json(vault.open(row.sealed_value)) if row else TeamLimits()


def change_limits(session: Session, vault: Vault, change: TeamLimits) -> TeamLimits:
    limits = TeamLimits(**dict(team_limits(session, vault)) | change.model_dump(exclude_unset=True))
    session.merge(PreferenceRow(name=_NAME, sealed_value=vault.seal(limits.model_dump_json())))
    return limits
