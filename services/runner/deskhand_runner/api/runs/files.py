"""The API for the files that a rehearsal has staged."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from sqlmodel import Session

from deskhand_contracts.common import Page
from deskhand_contracts.files import FileEntry, FilePath
from deskhand_contracts.runs import is_team, is_team_run
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import RunRow, TeamRunRow
from deskhand_runner.digital_humans.staged_files import StagedFile, staged_by
from deskhand_runner.platform.context import Context
from deskhand_runner.teams.queries import parts_of
from deskhand_service.app import API
from deskhand_service.errors import Forbidden, NotFound
from deskhand_service.routes import Attachment, Routes

route = Routes(f"{API}/runs", "Runs")


@route("GET", "/{run_id}/files")
async def list_staged_files(context: Context, run_id: str, tied_to: str | None) -> Page[FileEntry]:
    """What a rehearsal wrote, and no run that acts will see. For a team's run, that of all members."""
    items = []
    for name, file in sorted((await _staged(context, run_id, tied_to)).items()):
        with suppress(FileNotFoundError):  # It has just been applied.
            facts = file.copy.stat()
            changed_at = datetime.fromtimestamp(facts.st_mtime, UTC)
            items.append(FileEntry(path=name, is_folder=False, size=facts.st_size, changed_at=changed_at))
    return Page(items=items, next=None)


@route("GET", "/{run_id}/file")
async def get_staged_file(context: Context, run_id: str, query: FilePath, tied_to: str | None) -> Attachment:
    """A staged file's bytes."""
    if file := (await _staged(context, run_id, tied_to)).get(query.path):
        with suppress(FileNotFoundError):
            return Attachment(file.copy.name, await asyncio.to_thread(file.copy.read_bytes), "application/octet-stream")
    raise NotFound(f"This run has no staged file '{query.path}'.")


async def _staged(context: Context, run_id: str, tied_to: str | None) -> dict[str, StagedFile]:
    """Of the files that several members wrote under one name, the latest."""
    if is_team(tied_to):
        raise Forbidden("A team's token can read only the files that members have published.")

    def run_ids(session: Session) -> list[str]:
        if is_team_run(run_id):
            return [part.id for part in parts_of(session, get(session, TeamRunRow, run_id).id)]
        return [get(session, RunRow, run_id).id]

    found = await asyncio.to_thread(staged_by, context.settings, await context.db.read(run_ids))
    return {file.name: file for file in found}
