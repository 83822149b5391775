"""Fetches a package and the skills that it requires: all of them, or nothing."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from deskhand_dhp import yaml12
from deskhand_dhp.files import MAX_FILES, MAX_PACKED_BYTES, SPEC_NAMES, Files, read_loose, read_zip
from deskhand_dhp.package import Package, read_package, read_spec
from deskhand_dhp.spec import Spec
from deskhand_dhp.store_format import ARCHIVE, LOOSE, Entry, checksum_of, declared_files, skill_in
from deskhand_registry.browsing.connection import Connection
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict

MAX_SKILLS = 50

Checksum = Literal["verified", "unverifiable", "absent"]
Lookup = Callable[[str], Awaitable[Entry | None]]

_WEAKEST_FIRST: list[Checksum] = ["absent", "unverifiable", "verified"]


@dataclass(frozen=True)
class Fetched:
    package: Package
    checksum: Checksum
    """Of the package and its skills, the weakest."""
    skills: dict[str, str]


async def fetch(connection: Connection, entry: Entry, look_up: Lookup) -> Fetched:
    """Raises Conflict or PackageError if it cannot be installed."""
    package, checksum = await _one(connection, entry)
    files, checksums, skills = dict(package.files), [checksum], dict[str, str]()
    folders, wanted = set(package.skills), list(package.spec.requires.skills if entry.type == "automation" else [])
    for required in wanted:  # It grows, as skills require skills.
        if required.folder in folders:
            continue
        found = await look_up(required.id)
        if found is None or found.type != "skill":
            raise Conflict(Say.SKILL_NOT_LISTED(id=required.id))
        if len(skills) == MAX_SKILLS:
            raise Conflict(f"It requires more than {MAX_SKILLS} skills.")
        skill, checksum = await _one(connection, found)
        if not (own := skill_in(skill)):
            raise Conflict(f"It requires the skill '{required.id}', whose files the store does not serve.")
        files |= {f"skills/{required.folder}/{name}": data for name, data in own.items()}
        if sum(map(len, files.values())) > MAX_PACKED_BYTES + package.size:
            raise Conflict(f"The skills that it requires are larger than {MAX_PACKED_BYTES >> 20} MB.")
        folders.add(required.folder)
        skills[found.slug] = found.version
        checksums.append(checksum)
        wanted += [inner for inner in skill.spec.requires.skills if not inner.bundled]
    whole = await asyncio.to_thread(lambda: read_package(read_loose(files.items()))) if skills else package
    return Fetched(whole, min(checksums, key=_WEAKEST_FIRST.index), skills)


async def _one(connection: Connection, entry: Entry) -> tuple[Package, Checksum]:
    archive = await connection.file(f"{entry.path}/{ARCHIVE}", MAX_PACKED_BYTES)
    files = await asyncio.to_thread(read_zip, archive) if archive else await _loose_files(connection, entry)
    checksum = _verify(entry, files, is_whole=bool(archive))
    package = await asyncio.to_thread(read_package, files)
    _check_identity(entry, package.spec)
    return package, checksum


async def _loose_files(connection: Connection, entry: Entry) -> Files:
    if (written := await connection.file(f"{entry.path}/{SPEC_NAMES[0]}", yaml12.MAX_BYTES)) is None:
        raise Conflict(f"The store lists {entry.slug}, but has no {entry.path}/{SPEC_NAMES[0]}.")
    spec = await asyncio.to_thread(lambda: read_spec(yaml12.load(written, SPEC_NAMES[0])))
    files, left = {SPEC_NAMES[0]: written}, MAX_PACKED_BYTES
    for name in declared_files(spec)[:MAX_FILES]:
        for place in (LOOSE + name, name):
            if name not in files and (data := await connection.file(f"{entry.path}/{place}", left)) is not None:
                files[name], left = data, left - len(data)
    return read_loose(files.items())


def _verify(entry: Entry, files: Files, *, is_whole: bool) -> Checksum:
    if not entry.checksum:
        return "absent"
    as_stored = {name if name in SPEC_NAMES else LOOSE + name: data for name, data in files.items()}
    # The README is looked for on the off chance, and a store may have left it out of the sum.
    declared = {name: data for name, data in files.items() if name != "README.md"}
    if entry.checksum.lower() in (checksum_of(entry.path, layout) for layout in (files, as_stored, declared)):
        return "verified"
    # The sum is over the whole folder. Only if bytes are missing can a file that we cannot find explain it.
    if is_whole or (entry.size_bytes is not None and sum(map(len, files.values())) >= entry.size_bytes):
        raise Conflict(Say.BAD_CHECKSUM(slug=entry.slug))
    return "unverifiable"


def _check_identity(entry: Entry, spec: Spec) -> None:
    for field, listed, found in (
        ("version", entry.version, spec.version),
        ("type", entry.type, spec.type),
        ("slug", entry.slug.rpartition("/")[2], (spec.store.slug or entry.slug).rpartition("/")[2]),
    ):
        if listed != found:
            raise Conflict(f"The store lists {entry.slug} with the {field} {listed}, but its spec says {found}.")
