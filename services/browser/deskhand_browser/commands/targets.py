"""Finds the control that a `target` means. It never settles for one that is only like it."""

import asyncio
import time
from contextlib import suppress

from playwright.async_api import Error

from deskhand_browser.commands import snapshots
from deskhand_browser.commands.context import CommandContext, CommandFailed
from deskhand_browser.commands.page_faults import fail_if_signed_out
from deskhand_browser.page.helpers import ask
from deskhand_contracts.commands import elements_in
from deskhand_contracts.targets import Target
from deskhand_sentences.catalogue import Say

# A page may draw a control a while after it has loaded.
APPEAR_SECONDS = 3


async def find_targets(context: CommandContext) -> None:
    for target in elements_in(context.call.command):
        if isinstance(target, Target):
            context.uids[target] = await _uid_of(context, target)


async def _uid_of(context: CommandContext, target: Target) -> str:
    if not (target.role or target.name or target.near):
        raise CommandFailed("A target needs a role, a name or near.")
    tab, deadline = await context.tab(), time.monotonic() + APPEAR_SECONDS
    while True:
        found = []
        with suppress(Error):  # The page may be on its way elsewhere.
            await snapshots.read(context, tab, verbose=False)
            found = [uid for frame in tab.frames for uid in await ask(frame, "uidsFitting", target.model_dump())]
        if len(found) == 1:
            return f"e{found[0]}"
        if found:
            raise CommandFailed(Say.SEVERAL_CONTROLS(count=len(found), name=target.name or target.role or target))
        if time.monotonic() > deadline:
            await fail_if_signed_out(context, tab.page)
            raise CommandFailed(Say.NO_SUCH_CONTROL(name=target.name or target.role or target))
        await asyncio.sleep(0.2)
