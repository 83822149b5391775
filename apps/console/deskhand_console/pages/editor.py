"""The editor for a package's spec and scripts. A change installs a new version, which is checked like any import."""

import asyncio
import json
from codecs import BOM_UTF8
from urllib.parse import urlencode

from starlette.responses import Response

from deskhand_console.downloads import as_text
from deskhand_console.formats import fingerprint
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.uploads import point_at_lines, update_or_ask
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import Trial
from deskhand_dhp.fields import inner_path
from deskhand_dhp.files import SPEC_NAMES, Files, read_zip
from deskhand_dhp.findings import Finding, PackageError
from deskhand_dhp.package import read_package
from deskhand_service.errors import Conflict, Invalid, NotFound

MAX_EDITED_BYTES = 500_000
NEW_SCRIPT = b"async (params) => {\n  return { success: true, title: document.title }\n}\n"

page = Pages("/digital-humans/{id}/editor")


@page("GET")
async def editor(visit: Visit, id: str) -> Response:
    it, files = await visit.digital_human(id), await _files(visit, id)
    names = sorted(files, key=lambda name: (name not in SPEC_NAMES, "/" in name, name))
    name = visit.query("file") or names[0]
    unread = await _unread_instructions(visit, id) if name in SPEC_NAMES else None
    return await visit.show(
        "digital_human/editor.html", it=it, names=names, name=name, text=_text(files, name), unread=unread
    )


@page("POST", "/save")
async def save(visit: Visit, id: str) -> Response:
    files, name = await _files(visit, id), visit.text("file")
    if fingerprint(_text(files, name)) != visit.text("seen"):
        raise Conflict(_("It was changed elsewhere since you opened it. Copy your text, and reload the page."))
    # A browser hands over neither the line ends nor the mark that the file had.
    text = visit.text("source").replace("\n", "\r\n") if b"\r\n" in files[name] else visit.text("source")
    edited = files | {name: text.encode("utf-8-sig" if files[name].startswith(BOM_UTF8) else "utf-8")}
    if refusal := await _install(visit, id, edited):
        return refusal
    before, after = [(await asyncio.to_thread(read_package, it)).spec.system_prompt for it in (files, edited)]
    is_unread = before != after and await _unread_instructions(visit, id)
    said = _("Saved, but the new instructions do not change what its routine does.") if is_unread else _("Saved.")
    return visit.done(said, fields={"seen": fingerprint(text)})


@page("POST", "/add")
async def add(visit: Visit, id: str) -> Response:
    files = await _files(visit, id)
    try:
        name = inner_path(visit.text("file").strip())
    except ValueError as error:
        raise Invalid(errors=[Finding(field="file", message=str(error))]) from None
    files.setdefault(name, NEW_SCRIPT if name.endswith(".js") else b"")
    return await _install(visit, id, files) or visit.done(to=f"/digital-humans/{id}/editor?{urlencode({'file': name})}")


@page("POST", "/delete")
async def delete(visit: Visit, id: str) -> Response:
    files = {name: data for name, data in (await _files(visit, id)).items() if name != visit.text("file")}
    return await _install(visit, id, files) or visit.done(_("Deleted."), to=f"/digital-humans/{id}/editor")


@page("POST", "/try")
async def try_script(visit: Visit, id: str) -> Response:
    try:
        params = json.loads(visit.value("params") or "{}")
    except (ValueError, RecursionError) as error:
        raise Invalid(errors=[Finding(field="params", message=_("That is not JSON: {error}", error=error))]) from None
    trial = Trial(source=visit.text("source"), params=params, url=visit.value("url"))
    return await visit.outcome("trial.html", result=await visit.api.try_script(id, trial))


async def _unread_instructions(visit: Visit, id: str) -> str | None:
    """What to say of a `system_prompt` that does not steer each run."""
    status = await visit.api.lesson(id)
    if status.reads_instructions == "always":
        return None
    if status.lesson:
        return _("Its lesson does not choose by the instructions (system_prompt), so a change to them has no effect.")
    if status.reads_instructions == "sometimes":
        return _("Its routine does not read the instructions (system_prompt). They count only after it hands over.")
    return _("Its routine never reads the instructions (system_prompt), so a change to them has no effect.")


async def _files(visit: Visit, id: str) -> Files:
    return await asyncio.to_thread(read_zip, (await visit.api.package(id))[1])


def _text(files: Files, name: str) -> str | None:
    if name not in files:
        raise NotFound(_("The package has no file {name}.", name=name))
    return as_text(files[name]) if len(files[name]) <= MAX_EDITED_BYTES else None


async def _install(visit: Visit, id: str, files: Files) -> Response | None:
    """None if it worked."""
    try:
        await asyncio.to_thread(read_package, files)
    except PackageError as refusal:
        return await point_at_lines(visit, refusal, files)
    return await update_or_ask(visit, id, files, edit=True)
