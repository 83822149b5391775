"""`deskhand chat`, and the list of conversations."""

import asyncio
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.connection import connected, find
from deskhand_cli.conversations.following import Follower, describe_message
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, brief, given, moment, say, show, table
from deskhand_contracts.api import Deskhand
from deskhand_contracts.client import Unreachable
from deskhand_contracts.conversations import Conversation, ConversationChange, NewConversation
from deskhand_contracts.runs import Status
from deskhand_dhp.files import read_path, write_zip


async def chat(
    words: Annotated[list[str] | None, typer.Argument(help="One message. Without it, each line is one.")] = None,
    with_: Annotated[str | None, typer.Option("--with", metavar="NAME", help="Talk to a Digital Human.")] = None,
    resume: Annotated[str | None, typer.Option(metavar="ID", help="Go on with a conversation, or the `last`.")] = None,
    operate: Annotated[bool | None, typer.Option(help="Let it create, change and run Digital Humans.")] = None,
    workspace: str | None = None,
    add: Annotated[Path | None, typer.Option(metavar="PATH", help="Put a package in the workspace, to adapt.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say what you want done. It waits for a team that it forms. Exits with 1 if the last turn fails."""
    if resume and (with_ or workspace):
        raise Failure("--resume goes on where a conversation is, so it takes neither --with nor --workspace.")
    if words and not "".join(words).strip():
        raise Failure("The message is empty.")
    archive = write_zip(read_path(add)) if add else None
    async with connected() as deskhand:
        if resume:
            id = (await find_conversation(deskhand, resume)).id
            it = await deskhand.change_conversation(id, ConversationChange(operate=operate))
        else:
            speaker = (await find(deskhand, with_)).id if with_ else None
            wanted = NewConversation(**given(operate=operate, workspace=workspace, digital_human_id=speaker))
            it = await deskhand.start_conversation(wanted)
        if add and archive:
            added = await deskhand.add_folder(it.id, add.resolve().name if add.is_dir() else add.stem, archive)
            say(f"It is in the workspace, as the folder {added.name}.", err=True)
        follower, run = await Follower.of(deskhand, it, is_quiet=as_json), None
        try:
            while text := " ".join(words) if words else await _next_line():
                run = await follower.say(text)
                if as_json:
                    show(True, run, "")
                if words:
                    break
        except (asyncio.CancelledError, Unreachable):
            say(f"\nWhat it is doing goes on. To end it: deskhand conversations {it.id} --stop", err=True)
            raise
        finally:
            say(f"To go on: deskhand chat --resume {it.id}", err=True)
    if run and run.status in (Status.FAILED, Status.STOPPED):
        raise typer.Exit(1)


async def conversations(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Show this one's messages. Or `last`.")] = None,
    stop: Annotated[bool, typer.Option("--stop", help="Stop it, with its collaboration.")] = False,
    keep: Annotated[bool, typer.Option("--keep-team", help="Keep its collaboration as a saved team.")] = False,
    delete: Annotated[bool, typer.Option("--delete")] = False,
    limit: int = 50,
    as_json: AsJson = False,
) -> None:
    """List the conversations, or show, stop or delete one."""
    async with connected() as deskhand:
        if id is None:
            if stop or keep or delete:
                raise Failure("Give the conversation's id, or `last`.")
            page = await deskhand.conversations(limit)
            rows = [(it.id, moment(it.created_at), it.speaker, it.state, brief(it.title)) for it in page.items]
            show(as_json, page, table(["Conversation", "Started", "With", "State", ""], rows) if rows else "None yet.")
            return
        it = await find_conversation(deskhand, id)
        if keep:
            if it.collaboration is None:
                raise Failure("This conversation has formed no team.")
            team = await deskhand.keep_team(it.collaboration.team_id)
            show(as_json, team, f"Kept {team.name}. See `deskhand team list`.")
        if stop or delete:
            await (deskhand.delete_conversation if delete else deskhand.stop_conversation)(it.id)
            show(as_json, {"id": it.id}, "Deleted." if delete else "Stopped.")
        elif not keep:
            messages = await deskhand.conversation_messages(it.id, limit)
            show(as_json, messages, "\n\n".join(describe_message(one, it) for one in reversed(messages.items)))


async def find_conversation(deskhand: Deskhand, id: str) -> Conversation:
    if id != "last":
        return await deskhand.conversation(id)
    if not (latest := (await deskhand.conversations(1)).items):
        raise Failure("There is no conversation yet. Start one with `deskhand chat`.")
    return latest[0]


async def _next_line() -> str:
    """Empty at the end of the input. The thread is a daemon, so that Ctrl+C need not wait for Enter."""
    line: Future[str] = Future()

    def read() -> None:
        while True:
            if sys.stdin.isatty():
                typer.echo("\n> ", nl=False, err=True)
            if not (typed := sys.stdin.readline()) or typed.strip():
                return line.set_result(typed.strip())

    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(line)
