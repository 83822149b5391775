"""What the API answers, cut down to what a model needs. No I/O."""

from typing import Any

from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.proposals import Proposal
from deskhand_contracts.runs import Question, Run
from deskhand_contracts.teams import Team
from deskhand_runner.platform.models.truncation import cut

Facts = dict[str, Any]


def of_run(run: Run) -> Facts:
    facts = run.model_dump(mode="json", include={"status", "reason", "mode", "created_at"}, exclude_none=True)
    return {"runId": run.id, **facts, "report": cut(run.report, 20_000)}


def of_team(team: Team) -> Facts:
    schedule = str(team.schedule) if team.scheduled else None
    facts = {"teamId": team.id, "name": team.name, "goal": team.goal[:300], "state": team.state, "schedule": schedule}
    return facts | _next_and_last(team)


def all_of_team(team: Team) -> Facts:
    members = [{"name": it.name, "duty": it.duty, "mode": it.mode} for it in team.members]
    more = {"goal": team.goal, "members": members, "budget": team.budget.model_dump()}
    return of_team(team) | more | _warnings_and_report(team)


def of_digital_human(it: DigitalHuman) -> Facts:
    facts = {"digitalHumanId": it.id, "name": it.name, "description": it.package.description[:300]}
    return facts | {"state": it.state, "mode": it.mode, "schedules": [*map(str, it.schedules)]} | _next_and_last(it)


def all_of_digital_human(it: DigitalHuman) -> Facts:
    more = {
        "settings": [{"key": s.key, "label": s.label, "value": it.config.get(s.key)} for s in it.config_schema],
        "policy": it.effective_policy.model_dump(mode="json", exclude_defaults=True),
        "allowedOrigins": it.allowed_origins,
        "budget": it.budget.model_dump(),
    }
    return of_digital_human(it) | more | _warnings_and_report(it)


def of_question(question: Question) -> Facts:
    asker = {"digitalHumanId": question.digital_human_id, "teamId": question.team_id}
    return {"questionId": question.id, **asker, "text": cut(question.text, 4_000), "choices": question.choices}


def of_proposal(proposal: Proposal) -> Facts:
    note = "Nothing has changed yet. The owner has to confirm this in Deskhand's console, or by `deskhand confirm`."
    return {"proposalId": proposal.id, "note": note}


def _next_and_last(it: DigitalHuman | Team) -> Facts:
    return {
        "nextRun": it.next_due[0].isoformat() if it.next_due else None,
        "lastRun": it.last_run and it.last_run.status,
    }


def _warnings_and_report(it: DigitalHuman | Team) -> Facts:
    return {"warnings": [*map(str, it.warnings[:20])], "lastRun": it.last_run and of_run(it.last_run)}
