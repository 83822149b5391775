"""The budgets that a run spends from, with what is spent and what other runs have reserved."""

from datetime import date
from typing import NamedTuple

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from deskhand_contracts.budgets import Limits
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.db.tables import RunRow
from deskhand_runner.platform.spending.queries import spent_on
from deskhand_runner.runs.record import Recorder
from deskhand_runner.teams.turns import TurnRecorder


class BudgetBalance(NamedTuple):
    period: str
    limits: Limits
    spent: Usage
    reserved: Usage = Usage()
    is_the_teams: bool = False


def shared_balances(recorder: Recorder, today: date) -> list[BudgetBalance]:
    """Those that runs which work at the same time may spend from."""
    session, run, own = recorder.session, recorder.run, recorder.digital_human
    balances = []
    if own.budget.per_day != Limits():
        reserved = _reserved(session, run, col(RunRow.digital_human_id) == own.id)
        balances.append(
            BudgetBalance("day", own.budget.per_day, spent_on(session, today, digital_human_id=own.id), reserved)
        )
    if isinstance(recorder, TurnRecorder):
        team, reserved = recorder.team.roster.team, _reserved(session, run, col(RunRow.team_run_id) == run.team_run_id)
        balances.append(BudgetBalance("run", team.budget.per_run, recorder.team.run.usage, reserved, True))
        if team.budget.per_day != Limits():
            balances.append(
                BudgetBalance("day", team.budget.per_day, spent_on(session, today, team_id=team.id), reserved, True)
            )
    return balances


def _reserved(session: Session, run: RunRow, sharing: ColumnElement[bool]) -> Usage:
    others = select(col(RunRow.reserved)).where(sharing, RunRow.status == Status.RUNNING, RunRow.id != run.id)
    return sum(filter(None, session.exec(others)), Usage())
