"""Keeps the files that a report or a message carries, since the workspace's copy may change."""

import asyncio

from sqlmodel import Session

from deskhand_contracts.events import Event
from deskhand_contracts.runs import ReportFile
from deskhand_runner.db.queries import report_files
from deskhand_runner.db.tables import ReportFileRow
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.runs.context import RunContext

# In Base64 that is 20 MB, which most mail servers take.
MAX_ATTACHED_BYTES = 15 * 1024 * 1024
MAX_ATTACHED_FILES = 20


async def attach(run: RunContext, paths: list[str]) -> list[ReportFile]:
    """A later file takes the place of one with the same name."""
    if not paths:
        return []
    by_name = {run.files.locate(path).name: path for path in paths}
    if len(by_name) < len({*paths}):
        raise ToolError("Two of the files have the same name.")
    _check([0] * len(by_name))
    rows = []
    for name, path in by_name.items():
        data = await asyncio.to_thread(run.files.read, path)
        rows.append(ReportFileRow(run_id=run.id, name=name, size=len(data), data=data))
        _check([row.size for row in rows])

    def keep(session: Session) -> list[Event]:
        _check([it.size for it in report_files(session, [run.id]) if it.name not in by_name] + [it.size for it in rows])
        for row in rows:
            session.merge(row)
        return []

    await run.record_from(keep)
    return [ReportFile(run_id=run.id, name=row.name, size=row.size) for row in rows]


def _check(sizes: list[int]) -> None:
    if len(sizes) > MAX_ATTACHED_FILES or sum(sizes) > MAX_ATTACHED_BYTES:
        raise ToolError(
            f"A run's reports carry at most {MAX_ATTACHED_FILES} files, of {MAX_ATTACHED_BYTES >> 20} MB in all."
        )
