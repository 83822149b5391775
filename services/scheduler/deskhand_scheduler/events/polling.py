"""Reads a feed or a page once. The first reading only notes what is there."""

import asyncio
import hashlib
import io
from datetime import datetime
from typing import Any

from sqlmodel import Session

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.common import well_formed
from deskhand_contracts.scheduler import Source
from deskhand_scheduler.context import Scheduler
from deskhand_scheduler.events import queue, sources
from deskhand_scheduler.events.queue import Arrival
from deskhand_scheduler.tables import Seen, SourceRow
from deskhand_sentences.catalogue import Say
from deskhand_service.web import FetchFailed, fetch

MAX_ENTRIES = 1_000
# Entries that have left a feed are remembered too, since some feeds bring them back.
REMEMBERED_ENTRIES = 5_000
MAX_TEXT_CHARACTERS = 20_000

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


async def read(scheduler: Scheduler, row: SourceRow) -> None:
    try:
        seen, news = await (_feed if row.type == "rss" else _page)(scheduler, row.source, row.seen or Seen())
    except (FetchFailed, Unreachable, ServiceError) as error:
        await scheduler.database.write(sources.note_failure_of, row, str(error))
    else:
        arrivals = await asyncio.to_thread(lambda: [it.filtered_by(row.source) for it in news if row.seen])
        await scheduler.database.write(_take_in, row, seen, arrivals, scheduler.clock.now())
    scheduler.dispatcher.wake()


async def _feed(scheduler: Scheduler, source: Source, before: Seen) -> tuple[Seen, list[Arrival]]:
    url, response, data = await fetch(scheduler.settings, source.url or "", source.destinations, before.validators)
    if response.status_code == 304:
        return before, []
    if not response.is_success:
        raise FetchFailed(Say.FEED_ANSWERED(status=response.status_code))
    entries = await asyncio.to_thread(_entries, data, response.headers.get("Content-Type", ""), url)
    known = set(before.entries)
    validators = {ask: response.headers[told] for told, ask in _VALIDATORS.items() if told in response.headers}
    seen = Seen(
        entries=list(dict.fromkeys([*entries, *before.entries]))[:REMEMBERED_ENTRIES],
        validators={name: value for name, value in validators.items() if value.isascii()},
    )
    return seen, [Arrival(well_formed(entry), "entry") for key, entry in reversed(entries.items()) if key not in known]


def _entries(data: bytes, content_type: str, url: str) -> dict[str, dict[str, Any]]:
    """Newest first, by what tells each from the others."""
    import feedparser  # Few installations need it.

    # Given bytes, feedparser would first try them as a file name.
    feed = feedparser.parse(io.BytesIO(data), response_headers={"content-type": content_type, "content-location": url})
    if not feed.get("version"):
        raise FetchFailed("What the address gives is not an RSS or Atom feed.")
    found = {}
    for entry in sorted(feed.entries, key=lambda it: it.get("published_parsed") or (), reverse=True)[:MAX_ENTRIES]:
        told = {name: str(entry.get(name, ""))[:2000] for name in ("id", "title", "link", "author")}
        told["published"] = str(entry.get("published") or dict(entry).get("updated", ""))[:100]
        told["summary"] = entry.get("summary", "")[:MAX_TEXT_CHARACTERS]
        identity = told["id"] or f"{told['link']} {told['title']}".strip() or told["summary"]
        tags = [str(tag.get("term"))[:200] for tag in entry.get("tags", [])[:50]]
        key = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:24]
        found[key] = told | {"categories": tags, "feed": feed.feed.get("title", "")[:200]}
    return found


async def _page(scheduler: Scheduler, source: Source, before: Seen) -> tuple[Seen, list[Arrival]]:
    reading = await scheduler.runner.read_page(source.id)
    if reading.problem:
        raise FetchFailed(reading.problem)
    if reading.text == before.text:
        return before, []
    texts = {"text": reading.text[:MAX_TEXT_CHARACTERS], "previous": before.text[:MAX_TEXT_CHARACTERS]}
    payload = source.model_dump(include={"url", "selector", "watch"}, exclude_none=True) | texts
    return Seen(text=reading.text), [Arrival(payload, "changed")]


def _take_in(session: Session, read: SourceRow, seen: Seen, arrivals: list[Arrival], now: datetime) -> None:
    """With no room, what was seen is not noted either, so that the next reading finds it again."""
    row = sources.locked(session, read)
    if row and row.seen == read.seen and queue.has_room(session, row, arrivals, now):
        for arrival in arrivals:
            queue.take_in(session, row, arrival, now)
        row.seen = seen
        sources.note_success(row, now)
