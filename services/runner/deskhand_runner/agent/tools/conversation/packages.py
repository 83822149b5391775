"""Checking, rehearsing and offering a package that is a folder of the workspace."""

import asyncio
from importlib.resources import files

from pydantic import Field, JsonValue

from deskhand_contracts.client import ServiceError
from deskhand_contracts.events import Call, Event
from deskhand_contracts.proposals import PackageProposal, Reason
from deskhand_dhp.config import ConfigError
from deskhand_dhp.files import read_path, write_zip
from deskhand_dhp.findings import PackageError
from deskhand_dhp.package import Package, read_package
from deskhand_dhp.powers import powers_of
from deskhand_runner.agent.tools.conversation.operating import ConversationTools
from deskhand_runner.agent.tools.operating import summaries
from deskhand_runner.agent.tools.operating.arguments import Arguments
from deskhand_runner.agent.tools.operating.operations import Operator
from deskhand_runner.conversations.rehearsals import rehearse
from deskhand_runner.platform.tools import Tool, ToolError, returned

NO_LOGIN = (
    "A rehearsal goes only where the owner has signed in for this conversation, or has allowed. "
    "Ask the owner to click 'Log in, or show it once', beside the messages."
)


class Guide(Arguments):
    """Read how a package, its scripts, its deskhand block and a routine are written, and how to adapt one."""


class Check(Arguments):
    """Check a package as an import would, and see what it may do."""

    folder: str = Field(description="The one with spec.yaml")


class Rehearse(Check):
    """Run a package once, without installing it, with this conversation's login. Every write is held and listed."""

    config: dict[str, JsonValue] = Field({}, description="Settings, by key")


class Propose(Check):
    """Propose to the owner to install a package, as it is now. A rehearsal's config is not kept:
    make it the defaults in spec.yaml, or tell the owner what to set."""

    replaces: str | None = Field(None, description="The Digital Human to update, if not a new one")
    reason: Reason = ""


class PackageTools(ConversationTools):
    def tools(self) -> list[Tool]:
        return [
            Tool("package_guide", Guide, self._guide),
            Tool("package_check", Check, self._check),
            Tool("package_rehearse", Rehearse, self._rehearse),
            Tool("package_propose", Propose, self._propose),
        ]

    async def _guide(self, call: Call, _: Guide) -> list[Event]:
        return returned(call, files(__package__).joinpath("guide.md").read_text(encoding="utf-8"))

    async def _check(self, call: Call, given: Check) -> list[Event]:
        package = await self._package(given.folder)
        powers = await asyncio.to_thread(powers_of, package)
        return returned(call, {"warnings": [*map(str, package.warnings)], "mayDo": [power.text for power in powers]})

    async def _rehearse(self, call: Call, given: Rehearse) -> list[Event]:
        package = await self._package(given.folder)
        speaker = await self.context.digital_human(self.run.digital_human.id)
        if not (speaker.sign_in.origins or speaker.allowed_origins):
            raise ToolError(NO_LOGIN)
        try:
            found = await rehearse(self.packages, self.runs, speaker, package, given.config)
        except ConfigError as error:
            raise ToolError(str(error)) from None
        report = summaries.of_run(found)["report"]
        return returned(call, {"status": found.status, "reason": found.reason, "report": report})

    async def _propose(self, call: Call, given: Propose) -> list[Event]:
        archive = await asyncio.to_thread(write_zip, (await self._package(given.folder)).files)
        wanted = PackageProposal(workspace=self.run.digital_human.workspace_id, reason=given.reason)
        async with self.api_for(call, "operate") as api:
            if given.replaces:
                operator = Operator(api, wanted.workspace, keeps_to_workspace=True)
                wanted.digital_human_id = (await operator.digital_human(given.replaces)).id
            try:
                return returned(call, summaries.of_proposal(await api.propose_package(archive, wanted)))
            except ServiceError as refusal:
                raise ToolError(str(refusal)) from None

    async def _package(self, folder: str) -> Package:
        if not (path := self.run.files.locate(folder)).is_dir():
            raise ToolError(
                f"There is no folder '{folder}' in the workspace. The owner can add it beside the messages."
            )
        try:
            package = await asyncio.to_thread(lambda: read_package(read_path(path)))
        except PackageError as refusal:
            raise ToolError(f"It would not import:\n{refusal}") from None
        if package.spec.type != "automation":
            raise ToolError(f"Its type is '{package.spec.type}', and a Digital Human's is 'automation'.")
        return package
