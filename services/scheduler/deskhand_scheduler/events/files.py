"""Watches a folder, and makes one delivery of each file that has changed and come to rest."""

import asyncio
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import watchfiles
from sqlmodel import Session

from deskhand_contracts.common import well_formed
from deskhand_contracts.scheduler import Source
from deskhand_scheduler.context import Scheduler
from deskhand_scheduler.events import queue, sources
from deskhand_scheduler.events.folders import BEFORE_ANY_FILE, Change, Listing
from deskhand_scheduler.events.queue import Arrival
from deskhand_scheduler.tables import Seen, SourceRow

QUIET_MILLISECONDS = 500
LONGEST_WAIT_MILLISECONDS = 30_000
MAX_CHANGES_KEPT = 100


async def watch(scheduler: Scheduler, row: SourceRow) -> None:
    """Until it is cancelled, the folder is gone or the queue is full. The next watcher goes on from what was seen."""
    stop, loop, database = threading.Event(), asyncio.get_running_loop(), scheduler.database
    batches, thread = _batches(row.source, (row.seen or Seen()).at_ns, stop), ThreadPoolExecutor(1, "watcher")
    began_at_ns = time.time_ns()
    try:
        while batch := await loop.run_in_executor(thread, next, batches, None):
            has_room = await database.write(_take_in, row, *batch, scheduler.clock.now())
            scheduler.dispatcher.wake()
            if not has_room:
                return
    except OSError as error:
        await database.write(_note_failure, row, error, began_at_ns)
        scheduler.dispatcher.wake()
    finally:
        stop.set()
        thread.submit(batches.close)
        thread.shutdown(wait=False)


def _note_failure(session: Session, watched: SourceRow, error: OSError, began_at_ns: int) -> None:
    if (row := sources.locked(session, watched)) is None:
        return
    is_missing = isinstance(error, FileNotFoundError)
    if row.seen is None:
        # All that a new folder holds is new, even if it is moved into place with files that are older.
        is_yet_to_be_made = is_missing and row.checked_at is None
        row.seen = Seen(at_ns=BEFORE_ANY_FILE if is_yet_to_be_made else began_at_ns)
    problem = "does not exist" if is_missing else f"cannot be watched: {error}"
    sources.note_failure(row, f"The folder {row.source.path} {problem}.")


def _batches(
    source: Source, seen_at_ns: int | None, stop: threading.Event
) -> Generator[tuple[list[Arrival], int], None, None]:
    """The watcher only says when to look. What has changed is told by comparing listings, so no event can be missed."""
    root, pattern = source.path or "", source.pattern or "**"
    known = Listing.of(root, pattern)
    yield _arrivals(source, [] if seen_at_ns is None else known.changes_after(seen_at_ns)), known.at_ns
    while not stop.is_set():
        watched = known.folders.keys()
        for _ in _stirrings(watched, stop):
            before, known = known, Listing.of(root, pattern)
            if arrivals := _arrivals(source, known.changes_since(before)):
                yield arrivals, known.at_ns
            if known.folders.keys() != watched:
                break


def _stirrings(folders: Iterable[str], stop: threading.Event) -> Iterator[None]:
    """Once the folders are watched, and then whenever they have changed and come to rest."""
    # Not recursive, since watchfiles would follow links, with Python's lock held. It takes only names in UTF-8.
    events = watchfiles.watch(
        *(folder for folder in folders if folder == well_formed(folder)),
        recursive=False,
        watch_filter=None,
        step=QUIET_MILLISECONDS,
        debounce=LONGEST_WAIT_MILLISECONDS,
        stop_event=stop,
        rust_timeout=QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with suppress(FileNotFoundError, RuntimeError):  # A folder has just gone, or a name is not UTF-8.
        yield from (None for number, changes in enumerate(events) if changes or not number)
    if not stop.wait(QUIET_MILLISECONDS / 1000):
        yield


def _arrivals(source: Source, changes: Iterable[Change]) -> list[Arrival]:
    def payload(path: Path, action: str) -> dict[str, str]:
        inner = path.relative_to(source.path or "").as_posix()
        return {"action": action, "filePath": str(path), "relativePath": inner, "extension": path.suffix}

    return [
        Arrival(well_formed(payload(Path(path), action)), action, changed_at_ns=at_ns).filtered_by(source)
        for path, action, at_ns in sorted(changes, key=lambda change: change.at_ns)
    ]


def _take_in(session: Session, watched: SourceRow, arrivals: list[Arrival], seen_at_ns: int, now: datetime) -> bool:
    """Changes to a file whose delivery still waits join that delivery. False if the queue is full."""
    if (row := sources.locked(session, watched)) is None:
        return True
    for arrival in arrivals:
        file = arrival.payload["filePath"] if isinstance(arrival.payload, dict) else ""
        of_the_file = {f"file {file}": queue.KEPT_FOR}
        # Another scheduler may watch the same folder, and see the same change.
        arrival.marks = {f"change {file} {arrival.changed_at_ns}": timedelta(minutes=1)}
        last = queue.earlier(session, row.id, of_the_file, now)
        if last and last.state == arrival.state == "waiting" and not last.is_offered:
            last.payload, last.event, last.repeats = arrival.payload, arrival.event, last.repeats + 1
            last.changed_at_ns = [*last.changed_at_ns, arrival.changed_at_ns or 0][:MAX_CHANGES_KEPT]
        elif queue.has_room(session, row, [arrival], now):
            delivery = queue.take_in(session, row, arrival, now)
            queue.mark(session, delivery, of_the_file if delivery.state == "waiting" else {}, now)
        else:
            row.seen = Seen(at_ns=(arrival.changed_at_ns or 0) - 1)
            return False
    row.seen = Seen(at_ns=seen_at_ns)
    sources.note_success(row, now)
    return True
