"""The command that gives files to a page, in whichever way it takes them."""

import asyncio
import base64
import mimetypes
import time

from playwright.async_api import FileChooser, FilePayload
from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext, CommandFailed, Found
from deskhand_browser.commands.interact import aim_at
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.commands import File, Upload

CHOOSER_SECONDS = 2


async def upload(context: CommandContext, command: Upload) -> JsonValue:
    found, files = await context.element(command.uid), command.files
    context.check_for_input(found.frame)
    done = f"Chose {', '.join(file.name for file in files)}."
    if field := await ask_for_element(found.frame, "fileInputOf", found.element):
        await field.set_input_files(_from_memory(files))
        return done
    ways = await ask(found.frame, "waysToTakeFiles", found.element)
    for way in ways:
        if await (
            _choose_after_a_click(context, command, found)
            if way == "click"
            else ask(found.frame, f"{way}Files", found.element, _for_the_page(files))
        ):
            return done
    clicked = "It was clicked, and asked for none. " if "click" in ways else ""
    raise CommandFailed(f"{command.uid} takes no files. {clicked}Use the button or the area that is meant for them.")


async def _choose_after_a_click(context: CommandContext, command: Upload, found: Found) -> bool:
    target, position, force = await aim_at(context, command.uid)
    chooser: asyncio.Future[FileChooser] = asyncio.Future()
    context.tabs.wanted_chooser = chooser
    await ask(found.frame, "offerFiles", _for_the_page(command.files))
    try:
        await target.element.click(position=position, force=force, no_wait_after=True)
        deadline = time.monotonic() + CHOOSER_SECONDS
        while not (await asyncio.wait([chooser], timeout=0.05))[0]:
            if await ask(found.frame, "isOfferTaken"):
                return True
            if time.monotonic() > deadline:
                return False
    finally:
        context.tabs.wanted_chooser = None
        await context.ask_unless_gone(found, "endOffer")
    await chooser.result().set_files(_from_memory(command.files))
    return True


def _from_memory(files: list[File]) -> list[FilePayload]:
    """DevTools does not show the bytes of a file that was chosen from disk, so its write could not be recorded."""
    return [FilePayload(name=file.name, mimeType=_type_of(file), buffer=file.data) for file in files]


def _for_the_page(files: list[File]) -> list[dict[str, str]]:
    return [{"name": it.name, "type": _type_of(it), "base64": base64.b64encode(it.data).decode()} for it in files]


def _type_of(file: File) -> str:
    return mimetypes.guess_type(file.name)[0] or ""
