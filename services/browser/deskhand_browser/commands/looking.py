"""Commands that read the page, or what it loaded."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error, Page, Request
from pydantic import JsonValue

from deskhand_browser.commands.scene import CommandFailed, Scene
from deskhand_browser.outline import has_typed_text, outline, paged
from deskhand_contracts.commands import File, Inspect, Screenshot, Snapshot
from deskhand_contracts.redaction import HIDDEN
from deskhand_contracts.requests import WebRequest

_SHOWN_BODY_CHARACTERS = 10_000
_SECRET_HEADER_WORDS = ("auth", "cookie", "token", "key", "secret", "session", "csrf", "xsrf")


async def snapshot(scene: Scene, command: Snapshot) -> JsonValue:
    tab = await scene.tab()
    # Later pages come from the same snapshot, so no row is missed or shown twice.
    if command.page == 1 or not tab.outline:
        with suppress(Error):
            await tab.page.wait_for_load_state("domcontentloaded", timeout=5_000)
        tree, title = await asyncio.gather(tab.page.aria_snapshot_json(mode="ai", timeout=30_000), tab.page.title())
        if has_typed_text(tree):
            scene.tabs.passwords |= await _typed_passwords(tab.page)
        passwords = sorted(filter(None, scene.tabs.passwords), key=len, reverse=True)
        lines = outline(tree, passwords, verbose=command.verbose)
        tab.outline = paged([f"{title[:200]} <{tab.page.url[:500]}>", *lines])
    count = len(tab.outline)
    if command.whole or count == command.page == 1:
        return "\n".join(tab.outline)
    if command.page > count:
        raise CommandFailed(f"The snapshot has {count} page(s).")
    more = f" Call browser_snapshot with page: {command.page + 1} for more." if command.page < count else ""
    return f"{tab.outline[command.page - 1]}\n[Page {command.page} of {count}.{more}]"


async def screenshot(scene: Scene, command: Screenshot) -> File:
    if command.uid:
        picture = await (await scene.element(command.uid)).screenshot(type=command.format)
    else:
        picture = await (await scene.tab()).page.screenshot(type=command.format, full_page=command.full_page)
    return File(name=f"screenshot.{command.format}", data=picture)


async def inspect(scene: Scene, command: Inspect) -> JsonValue:
    page = (await scene.tab()).page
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


async def _typed_passwords(page: Page) -> set[str]:
    values: set[str] = set()
    for frame in page.frames:
        if not frame.is_detached():
            values.update(await frame.locator("input[type=password i]").evaluate_all("es => es.map(e => e.value)"))
    # The accessibility tree collapses white space.
    return values | {" ".join(value.split()) for value in values}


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
