"""Watches a folder, and makes one delivery of each file that has changed and come to rest."""

import asyncio
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import watchfiles
from sqlmodel import Session
from watchfiles import Change

from deskhand_contracts.common import well_formed
from deskhand_contracts.scheduler import Source
from deskhand_dhp.patterns import compiled_glob
from deskhand_scheduler.events import queue, sources
from deskhand_scheduler.events.queue import Arrival
from deskhand_scheduler.scheduler import Scheduler
from deskhand_scheduler.tables import SourceRow

QUIET_MILLISECONDS = 500
LONGEST_WAIT_MILLISECONDS = 30_000
MAX_CHANGES_KEPT = 100

_TOOLS_FOLDERS = {*watchfiles.DefaultFilter.ignore_dirs, ".claude"}


async def watch(scheduler: Scheduler, row: SourceRow) -> None:
    """Until it is cancelled, or the folder is gone."""
    stop, loop = threading.Event(), asyncio.get_running_loop()
    batches, thread, has_begun = _batches(row.source, stop), ThreadPoolExecutor(1, "watcher"), False
    try:
        while (arrivals := await loop.run_in_executor(thread, next, batches, None)) is not None:
            if arrivals or not has_begun:
                await scheduler.database.write(_take_in, row, arrivals, scheduler.clock.now())
                scheduler.courier.wake()
            has_begun = True
    except OSError as error:
        problem = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be watched: {error}"
        await scheduler.database.write(sources.note_failure_of, row, f"The folder {row.source.path} {problem}.")
        scheduler.courier.wake()
    finally:
        stop.set()
        thread.submit(batches.close)
        thread.shutdown(wait=False)


def _batches(source: Source, stop: threading.Event) -> Generator[list[Arrival], None, None]:
    folder = Path(source.path or "")
    first = folder.stat().st_ino
    for changes in watchfiles.watch(
        folder,
        watch_filter=None,
        step=QUIET_MILLISECONDS,
        debounce=LONGEST_WAIT_MILLISECONDS,
        stop_event=stop,
        rust_timeout=QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        yield [arrival.filtered_by(source) for arrival in _arrivals(source, folder, changes)]
        if folder.stat().st_ino != first:
            return


def _arrivals(source: Source, folder: Path, changes: set[tuple[Change, str]]) -> Iterator[Arrival]:
    """An editor's save may be a delete, an add and a change, so what counts is whether the file is there now."""
    kinds: dict[Path, set[Change]] = {}
    for kind, name in changes:
        kinds.setdefault(path := Path(name), set()).add(kind)
        if kind == Change.added and path.is_dir() and _is_wanted("**", folder, path):
            for inner in islice(path.rglob("*"), queue.MAX_WAITING):
                kinds.setdefault(inner, set()).add(kind)
    for path, seen in sorted(kinds.items()):
        is_there, is_new = path.is_file(), Change.added in seen
        if _is_wanted(source.pattern or "**", folder, path) and (is_there or not (is_new or path.exists())):
            action = "deleted" if not is_there else "created" if is_new and Change.deleted not in seen else "modified"
            about = {
                "filePath": str(path),
                "relativePath": path.relative_to(folder).as_posix(),
                "extension": path.suffix,
            }
            yield Arrival(well_formed({"action": action, **about}), action, changed_at_ns=_changed_at(path))


def _is_wanted(pattern: str, folder: Path, path: Path) -> bool:
    if path == folder or not path.resolve().is_relative_to(folder):
        return False
    inner = path.relative_to(folder)
    is_litter = path.name.startswith((".#", "~$", ".~", ".DS_Store")) or path.name.endswith(
        ("~", ".swp", ".swx", ".pyc")
    )
    if is_litter or any(part in _TOOLS_FOLDERS or part.startswith(".import-") for part in inner.parts):
        return False
    with suppress(TimeoutError):
        return bool(
            compiled_glob(pattern if "/" in pattern else f"**/{pattern}").fullmatch(inner.as_posix(), timeout=0.2)
        )
    return False


def _changed_at(path: Path) -> int:
    """For a file that is gone, when its folder last changed."""
    for place in (path, *path.parents):
        with suppress(OSError):
            return place.stat().st_ctime_ns
    return time.time_ns()


def _take_in(session: Session, watched: SourceRow, arrivals: list[Arrival], now: datetime) -> None:
    """Changes to a file whose delivery still waits join that delivery."""
    if (row := sources.locked(session, watched)) is None:
        return
    for arrival in arrivals:
        file = arrival.payload["filePath"] if isinstance(arrival.payload, dict) else ""
        of_the_file = {f"file {file}": queue.KEPT_FOR}
        # Another scheduler may watch the same folder, and see the same change.
        arrival.marks = {f"change {file} {arrival.event} {arrival.changed_at_ns}": timedelta(minutes=1)}
        last = queue.earlier(session, row.id, of_the_file, now)
        if last and last.state == arrival.state == "waiting":
            last.payload, last.event, last.repeats = arrival.payload, arrival.event, last.repeats + 1
            last.changed_at_ns = [*last.changed_at_ns, arrival.changed_at_ns or 0][:MAX_CHANGES_KEPT]
        elif queue.has_room(session, row, [arrival], now):
            delivery = queue.take_in(session, row, arrival, now)
            queue.mark(session, delivery, of_the_file if delivery.state == "waiting" else {}, now)
        else:
            return
    sources.note_success(row, now)
