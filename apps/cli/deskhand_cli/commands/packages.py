"""Commands for packages, and the workspaces that they go in."""

from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.connection import Name, among, connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.needs import describe_newcomer
from deskhand_cli.store.describing import describe_widenings
from deskhand_cli.terminal import AsJson, Yes, confirm, describe_addon, progress, show, table
from deskhand_contracts.api import Deskhand
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_dhp.files import read_path, write_zip
from deskhand_dhp.findings import Finding, PackageError
from deskhand_dhp.needs import needs_of
from deskhand_dhp.package import read_package
from deskhand_dhp.spec import Spec

PackagePath = Annotated[Path, typer.Argument(help="A folder, a .zip, a .dhpkg or a spec.yaml.")]


def check(path: PackagePath, as_json: AsJson = False) -> None:
    """Check a package, with no server. Exits with 1 if it would not import."""
    errors: list[Finding] = []
    try:
        package = read_package(read_path(path))
    except PackageError as refusal:
        package, errors = None, refusal.errors
    warnings = package.warnings if package else []
    skills = list(package.skills) if package else []
    needs = needs_of(package) if package else []
    name, version = (package.spec.name, package.spec.version) if package else (None, None)
    verdict = f"{name} {version} is a valid package. Skills: {', '.join(skills) or 'none'}."
    verdict += "".join(f"\nIt will need {need.text}." for need in needs)
    lines = [*(f"error: {error}" for error in errors), *(f"warning: {warning}" for warning in warnings)]
    show(
        as_json,
        {
            "ok": not errors,
            "name": name,
            "version": version,
            "skills": skills,
            "needs": needs,
            "errors": errors,
            "warnings": warnings,
        },
        "\n".join([*lines, f"{path} would not import." if errors else verdict]),
    )
    raise typer.Exit(1 if errors else 0)


async def import_package(
    path: PackagePath,
    workspace: Annotated[str | None, typer.Option(help="A workspace's name or id.", show_default="default")] = None,
    name: Annotated[str | None, typer.Option(help="Call it this. A new name makes a second copy.")] = None,
    update: Annotated[str | None, typer.Option(metavar="NAME", help="Update this one, whatever it holds now.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Consent to all that an update changes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Import a Digital Human, a skill or an MCP server. Importing it again updates it, and keeps all else."""
    if (path / "team.yaml").is_file() and not (path / "spec.yaml").exists():
        raise Failure(f"This is a team. Use: deskhand team create {path}")
    package = read_package(read_path(path))
    archive = write_zip(package.files)
    async with connected() as deskhand:
        if package.spec.type in ("skill", "mcp"):
            addon = await deskhand.install_addon(archive, workspace)
            return show(as_json, addon, describe_addon(addon))
        present = await deskhand.digital_humans(workspace or "default")
        same = [await find(deskhand, update)] if update else _same(present, package.spec, name)
        if same:
            it = await _update(deskhand, same[0], archive, yes)
        else:
            with progress("Importing"):
                it = await deskhand.install(archive, workspace, name)
        return show(as_json, it, f"{'Updated' if same else 'Imported'}.\n\n{await describe_newcomer(deskhand, it)}")


async def delete(
    name: Name,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Delete a Digital Human, with its memory and login. Its runs and its ledger go to the archive."""
    async with connected() as deskhand:
        it = await find(deskhand, name)
        if not yes:
            seats = f"It is a member of {', '.join(it.team_names)}. " if it.team_names else ""
            typer.confirm(f"{seats}Delete {it.name}, with its settings, memory and login?", abort=True, err=True)
        await deskhand.delete(it.id)
    show(as_json, {"deleted": it.id}, f"Deleted {it.name}.")


async def archive(
    erase: Annotated[str | None, typer.Option(metavar="NAME", help="Erase its runs and ledger for good.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """List the deleted Digital Humans and teams, whose runs and ledgers are kept, or erase one."""
    async with connected() as deskhand:
        items = (await deskhand.archive()).items
        if erase:
            it = among(items, erase, "archived Digital Human or team", "deskhand archive")
            members = "".join(f"\nAlso erased: {member.name}." for member in it.members)
            confirm(f"{it.name} has {it.runs} runs and {it.writes} writes.{members}", "Erase them for good?", yes)
            await deskhand.erase(it.id)
            return show(as_json, {"erased": it.id}, f"Erased {it.name}.")
    rows = [(it.name, it.id, f"{it.archived_at:%Y-%m-%d}", str(it.runs), str(it.writes)) for it in items]
    return show(as_json, {"items": items}, table(["Name", "Id", "Deleted", "Runs", "Writes"], rows))


async def workspace(
    add: Annotated[str | None, typer.Option(metavar="NAME", help="Make a workspace.")] = None,
    remove: Annotated[str | None, typer.Option(metavar="NAME", help="Remove one. Its folder stays.")] = None,
    as_json: AsJson = False,
) -> None:
    """List, make or remove workspaces."""
    async with connected() as deskhand:
        if add:
            await deskhand.add_workspace(add)
        if remove:
            await deskhand.delete_workspace(remove)
        items = await deskhand.workspaces()
    show(as_json, {"items": items}, table(["Workspace", "Folder"], [(it.name, it.folder) for it in items]))


async def _update(deskhand: Deskhand, it: DigitalHuman, archive: bytes, yes: bool) -> DigitalHuman:
    reply = await deskhand.update_or_preview(it.id, archive, None)
    if isinstance(reply, DigitalHuman):
        return reply
    facts = [describe_widenings(reply.version, reply.widenings)] if reply.widenings else []
    facts += ["It replaces the changes that were made to the package here."] if reply.replaces_edits else []
    confirm("\n".join(facts), f"Update {it.name}?", yes)
    return await deskhand.update_package(it.id, archive, reply.digest)


def _same(present: list[DigitalHuman], spec: Spec, name: str | None) -> list[DigitalHuman]:
    """The one to update. It has a login and perhaps a mode that acts, so a stranger's package must not slip in."""
    same = [
        it
        for it in present
        if (
            it.name == name
            if name
            else it.package.name == spec.name or (spec.store.slug and it.package.slug == spec.store.slug)
        )
    ]
    if len(same) > 1 or any(it.package.author != spec.author or (name and it.package.name != spec.name) for it in same):
        known = "; ".join(f"{it.id} ({it.package.name}, by {it.package.author})" for it in same)
        raise Failure(f"This could replace: {known}. Say which with --update ID, or give a new --name for a copy.")
    return same
