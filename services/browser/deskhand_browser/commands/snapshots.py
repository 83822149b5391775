"""Reads the page as an outline: on request, and after each of a model's steps."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Frame
from pydantic import JsonValue

from deskhand_browser.chromium.tabs import Tab
from deskhand_browser.commands.context import CommandContext, CommandFailed
from deskhand_browser.commands.outline import PAGE_CHARACTERS, Node, changes, outline, paged
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.commands import PageView, Scroll, Snapshot
from deskhand_contracts.redaction import HIDDEN

FRAME_SECONDS = 3
READ_SECONDS = 10
LINKS_A_FRAME = 2_000

_TRIES = 3
# A link in an editor may be of the model's typing.
_LINKS = "() => [...document.links].filter((link) => !link.isContentEditable).map((link) => link.href).join(' ')"


async def snapshot(context: CommandContext, command: Snapshot) -> JsonValue:
    tab = await context.tab()
    # Later pages come from the same snapshot, so no row is missed or shown twice.
    is_new = command.page == 1 or not tab.outline
    if is_new:
        await read(context, tab, verbose=command.verbose)
    if command.whole:
        return "\n".join(tab.outline)
    if context.call.by_model:
        tab.shown = tab.outline if is_new else tab.shown
        context.view = PageView(tab=tab.id, heading=tab.outline[0], is_whole=is_new)
    return _page_of(tab, command.page)


async def view_after_step(context: CommandContext) -> PageView | None:
    """The whole page if it is mostly new to the model, and else what has changed in it."""
    tab = context.tabs.current
    if tab is None or tab.page.url == "about:blank":
        return None
    try:
        await asyncio.wait_for(read(context, tab, verbose=False), READ_SECONDS)
    except (Error, TimeoutError):
        context.tabs.note("The page could not be read yet. Call browser_snapshot.")
        return None
    before, tab.shown = tab.shown, tab.outline
    view = PageView(tab=tab.id, heading=tab.outline[0], is_whole=False)
    changed = "\n".join(changes(before, tab.outline))
    if len(changed) <= min(sum(map(len, tab.outline)) // 2, PAGE_CHARACTERS // 2):
        view.text = f"Changed on the page:\n{changed}" if changed else "Nothing has changed on the page."
    else:
        # The rows that have scrolled out of view are still true.
        view.text, view.is_whole = _page_of(tab, 1), not isinstance(context.call.command, Scroll)
    return view


def _page_of(tab: Tab, number: int) -> str:
    pages = paged(tab.outline)
    if len(pages) == number == 1:
        return pages[0]
    if number > len(pages):
        raise CommandFailed(f"The snapshot has {len(pages)} page(s).")
    more = f" Call browser_snapshot with page: {number + 1} for more." if number < len(pages) else ""
    return f"{pages[number - 1]}\n[Page {number} of {len(pages)}.{more}]"


async def read(context: CommandContext, tab: Tab, *, verbose: bool) -> None:
    for tries_left in reversed(range(_TRIES)):
        with suppress(Error):
            await tab.page.wait_for_load_state("domcontentloaded", timeout=5_000)
        tab.frames_by_uid = {}
        try:
            tree = await _tree_of(context, tab, tab.page.main_frame, verbose)
            break
        except Error as error:
            if not tries_left or "Execution context was destroyed" not in error.message:
                raise
    redact = context.hider()

    def hide(text: str) -> str:
        # A short password is hidden only where it stands alone, as in a field that now shows it.
        return HIDDEN if text in context.tabs.passwords else redact(text)

    [title] = outline([" ".join(tree["title"].split())], hide) or [""]
    tab.outline = [f"{title[:200]} <{hide(tab.page.url)[:500]}>", *outline(tree["nodes"], hide)]


async def _tree_of(context: CommandContext, tab: Tab, frame: Frame, verbose: bool) -> dict[str, Any]:
    tabs = context.tabs
    tree: dict[str, Any] = await ask(frame, "snapshot", {"firstUid": tabs.next_uid, "verbose": verbose})
    tabs.next_uid = max(tabs.next_uid, int(tree["nextUid"]))
    tabs.note_passwords(tree["passwords"])
    if context.proxy.sites.is_on and not await context.proxy.sites.model_code.may_have_changed(tab):
        context.proxy.sites.note_links(str(await frame.evaluate(_LINKS)).split()[:LINKS_A_FRAME])
    if frame.parent_frame:
        tab.frames_by_uid |= dict.fromkeys(tree["uids"], frame)
    for node in _frames_in(tree["nodes"]) if frame.child_frames else []:
        node["states"] = ["not loaded"]
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(FRAME_SECONDS):
                element = await ask_for_element(frame, "elementOf", node["uid"])
                # One that loads lazily has no address yet, and would not answer.
                if element and (inner := await element.content_frame()) and inner.url:
                    node |= {"children": (await _tree_of(context, tab, inner, verbose))["nodes"], "states": []}
                    node["uid"] = node["uid"] if verbose else None
    return tree


def _frames_in(nodes: list[Node]) -> list[dict[str, Any]]:
    return [
        frame
        for node in nodes
        if isinstance(node, dict)
        for frame in ([node] if node["role"] == "iframe" and "uid" in node else _frames_in(node.get("children", [])))
    ]
