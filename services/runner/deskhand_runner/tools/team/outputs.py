"""Publishing findings and files, and reading them. None can read another's workspace."""

import asyncio
import hashlib
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, Field
from sqlmodel import Session, col, select

from deskhand_contracts.boards import Output, PublishedFile, Who
from deskhand_contracts.events import Call, Event, Published
from deskhand_runner.rows import get
from deskhand_runner.tables import OutputRow, TeamFileRow, TeamRunRow
from deskhand_runner.teams.roster import who
from deskhand_runner.tools.interface import Tool, ToolError, returned
from deskhand_runner.tools.team.member import MemberTools
from deskhand_service.ids import new_id

MAX_FILE_BYTES = 10 << 20
MAX_BYTES_A_RUN = 200 << 20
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
            return "files" not in self.job.digital_human.tools_off and self.job.files.locate(ref).is_file()
        return False

    async def output(self, author: Who, kind: Literal["finding", "result"], text: str, ref: str | None) -> Output:
        file = await self._copy(ref) if ref else None
        return Output(id=new_id("out"), at=self.job.runner.clock.now(), author=author, kind=kind, text=text, file=file)

    async def _post_finding(self, call: Call, args: PostFinding) -> list[Event]:
        if not (args.content.strip() or args.ref):
            raise ToolError("Give 'content', or a 'ref'.")
        output = await self.output(who((await self.caller()).me), "finding", args.content.strip(), args.ref)
        return [
            *returned(call, {"id": output.id, "ref": output.file.path if output.file else None}),
            Published(output=output),
        ]

    async def _read_artifact(self, call: Call, args: ReadArtifact) -> list[Event]:
        output, data = await self.read(self._find, args.ref.strip().replace("\\", "/").removeprefix("./"))
        try:
            text = output.text if data is None else data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ToolError(f"{args.ref} is not UTF-8 text. The owner can download it.") from None
        end = args.offset + CHARACTERS_A_READ
        more = f"\n[It has {len(text)} characters. For more, give offset: {end}.]" if end < len(text) else ""
        return returned(call, text[args.offset : end] + more)

    async def _copy(self, ref: str) -> PublishedFile:
        """Stored before its event is, under its hash, so a call that is made again stores nothing new."""
        files = self.job.files
        if "files" in self.job.digital_human.tools_off:
            raise ToolError("Refused: the owner has taken your files away.")
        data = await asyncio.to_thread(files.read, ref)
        if len(data) > MAX_FILE_BYTES:
            raise ToolError(f"A published file holds at most {MAX_FILE_BYTES >> 20} MB.")
        # The reader's guard knows only the reader's secrets.
        text = await asyncio.to_thread(self.job.secrets.redactor.text, data.decode(errors="surrogateescape"))
        data = text.encode(errors="surrogateescape")
        row = TeamFileRow(run_id=self.run_id, digest=hashlib.sha256(data).hexdigest(), size=len(data), data=data)
        await self.job.runner.database.write(self._store, row)
        return PublishedFile(path=files.name_of(files.locate(ref)), size=row.size, digest=row.digest)

    def _store(self, session: Session, row: TeamFileRow) -> None:
        get(session, TeamRunRow, self.run_id, lock=True)
        sizes = select(TeamFileRow.digest, TeamFileRow.size).where(TeamFileRow.run_id == self.run_id)
        if row.digest not in (stored := dict(session.exec(sizes).all())):
            if sum(stored.values()) + row.size > MAX_BYTES_A_RUN:
                raise ToolError(f"A run's published files hold at most {MAX_BYTES_A_RUN >> 20} MB in all.")
            session.add(row)

    def _find(self, session: Session, ref: str) -> tuple[Output, bytes | None]:
        outputs = outputs_of(session, self.run_id)
        latest = {it.author.id: it for it in outputs if it.id == ref or (it.file and it.file.path == ref)}
        if not latest:
            paths = list(dict.fromkeys(it.file.path for it in outputs if it.file))[-40:]
            raise ToolError(f"Nothing is published as '{ref[:200]}'. The files are: {', '.join(paths) or 'none'}.")
        if len({it.file and it.file.digest for it in latest.values()}) > 1:
            which = ", ".join(f"{it.id} by {it.author.name}" for it in latest.values())
            raise ToolError(f"Several members have published '{ref}'. Give one of these ids: {which}.")
        output = latest.popitem()[1]
        return output, session.get_one(TeamFileRow, (self.run_id, output.file.digest)).data if output.file else None


def outputs_of(session: Session, team_run_id: str) -> list[Output]:
    """Those for teammates, the oldest first."""
    rows = select(col(OutputRow.output)).where(OutputRow.run_id == team_run_id).order_by(col(OutputRow.id))
    return [output for output in session.exec(rows) if output.kind != "report"]
