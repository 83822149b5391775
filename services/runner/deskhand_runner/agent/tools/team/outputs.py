"""Publishing findings and files, and reading them. None can read another's workspace."""

import asyncio
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, Field, JsonValue
from sqlmodel import Session

from deskhand_contracts.boards import MAX_FILE_BYTES, Output, PublishedFile, Who
from deskhand_contracts.events import Call, Event, Published
from deskhand_runner.agent.tools.team.member import MemberTools
from deskhand_runner.db.tables import OutputRow
from deskhand_runner.platform.tools import Tool, ToolError, returned
from deskhand_runner.teams.files import file_of, store_file
from deskhand_runner.teams.queries import outputs_of
from deskhand_runner.teams.roster import who
from deskhand_service.errors import Conflict
from deskhand_service.ids import new_id

CHARACTERS_A_READ = 9_000


class PostFinding(BaseModel):
    """Publish a finding, a file, or both, for teammates and the owner. It wakes nobody."""

    content: str = Field("", max_length=20_000)
    ref: str | None = Field(None, description="A file in your workspace")


class ReadArtifact(BaseModel):
    """Read a published file or finding."""

    ref: str = Field(description="The file's path, or the finding's id")
    offset: int = Field(0, ge=0)


class OutputTools(MemberTools):
    def tools(self) -> list[Tool]:
        return [
            Tool("team_post_finding", PostFinding, self._post_finding),
            Tool("team_read_artifact", ReadArtifact, self._read_artifact),
        ]

    def is_own_file(self, ref: str) -> bool:
        with suppress(ToolError, OSError):
            return "files" not in self.run.digital_human.tools_off and self.run.files.stored(ref).is_file()
        return False

    async def output(self, author: Who, kind: Literal["finding", "result"], text: str, ref: str | None) -> Output:
        file = await self._copy(ref) if ref else None
        return Output(id=new_id("out"), at=self.context.clock.now(), author=author, kind=kind, text=text, file=file)

    async def _post_finding(self, call: Call, args: PostFinding) -> list[Event]:
        if not (args.content.strip() or args.ref):
            raise ToolError("Give 'content', or a 'ref'.")
        _, me = await self.caller()
        output = await self.output(who(me), "finding", args.content.strip(), args.ref)
        facts: JsonValue = {"id": output.id, "ref": output.file.path if output.file else None}
        return [*returned(call, facts), Published(output=output)]

    async def _read_artifact(self, call: Call, args: ReadArtifact) -> list[Event]:
        row = await self.read(self._find, args.ref.strip().replace("\\", "/").removeprefix("./"))
        try:
            text = (await file_of(self.context, row)).decode("utf-8-sig") if row.output.file else row.output.text
        except Conflict as absence:
            raise ToolError(str(absence)) from None
        except UnicodeDecodeError:
            raise ToolError(f"{args.ref} is not UTF-8 text. The owner can download it.") from None
        end = args.offset + CHARACTERS_A_READ
        more = f"\n[It has {len(text)} characters. For more, give offset: {end}.]" if end < len(text) else ""
        return [*returned(call, text[args.offset : end] + more), *self.having_read(row.through)]

    async def _copy(self, ref: str) -> PublishedFile:
        """Stored before its event is, under its hash, so a call that is made again stores nothing new."""
        files = self.run.files
        if "files" in self.run.digital_human.tools_off:
            raise ToolError("Refused: the owner has taken your files away.")
        data = await asyncio.to_thread(files.read, ref)
        # The reader's guard knows only the reader's secrets.
        text = await asyncio.to_thread(self.run.secrets.redactor.text, data.decode(errors="surrogateescape"))
        data = text.encode(errors="surrogateescape")
        if len(data) > MAX_FILE_BYTES:
            raise ToolError(f"A published file holds at most {MAX_FILE_BYTES >> 20} MB.")
        digest = await self.context.db.write(store_file, self.team_run_id, data)
        return PublishedFile(path=files.name_of(files.locate(ref)), size=len(data), digest=digest)

    def _find(self, session: Session, ref: str) -> OutputRow:
        rows = outputs_of(session, self.team_run_id)
        latest = {row.output.author.id: row for row in rows if ref in (row.id, _path_of(row))}
        if not latest:
            # A path from another computer is its author's words, and an id is not.
            known = self.run.transcript.through
            refs = [_path_of(row) if known >= {*row.through} else row.id for row in rows if row.output.file]
            listing = ", ".join(list(dict.fromkeys(filter(None, refs)))[-40:]) or "none"
            raise ToolError(f"Nothing is published as '{ref[:200]}'. The files are: {listing}.")
        if len({row.output.file and row.output.file.digest for row in latest.values()}) > 1:
            which = ", ".join(f"{row.id} by {row.output.author.name}" for row in latest.values())
            raise ToolError(f"Several members have published '{ref}'. Give one of these ids: {which}.")
        return latest.popitem()[1]


def _path_of(row: OutputRow) -> str | None:
    return row.output.file.path if row.output.file else None
