"""Commands that picture the page, or list what it loaded."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error, Request
from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext, CommandFailed
from deskhand_contracts.commands import File, Inspect, Picture, Screenshot
from deskhand_contracts.redaction import HIDDEN
from deskhand_contracts.requests import WebRequest

_SHOWN_BODY_CHARACTERS = 10_000
_SECRET_HEADER_WORDS = ("auth", "cookie", "token", "key", "secret", "session", "csrf", "xsrf")


async def screenshot(context: CommandContext, command: Screenshot) -> File:
    if command.uid:
        picture = await (await context.element(command.uid)).element.screenshot(type=command.format)
    else:
        picture = await (await context.tab()).page.screenshot(type=command.format, full_page=command.full_page)
    return File(name=f"screenshot.{command.format}", data=picture)


async def picture(context: CommandContext, command: Picture) -> JsonValue:
    await context.tab()
    return None


async def inspect(context: CommandContext, command: Inspect) -> JsonValue:
    page = (await context.tab()).page
    rows: list[dict[str, JsonValue]]
    requests = await page.requests() if command.target == "network" else []
    if command.target == "network":
        rows = [_summary(request) for request in requests]
    else:
        rows = [{"type": message.type, "text": message.text} for message in await page.console_messages()]
        rows += [{"type": "error", "text": error.message} for error in await page.page_errors()]
    if command.id is None:
        wanted = [kind.lower() for kind in command.resource_types]
        listed = [{"id": i, **row} for i, row in enumerate(rows) if not wanted or row["type"] in wanted]
        return {"total": len(listed), "items": [*listed[command.offset : command.offset + command.limit]]}
    if not 0 <= command.id < len(rows):
        raise CommandFailed(f"There is no entry {command.id}. Call browser_inspect without id for the list.")
    return rows[command.id] | (await _details(requests[command.id]) if requests else {})


def _summary(request: Request) -> dict[str, JsonValue]:
    response = request.existing_response
    status = response.status if response else request.failure
    return {
        "type": request.resource_type,
        "method": request.method,
        "url": request.url[:1000],
        "status": status,
    }


async def _details(request: Request) -> dict[str, JsonValue]:
    sent = WebRequest(
        request.method, request.url, request.post_data_buffer or b"", request.headers.get("content-type", "")
    )
    details: dict[str, JsonValue] = {
        "request_headers": {
            name: HIDDEN if any(word in name for word in _SECRET_HEADER_WORDS) else value
            for name, value in request.headers.items()
        },
        "request_body": sent.shown_body[:_SHOWN_BODY_CHARACTERS],
    }
    with suppress(Error, TimeoutError):  # The body may be gone, or never end.
        if response := request.existing_response:
            body = await asyncio.wait_for(response.body(), 5)
            details["response_body"] = body.decode(errors="replace")[:_SHOWN_BODY_CHARACTERS]
    return details
