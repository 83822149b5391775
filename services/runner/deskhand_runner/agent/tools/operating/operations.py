"""The tools that operate Deskhand, for conversations and over MCP. They have the public API, and nothing else."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from pydantic import JsonValue, ValidationError

from deskhand_contracts.access import Scope
from deskhand_contracts.api import Deskhand
from deskhand_contracts.client import ServiceError
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanChange
from deskhand_contracts.proposals import NewProposal, PackageProposal
from deskhand_contracts.runs import RunRequest
from deskhand_contracts.teams import Team, TeamChange
from deskhand_dhp.files import write_zip
from deskhand_dhp.findings import findings_of
from deskhand_dhp.writing import written_package
from deskhand_runner.agent.tools.operating import arguments as args
from deskhand_runner.agent.tools.operating import summaries
from deskhand_runner.platform.tools import ToolError

Named = TypeVar("Named", bound=DigitalHuman | Team)


@dataclass(frozen=True)
class Operator:
    api: Deskhand
    workspace: str | None = None
    """Where new Digital Humans go."""
    keeps_to_workspace: bool = False

    async def list_teams(self, _: args.ListTeams) -> JsonValue:
        return list(map(summaries.of_team, await self._teams()))

    async def team_status(self, given: args.TeamStatus) -> JsonValue:
        return summaries.all_of_team(await self._team(given.team_id))

    async def run_team(self, given: args.RunTeam) -> JsonValue:
        team = await self._team(given.team_id)
        return summaries.of_run(await self.api.start_team_run(team.id, RunRequest(input=given.instruction or None)))

    async def change_team(self, given: args.ChangeTeam) -> JsonValue:
        id, body = (await self._team(given.team_id)).id, _only(given, "name", "goal", "budget", "scheduled")
        body |= {"schedule": schedule} if (schedule := _only(given, "every", "cron")) else {}
        try:
            return summaries.of_team(await self.api.change_team(id, TeamChange.model_validate(body)))
        except ServiceError as refusal:
            return await self._propose_instead(refusal, id, body, given.reason)

    async def list_digital_humans(self, _: args.ListDigitalHumans) -> JsonValue:
        return list(map(summaries.of_digital_human, await self.api.digital_humans()))

    async def digital_human_status(self, given: args.DigitalHumanStatus) -> JsonValue:
        return summaries.all_of_digital_human(await self.digital_human(given.digital_human_id))

    async def run_digital_human(self, given: args.RunDigitalHuman) -> JsonValue:
        it = await self.digital_human(given.digital_human_id)
        return summaries.of_run(await self.api.start_run(it.id, RunRequest(input=given.instruction or None)))

    async def create_digital_human(self, given: args.CreateDigitalHuman) -> JsonValue:
        more: dict[str, Any] = {"output": {"notify": {"system": True}}}
        if schedule := _only(given, "every", "cron"):
            more["subscriptions"] = [{"source": {"type": "schedule", "config": schedule}}]
        if given.sign_in_url:
            more["browser_login"] = [{"url": given.sign_in_url, "label": given.name}]
        archive = write_zip(written_package(given.name, "owner", given.description, given.instructions, **more))
        if given.sign_in_url:
            wanted = PackageProposal(workspace=self.workspace)
            return summaries.of_proposal(await self.api.propose_package(archive, wanted))
        return summaries.of_digital_human(await self.api.install(archive, self.workspace))

    async def change_digital_human(self, given: args.ChangeDigitalHuman) -> JsonValue:
        id = (await self.digital_human(given.digital_human_id)).id
        body = _only(given, "name", "paused", "mode", "config", "budget", "policy", "allowed_origins")
        if (schedule := _only(given, "every", "cron")) or given.scheduled is not None:
            body["schedules"] = [] if given.scheduled is False else [schedule] if schedule else None
        try:
            return summaries.of_digital_human(await self.api.change(id, DigitalHumanChange.model_validate(body)))
        except ServiceError as refusal:
            return await self._propose_instead(refusal, id, body, given.reason)

    async def delete(self, given: args.Delete) -> JsonValue:
        known: list[DigitalHuman | Team] = [*await self._digital_humans(), *await self._teams()]
        id = _among(known, given.id, "Digital Human or team").id
        wanted = NewProposal(action="delete", target_id=id, reason=given.reason)
        return summaries.of_proposal(await self.api.propose(wanted))

    async def run_status(self, given: args.RunStatus) -> JsonValue:
        return summaries.of_run(await self.api.run(given.run_id, given.wait))

    async def stop_run(self, given: args.StopRun) -> JsonValue:
        return summaries.of_run(await self.api.stop(given.run_id))

    async def list_questions(self, _: args.ListQuestions) -> JsonValue:
        return list(map(summaries.of_question, await self.api.open_questions()))

    async def propose_answer(self, given: args.ProposeAnswer) -> JsonValue:
        wanted = NewProposal(action="answer", target_id=given.question_id, body=_only(given, "choice", "text"))
        return summaries.of_proposal(await self.api.propose(wanted))

    async def digital_human(self, name: str) -> DigitalHuman:
        return _among(await self._digital_humans(), name, "Digital Human")

    async def _digital_humans(self) -> list[DigitalHuman]:
        return await self.api.digital_humans(self.workspace if self.keeps_to_workspace else None)

    async def _team(self, name: str) -> Team:
        return _among(await self._teams(), name, "saved team")

    async def _teams(self) -> list[Team]:
        return [it for it in await self.api.teams() if not self.keeps_to_workspace or it.workspace_id == self.workspace]

    async def _propose_instead(self, refusal: ServiceError, id: str, body: dict[str, Any], reason: str) -> JsonValue:
        if refusal.problem.status != 403:
            raise refusal
        wanted = NewProposal(action="change", target_id=id, body=body, reason=reason)
        return summaries.of_proposal(await self.api.propose(wanted))


class Operation(NamedTuple):
    name: str
    scope: Scope
    arguments: type[args.Arguments]
    method: Callable[[Operator, Any], Awaitable[JsonValue]]

    async def perform(self, operator: Operator, given: args.Arguments) -> JsonValue:
        try:
            return await self.method(operator, given)
        except ServiceError as refusal:
            raise ToolError(str(refusal)) from None
        except ValidationError as invalid:
            raise ToolError("; ".join(map(str, findings_of(invalid)))) from None


WITH_SAVED_TEAMS = [
    Operation("team_list", "read", args.ListTeams, Operator.list_teams),
    Operation("team_status", "read", args.TeamStatus, Operator.team_status),
    Operation("team_run", "run", args.RunTeam, Operator.run_team),
]
OPERATIONS = [
    *WITH_SAVED_TEAMS,
    Operation("team_change", "operate", args.ChangeTeam, Operator.change_team),
    Operation("digital_human_list", "read", args.ListDigitalHumans, Operator.list_digital_humans),
    Operation("digital_human_status", "read", args.DigitalHumanStatus, Operator.digital_human_status),
    Operation("digital_human_run", "run", args.RunDigitalHuman, Operator.run_digital_human),
    Operation("digital_human_create", "operate", args.CreateDigitalHuman, Operator.create_digital_human),
    Operation("digital_human_change", "operate", args.ChangeDigitalHuman, Operator.change_digital_human),
    Operation("run_status", "read", args.RunStatus, Operator.run_status),
    Operation("run_stop", "run", args.StopRun, Operator.stop_run),
    Operation("question_list", "read", args.ListQuestions, Operator.list_questions),
    Operation("propose_answer", "operate", args.ProposeAnswer, Operator.propose_answer),
    Operation("propose_deletion", "operate", args.Delete, Operator.delete),
]


def _only(given: args.Arguments, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(given, name)) is not None}


def _among(known: Sequence[Named], name: str, noun: str) -> Named:
    found = [it for it in known if name.strip().casefold() in (it.id, it.name.casefold())]
    if len(found) != 1:
        listing = ", ".join(f"{it.name} ({it.id})" for it in (found or known)[:40]) or "none"
        raise ToolError(f"There is {'more than one' if found else 'no'} {noun} '{name[:200]}'. There are: {listing}.")
    return found[0]
