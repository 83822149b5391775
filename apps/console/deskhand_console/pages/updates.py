"""Server-sent events that tell an open page to bring itself up to date."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from sse_starlette import EventSourceResponse
from starlette.responses import Response

from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.client import ServiceError

# Each event makes the page load itself again.
PAUSE_SECONDS = 0.4

page = Pages()


@page("GET", "/updates")
async def updates(visit: Visit) -> Response:
    async def changes(seen: str | None) -> AsyncIterator[dict[str, str]]:
        with suppress(ServiceError):
            while True:
                if (revision := await visit.api.revision(seen, wait=20)) != seen:
                    yield {"data": (seen := revision), "id": revision}
                    await asyncio.sleep(PAUSE_SECONDS)
        yield {"data": "refused"}  # The page then finds out why: its session has ended, most likely.

    return EventSourceResponse(changes(visit.request.headers.get("Last-Event-ID") or visit.query("after")))
