"""What a proposal would do. A change is made and taken back, so the owner sees its effect and not its wording."""

import asyncio
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, JsonValue, ValidationError
from sqlmodel import Session

from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.proposals import Difference, Effect, NewProposal
from deskhand_contracts.runs import Answer, is_team
from deskhand_contracts.teams import TeamChange
from deskhand_dhp.comparing import compared
from deskhand_dhp.findings import findings_of
from deskhand_dhp.package import Package
from deskhand_dhp.policy import Policy
from deskhand_dhp.powers import powers_of, widenings
from deskhand_runner.api.digital_humans.view import describe
from deskhand_runner.api.runs.questions import checked_answer
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, ProposalRow, QuestionRow, TeamRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.changes import apply_change
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.teams.changes import apply_team_change
from deskhand_runner.teams.deleting import built_for
from deskhand_runner.teams.queries import roster_of
from deskhand_service.access import hashed
from deskhand_service.errors import Conflict, Invalid

Body = TypeVar("Body", bound=BaseModel)

# All that a proposal can change is shown whole. The rest may hold a secret, or reach beyond the browser's guards.
_SHOWN = {"name", "mode", "paused", "config", "allowed_origins", "budget", "tools_off", "decider", "deadline_minutes"}
_PROPOSABLE = {*_SHOWN, "policy", "schedules"}


class _TakenBack(Exception):
    def __init__(self, effect: Effect) -> None:
        self.effect = effect


async def effect_of(context: Context, wanted: NewProposal) -> Effect:
    def try_out(session: Session) -> None:
        raise _TakenBack(change(session, context, wanted.target_id, wanted.body))

    if wanted.action != "change":
        return await context.db.read(_of_an_answer if wanted.action == "answer" else _of_a_deletion, wanted)
    try:
        await context.db.write(try_out)
    except _TakenBack as tried:
        if tried.effect.differences:
            return tried.effect
    raise Invalid("That would change nothing.")


async def effect_of_package(
    context: Context, packages: Packages, package: Package, row: DigitalHumanRow | None, policy: Policy | None = None
) -> Effect:
    """`policy` is the owner's as it will be, if that changes too."""
    installed = await packages.get(row.digest) if row else None
    if installed and installed.digest == package.digest:
        raise Invalid("That is the package which is installed.")

    def work_out() -> Effect:
        terms = (row.policy, effective.shown_config(row, context.vault)) if row else ()
        powers = powers_of(package, policy, *terms[1:]) if policy else powers_of(package, *terms)
        return Effect(
            subject=row.name if row else package.spec.name,
            powers=powers,
            widenings=widenings(powers_of(installed, *terms), powers) if installed else [],
            files=[it for it in compared(installed.files if installed else {}, package.files) if it.change != "same"],
        )

    return await asyncio.to_thread(work_out)


def change(session: Session, context: Context, id: str, body: dict[str, JsonValue]) -> Effect:
    """Makes the change, and says what it did."""
    row: TeamRow | DigitalHumanRow
    labels = {}
    if is_team(id):
        before = _facts_of_a_team(row := roster_of(session, id, lock=True).team)
        apply_team_change(session, id, parsed(TeamChange, body))
        after = _facts_of_a_team(row)
    else:
        row, wanted = get(session, DigitalHumanRow, id, lock=True), parsed(DigitalHumanChange, body)
        if owners := {*body} - _PROPOSABLE or {*(wanted.config or {})} & {*effective.secret_keys(row)}:
            raise Invalid(f"'{min(owners)}' cannot be proposed. The owner sets it in the console.")
        before = _facts(session, context, row)
        apply_change(session, context.vault, context.settings, id, wanted)
        after, labels = _facts(session, context, row), {f"config.{it.key}": it.label for it in row.spec.config_schema}
    differences = [
        Difference(field=name, label=labels.get(name), before=before.get(name), after=after.get(name))
        for name in before | after
    ]
    return Effect(subject=before["name"], differences=[it for it in differences if it.before != it.after])


def fingerprint(row: DigitalHumanRow | TeamRow) -> str:
    """Of what the owner goes by, besides the effect, when they decide."""
    if isinstance(row, TeamRow):
        return hashed(repr([row.name, row.goal]))
    return hashed(repr([row.name, row.mode, row.digest, row.sealed_config, row.policy.model_dump_json()]))


def state_of(session: Session, id: str) -> str:
    row = session.get(TeamRow, id) if is_team(id) else session.get(DigitalHumanRow, id)
    return fingerprint(row) if row and not row.archived_at else ""


def is_outdated(session: Session, context: Context, row: ProposalRow) -> bool:
    id = row.target_id or ""
    if row.status != "open" or row.action == "install":
        return False
    if row.action == "answer":
        return (question := session.get(QuestionRow, id)) is None or question.status != "open"
    if state_of(session, id) != row.plan.subject_was:
        return True
    if row.action != "change":
        return False
    if is_team(id):
        facts = _facts_of_a_team(get(session, TeamRow, id))
    else:
        facts = _facts(session, context, get(session, DigitalHumanRow, id))
    return any(facts.get(it.field) not in (it.before, it.after) for it in row.effect.differences)


def parsed(shape: type[Body], body: dict[str, JsonValue]) -> Body:
    try:
        return shape.model_validate(body)
    except ValidationError as invalid:
        raise Invalid(errors=findings_of(invalid)) from None


def _of_an_answer(session: Session, wanted: NewProposal) -> Effect:
    question = get(session, QuestionRow, wanted.target_id)
    if question.status != "open":
        raise Conflict(f"This question is {question.status} already.")
    answer = checked_answer(question.asked, parsed(Answer, wanted.body))
    return Effect(
        subject=question.member or get(session, DigitalHumanRow, question.digital_human_id).name,
        question=question.asked.text,
        answer="\n".join(filter(None, map(str, [answer, *answer.answers]))),
    )


def _of_a_deletion(session: Session, wanted: NewProposal) -> Effect:
    id = wanted.target_id
    if not is_team(id):
        return Effect(subject=get(session, DigitalHumanRow, id).name)
    built = [get(session, DigitalHumanRow, it).name for it in built_for(session, id, archived_at=None)]
    return Effect(subject=get(session, TeamRow, id).name, members=built)


def _facts(session: Session, context: Context, row: DigitalHumanRow) -> dict[str, Any]:
    it = describe(session, context, row)
    policy = it.effective_policy.model_dump(mode="json", exclude_defaults=True)
    more = {"policy": policy, "policy_keys_of_your_own": [key for key, value in it.policy if value is not None]}
    return dict(_flat({**it.model_dump(mode="json", include=_SHOWN), **more, "schedules": [*map(str, it.schedules)]}))


def _facts_of_a_team(team: TeamRow) -> dict[str, Any]:
    facts = {name: getattr(team, name) for name in TeamChange.model_fields}
    return dict(_flat(facts | {"schedule": str(team.schedule), "budget": team.budget.model_dump()}))


def _flat(facts: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in facts.items():
        yield from _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]
