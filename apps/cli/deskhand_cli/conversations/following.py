"""Prints a conversation as it goes, until it is the owner's turn again."""

import sys
from dataclasses import dataclass, field
from typing import Self

from deskhand_cli.conversations.proposals import describe_proposal
from deskhand_cli.terminal import describe_question, paragraphs, say
from deskhand_contracts.api import Deskhand
from deskhand_contracts.conversations import Conversation, ConversationMessage, NewConversationMessage
from deskhand_contracts.runs import BUSY, Run, Status


@dataclass
class Follower:
    deskhand: Deskhand
    conversation: Conversation
    is_quiet: bool
    printed_up_to: int
    begun: str = ""
    """What has been printed of the reply that is still being written."""
    proposals: set[str] = field(default_factory=set)

    @classmethod
    async def of(cls, deskhand: Deskhand, it: Conversation, *, is_quiet: bool) -> Self:
        latest = (await deskhand.conversation_messages(it.id, 1)).items
        return cls(deskhand, it, is_quiet, int(latest[0].id) if latest else 0)

    @property
    def _streams(self) -> bool:
        return sys.stdout.isatty() and not self.is_quiet

    async def say(self, text: str) -> Run:
        """The last turn that came of it."""
        api, id = self.deskhand, self.conversation.id
        run, revision = await api.say(id, NewConversationMessage(text=text, stream=self._streams)), None
        while True:
            revision = await api.revision(revision)
            it = await api.conversation(id)
            new = [one for one in (await api.conversation_messages(id)).items if int(one.id) > self.printed_up_to]
            run = next((one.run for one in new if one.run), run)
            self._print(new[::-1])
            team = it.collaboration
            if it.state == "waiting" or (it.state == "idle" and not (team and team.state == "working")):
                await self._print_what_waits([run.id, *([team.run_id] if team else [])])
                return await api.run(run.id)

    def _print(self, messages: list[ConversationMessage]) -> None:
        for message in messages if not self.is_quiet else []:
            if message.run and message.run.status in BUSY:
                self._go_on(message.text if self._streams else "")
                return
            if message.run:
                self._go_on(_reply(message.run))
                say()
            elif message.author != "owner":
                say(f"\n{describe_message(message, self.conversation)}\n")
            self.printed_up_to, self.begun = int(message.id), ""

    def _go_on(self, text: str) -> None:
        """What a model says before a call is replaced by its later words, which then get a new line."""
        if text:
            say(text.removeprefix(self.begun) if text.startswith(self.begun) else f"\n{text}", ends_line=False)
            self.begun = text

    async def _print_what_waits(self, run_ids: list[str]) -> None:
        for run_id in run_ids:
            for question in await self.deskhand.open_questions(run_id=run_id):
                say(f"\n{describe_question(question)}", err=self.is_quiet)
        for proposal in reversed(await self.deskhand.proposals("open", self.conversation.id)):
            if proposal.id not in self.proposals:
                self.proposals.add(proposal.id)
                say(f"\n{describe_proposal(proposal)}", err=self.is_quiet)


def describe_message(message: ConversationMessage, it: Conversation) -> str:
    if message.run:
        return f"{it.speaker}:\n{_reply(message.run)}"
    if message.author == "member":
        return "\n".join([f"{message.name} (member):", *(f"  {line}" for line in message.text.splitlines())])
    return f"You:\n{message.text}" if message.author == "owner" else f"[{message.text}]"


def _reply(run: Run) -> str:
    is_said = run.status == Status.WAITING or run.reason is None or run.reason in run.report
    return paragraphs(run.report, None if is_said else run.reason)
