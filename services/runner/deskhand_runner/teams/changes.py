"""Applies what the owner changes of a team."""

from sqlmodel import Session

from deskhand_contracts.teams import TeamBudget, TeamChange
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans.changes import merged_budget
from deskhand_runner.teams import create
from deskhand_runner.teams.queries import roster_of
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.schedules import sync_schedules
from deskhand_service.errors import Conflict


def apply_team_change(session: Session, id: str, change: TeamChange) -> None:
    roster = roster_of(session, id, lock=True)
    roster.check_is_hosted()
    team = roster.team
    if not team.is_kept and (change.schedule or change.scheduled):
        raise Conflict(f"'{team.name}' is a temporary collaboration. Keep it first.")
    if change.name:
        _rename_lead(session, roster, change.name)
    for name in ("name", "goal", "mode", "escalation", "schedule", "deadline_hours"):
        setattr(team, name, getattr(change, name) or getattr(team, name))
    if "budget" in change.model_fields_set:
        team.budget = merged_budget(team.budget, change.budget) if change.budget else TeamBudget()
    if change.model_fields_set & {"schedule", "scheduled"}:
        team.scheduled = change.schedule is not None if change.scheduled is None else change.scheduled
        sync_schedules(session, team)


def keep(session: Session, id: str, name: str | None) -> None:
    """Makes a saved team of a temporary collaboration. It goes on, and its lead takes over from the next run."""
    apply_team_change(session, id, TeamChange(name=name))
    roster = roster_of(session, id, lock=True)
    if roster.team.is_kept:
        return
    roster.team.is_kept = roster.lead.accepts_checks = True
    for _, digital_human_id in roster.here[1:]:
        get(session, DigitalHumanRow, digital_human_id).is_listed = True


def _rename_lead(session: Session, roster: Roster, team_name: str) -> None:
    if (member := roster.named(create.lead_name(roster.team.name))) and member.digital_human_id:
        row = get(session, DigitalHumanRow, member.digital_human_id)
        if not row.is_listed:
            roster.check_name(name := create.lead_name(team_name), member)
            member.name = row.name = name
