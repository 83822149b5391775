"""Creating a Digital Human: of a package, of a form, or of the sample."""

import asyncio
from typing import Any

import yaml
from starlette.responses import Response

from deskhand_console.formats import headline
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.timetable import Timetable
from deskhand_console.uploads import point_at_lines, uploaded_package
from deskhand_console.visit import Visit
from deskhand_dhp.files import MAX_PACKED_BYTES, SPEC_NAMES, write_zip
from deskhand_dhp.findings import Finding, PackageError
from deskhand_dhp.package import read_package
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
    files, replace = await uploaded_package(visit), visit.value("replace")
    try:
        spec = (await asyncio.to_thread(read_package, files)).spec
    except PackageError as refusal:
        return await point_at_lines(visit, refusal, files)
    if replace is None:
        present = await visit.api.digital_humans(visit.value("workspace"), visit.locale)
        if same := [it for it in present if it.package.name == spec.name]:
            return await visit.outcome("same_package.html", same=same, spec=spec)
    archive = await asyncio.to_thread(write_zip, files)
    if replace in (None, "none"):
        it = await visit.api.install(archive, visit.value("workspace"))
        return visit.done(_("Imported. It rehearses until you let it act."), to=f"/digital-humans/{it.id}")
    it = await visit.api.update_package(replace, archive)
    return visit.done(_("Updated. Its settings, memory and login are kept."), to=f"/digital-humans/{it.id}")


@page("POST", "/write")
async def write(visit: Visit) -> Response:
    files = {SPEC_NAMES[0]: yaml.dump(_spec_of(visit), Dumper=_Readable, allow_unicode=True, sort_keys=False).encode()}
    try:
        read_package(files)
    except PackageError as refusal:
        raise Invalid(errors=dict.fromkeys(map(_in_the_form, refusal.errors))) from None
    it = await visit.api.install(write_zip(files), visit.value("workspace"))
    return visit.done(_("Created. It rehearses until you let it act."), to=f"/digital-humans/{it.id}")


@page("POST", "/sample")
async def try_sample(visit: Visit) -> Response:
    id = await visit.console.sample(visit.api)
    return visit.done(_("The sample is ready. Sign it in, and then run it."), to=f"/digital-humans/{id}")


def _spec_of(visit: Visit) -> dict[str, Any]:
    instructions = "\n".join(line.rstrip() for line in visit.text("instructions").strip().splitlines())
    spec: dict[str, Any] = {
        "name": visit.text("name").strip(),
        "version": "1.0",
        "author": visit.me.name if visit.me else "",
        "description": headline(instructions) or instructions,
        "type": "automation",
        "system_prompt": instructions,
    }
    if url := visit.value("url"):
        spec["system_prompt"] += f"\n\nThe system to work in is at {url}"
        spec["browser_login"] = [{"url": url, "label": url.partition("//")[2].partition("/")[0] or url}]
    if schedules := Timetable.sent_in(visit.form).schedules():
        source = {"type": "schedule", "config": schedules[0].model_dump(exclude_defaults=True)}
        spec["subscriptions"] = [{"source": source}]
    return spec


def _in_the_form(finding: Finding) -> Finding:
    field = (finding.field or "").partition("[")[0]
    return Finding(field=_FORM_FIELDS.get(field, field), message=finding.message)


class _Readable(yaml.SafeDumper):
    """Text is quoted, or set as a block, so that no name can be read back as a number."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else None if data.replace("_", "").isalpha() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Readable.add_representer(str, _Readable.represent_str)
