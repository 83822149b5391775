"""The part of the public API's client that is about conversations and proposals."""

from deskhand_contracts.client import PublicClient, segment
from deskhand_contracts.common import Page
from deskhand_contracts.conversations import (
    Conversation,
    ConversationChange,
    ConversationMessage,
    FolderName,
    Keeping,
    NewConversation,
    NewConversationMessage,
)
from deskhand_contracts.proposals import NewProposal, PackageProposal, Proposal
from deskhand_contracts.runs import Run
from deskhand_contracts.teams import Team

_ZIP = "application/zip"


class ConversationsClient(PublicClient):
    async def conversations(
        self, limit: int = 50, after: str | None = None, digital_human_id: str | None = None
    ) -> Page[Conversation]:
        return await self._ask(
            Page[Conversation], "GET", "/conversations", limit=limit, after=after, digital_human_id=digital_human_id
        )

    async def conversation(self, id: str) -> Conversation:
        return await self._ask(Conversation, "GET", _own(id))

    async def start_conversation(self, wanted: NewConversation) -> Conversation:
        return await self._ask(Conversation, "POST", "/conversations", wanted)

    async def change_conversation(self, id: str, change: ConversationChange) -> Conversation:
        return await self._ask(Conversation, "PATCH", _own(id), change)

    async def delete_conversation(self, id: str) -> None:
        await self._send("DELETE", _own(id))

    async def stop_conversation(self, id: str) -> None:
        await self._send("POST", f"{_own(id)}/stop")

    async def say(self, id: str, message: NewConversationMessage) -> Run:
        return await self._ask(Run, "POST", f"{_own(id)}/messages", message)

    async def conversation_messages(
        self, id: str, limit: int = 50, after: str | None = None
    ) -> Page[ConversationMessage]:
        return await self._ask(Page[ConversationMessage], "GET", f"{_own(id)}/messages", limit=limit, after=after)

    async def keep_team(self, team_id: str, name: str | None = None) -> Team:
        return await self._ask(Team, "POST", f"/teams/{segment(team_id)}/keep", Keeping(name=name))

    async def add_folder(self, id: str, name: str, archive: bytes) -> FolderName:
        return await self._ask(FolderName, "POST", f"{_own(id)}/folders", archive, content_type=_ZIP, name=name)

    async def start_recording(self, id: str, view_id: str) -> None:
        await self._send("POST", f"{_own(id)}/recordings/{segment(view_id)}")

    async def finish_recording(self, id: str, view_id: str, message: NewConversationMessage) -> Run:
        return await self._ask(Run, "POST", f"{_own(id)}/recordings/{segment(view_id)}/finish", message)

    async def proposals(self, status: str | None = None, conversation_id: str | None = None) -> list[Proposal]:
        return await self._all(Proposal, "/proposals", status=status, conversation_id=conversation_id)

    async def proposal(self, id: str) -> Proposal:
        return await self._ask(Proposal, "GET", f"/proposals/{segment(id)}")

    async def propose(self, wanted: NewProposal) -> Proposal:
        return await self._ask(Proposal, "POST", "/proposals", wanted)

    async def propose_package(self, archive: bytes, wanted: PackageProposal) -> Proposal:
        return await self._ask(Proposal, "POST", "/package-proposals", archive, content_type=_ZIP, **dict(wanted))

    async def confirm_proposal(self, id: str) -> Proposal:
        return await self._ask(Proposal, "POST", f"/proposals/{segment(id)}/confirm")

    async def decline_proposal(self, id: str) -> Proposal:
        return await self._ask(Proposal, "POST", f"/proposals/{segment(id)}/decline")


def _own(id: str) -> str:
    return f"/conversations/{segment(id)}"
