"""A package's instructions, read and changed with no YAML in sight."""

import asyncio

from deskhand_console.language import _
from deskhand_console.visit import Visit, as_saved
from deskhand_dhp.editing import with_instructions
from deskhand_dhp.files import read_zip, text_of, write_zip
from deskhand_dhp.findings import Finding
from deskhand_dhp.package import Package, read_package
from deskhand_dhp.yaml12 import parsable
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict, Invalid

UNSAID = "Handle the items that wait, as the owner has shown. If nothing was shown, say so, and do nothing else."
"""What a Digital Human has until its owner says what to do."""


def with_the_address(instructions: str, url: str | None) -> str:
    where = _("The system to work in is at {url}", url=url)
    return f"{instructions}\n\n{where}" if url and url not in instructions else instructions


async def instructions_of(visit: Visit, id: str) -> str:
    return (await _package(visit, id)).spec.system_prompt.strip()


async def save_instructions(visit: Visit, id: str, instructions: str) -> dict[str, str]:
    """It gives what the form must send next time, to show that it overwrites nothing newer."""
    if not instructions.strip():
        raise Invalid(errors=[Finding(field="instructions", message=Say.EMPTY())])
    package = await _package(visit, id)
    if visit.changed("instructions", package.spec.system_prompt.strip()):
        raise Conflict(_("It was changed elsewhere since you opened it. Copy your text, and reload the page."))
    text = with_instructions(text_of(parsable(package.files[package.spec_file])), instructions)
    archive = await asyncio.to_thread(write_zip, package.files | {package.spec_file: text.encode()})
    # The owner has written these words, and so consents to whatever site they name.
    await visit.api.update_package(id, archive, (await visit.api.preview_package(id, archive)).digest, edit=True)
    return as_saved({"instructions": await instructions_of(visit, id)})


async def _package(visit: Visit, id: str) -> Package:
    archive = (await visit.api.package(id))[1]
    return await asyncio.to_thread(lambda: read_package(read_zip(archive)))
