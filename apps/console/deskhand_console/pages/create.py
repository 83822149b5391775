"""Creating a Digital Human: of a package, of a form, or of the sample."""

import asyncio
from typing import Any

from starlette.responses import Response

from deskhand_console.formats import headline
from deskhand_console.instructions import UNSAID, with_the_address
from deskhand_console.language import _, current_language, language_of_reports
from deskhand_console.pages.logins import address_in
from deskhand_console.routing import Pages
from deskhand_console.timetable import Timetable
from deskhand_console.uploads import point_at_lines, update_or_ask, uploaded_package
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanChange
from deskhand_contracts.scheduler import Schedule
from deskhand_dhp.files import MAX_PACKED_BYTES, Files, write_zip
from deskhand_dhp.findings import Finding, PackageError
from deskhand_dhp.package import read_package
from deskhand_dhp.writing import written_package
from deskhand_service.errors import Invalid

page = Pages("/new")

_FORM_FIELDS = {"system_prompt": "instructions", "description": "instructions", "browser_login": "url"}


@page("GET")
async def create_page(visit: Visit) -> Response:
    workspaces = await visit.api.workspaces()
    return await visit.show("create.html", way=visit.query("way"), workspaces=workspaces, timetable=Timetable())


@page("POST", "/import", max_form_bytes=MAX_PACKED_BYTES)
async def import_package(visit: Visit) -> Response:
    """With `replace`, it updates that one. A package that is installed already is asked about first."""
    files, replace = await uploaded_package(visit), visit.value("consent_for" if "consent" in visit.form else "replace")
    try:
        spec = (await asyncio.to_thread(read_package, files)).spec
    except PackageError as refusal:
        return await point_at_lines(visit, refusal, files)
    if spec.type in ("skill", "mcp"):
        await visit.api.install_addon(await asyncio.to_thread(write_zip, files), visit.value("workspace"))
        return visit.done(_("Installed."), to="/workspaces#addons")
    if replace is None:
        present = await visit.api.digital_humans(visit.value("workspace"), visit.locale)
        if same := [it for it in present if it.package.name == spec.name]:
            return await visit.outcome("same_package.html", same=same, spec=spec)
    if replace in (None, "none"):
        it = await visit.api.install(await asyncio.to_thread(write_zip, files), visit.value("workspace"))
        return visit.done(_("Imported. It rehearses until you let it act."), to=f"/digital-humans/{it.id}")
    if question := await update_or_ask(visit, replace, files):
        return question
    return visit.done(_("Updated. Its settings, memory and login are kept."), to=f"/digital-humans/{replace}")


@page("POST", "/write")
async def write(visit: Visit) -> Response:
    it = await _create(visit, visit.text("instructions").strip(), Timetable.sent_in(visit.form, visit.now).schedules())
    return visit.done(_("Created. It rehearses until you let it act."), to=f"/digital-humans/{it.id}")


@page("POST", "/start")
async def start(visit: Visit) -> Response:
    return visit.done(to=f"/digital-humans/{(await _create(visit, UNSAID, [])).id}/setup")


async def _create(visit: Visit, instructions: str, schedules: list[Schedule]) -> DigitalHuman:
    files = _written(visit, instructions, schedules)
    try:
        read_package(files)
    except PackageError as refusal:
        raise Invalid(errors=dict.fromkeys(map(_in_the_form, refusal.errors))) from None
    it = await visit.api.install(write_zip(files), visit.value("workspace"))
    change = DigitalHumanChange(language=language_of_reports())
    if any(schedule.timezone or schedule.country for schedule in schedules):  # A package cannot say these.
        change.schedules = schedules
    await visit.api.change(it.id, change)
    return it


@page("POST", "/sample")
async def try_sample(visit: Visit) -> Response:
    id = await visit.console.sample(visit.api, current_language.get())
    return visit.done(_("The sample is ready. Sign it in, and then run it."), to=f"/digital-humans/{id}")


def _written(visit: Visit, instructions: str, schedules: list[Schedule]) -> Files:
    description, more = headline(instructions) or instructions, dict[str, Any]()
    if url := address_in(visit):
        description = _("Works at {url}", url=url) if instructions == UNSAID else description
        instructions = with_the_address(instructions, url)
        more["browser_login"] = [{"url": url, "label": url.partition("//")[2].partition("/")[0] or url}]
    if schedules:
        source = {
            "type": "schedule",
            "config": schedules[0].model_dump(exclude_defaults=True, exclude={"timezone", "country"}),
        }
        more["subscriptions"] = [{"source": source}]
    author = visit.me.name if visit.me else ""
    return written_package(visit.text("name").strip(), author, description, instructions, **more)


def _in_the_form(finding: Finding) -> Finding:
    field = (finding.field or "").partition("[")[0]
    return Finding(field=_FORM_FIELDS.get(field, field), message=finding.message)
