"""`notify_channel`. It reaches only channels that the owner has set up, so it works in every mode."""

from pydantic import AliasChoices, BaseModel, Field
from sqlmodel import select

from deskhand_contracts.events import Call, Event, Notified
from deskhand_runner.agent.tools.attachments import attach
from deskhand_runner.db.tables import ChannelRow
from deskhand_runner.platform.notifications.outbox import THE_DEFAULT
from deskhand_runner.platform.tools import Tool, ToolError, returned
from deskhand_runner.runs.context import RunContext
from deskhand_service.database import Database

MAX_A_RUN = 20


class NotifyChannel(BaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    """Send a message to one of the owner's channels. It does not replace the report."""

    channel: str = Field("", description="email, wecom, dingtalk, feishu, webhook, or a name. Without it, the default")
    title: str = ""
    message: str = Field(min_length=1, validation_alias=AliasChoices("message", "body"))
    files: list[str] = []


def notifying_tool(db: Database, run: RunContext) -> Tool:
    async def notify(call: Call, args: NotifyChannel) -> list[Event]:
        if len(run.transcript.all(Notified)) >= MAX_A_RUN:
            raise ToolError(f"A run sends at most {MAX_A_RUN} messages. Put the rest in the report.")
        channels = await db.read(lambda session: session.exec(select(ChannelRow)).all())
        wanted = args.channel.casefold()
        if wanted not in THE_DEFAULT and not any(wanted in (it.name.casefold(), it.kind) for it in channels):
            known = ", ".join(it.name for it in channels) or "none"
            raise ToolError(f"The owner has no channel '{args.channel}'. Theirs are: {known}. Say so in the report.")
        channel, files = None if wanted in THE_DEFAULT else args.channel, await attach(run, args.files)
        sent = Notified(channel=channel, title=args.title, text=args.message, files=files)
        return [sent, *returned(call, "It will be sent.")]

    return Tool("notify_channel", NotifyChannel, notify)
