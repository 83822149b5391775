"""What a store is made of: indexes, and a folder of loose files for each package."""

import hashlib
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from deskhand_dhp.fields import InnerPath, Name, Section, Text
from deskhand_dhp.files import SPEC_NAMES, Files
from deskhand_dhp.package import Package
from deskhand_dhp.rules import CATEGORIES, packaged_path
from deskhand_dhp.spec import Slug, Spec

INDEX = "index.json"
SPLIT_INDEXES = {"digital-humans.json": "automation", "skills.json": "skill", "mcps.json": "mcp"}
PACKAGES = "packages"
LOOSE = "files/"
"""Where a client first looks for a file that the spec declares."""

# These two are Deskhand's own. A store need not have them, and Halo does not ask for them.
TAKEDOWNS = "takedowns.json"
ARCHIVE = "package.dhpkg"


class Words(Section, extra="ignore"):
    name: Text | None = None
    description: Text | None = None


class Entry(Section, extra="ignore"):
    """A package in an index. Write it with `exclude_none`, since one null makes Halo reject the whole file."""

    slug: Slug
    name: Name
    version: Name
    author: Name
    description: Text
    type: Literal["automation", "skill", "mcp", "extension"]
    path: InnerPath
    format: Text = "bundle"
    category: Name = "other"
    tags: list[Text] = Field(default_factory=list)
    icon: Text | None = None
    locale: Text | None = None
    size_bytes: Annotated[int, Field(ge=0)] | None = None
    checksum: Text | None = None
    requires_mcps: list[Text] = Field(default_factory=list)
    requires_skills: list[Text] = Field(default_factory=list)
    updated_at: Text | None = None
    i18n: dict[str, Words] = Field(default_factory=dict)
    meta: dict[str, JsonValue] = Field(default_factory=dict)


class Takedown(Section, extra="ignore"):
    slug: Slug
    version: Name
    digest: Name
    reason: Text


class Takedowns(BaseModel):
    takedowns: list[Takedown]


def path_of(slug: str, version: str) -> str:
    """No slug holds a dot, so no package's folder can lie inside another's."""
    return f"{PACKAGES}/{slug.replace('/', '.')}/{version}"


def checksum_of(path: str, files: Files) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(b"%s\0%s\0" % (f"{path}/{name}".encode(), files[name]))
    return f"sha256:{digest.hexdigest()}"


def entry_of(package: Package, publisher: str, now: datetime) -> Entry:
    spec, path = package.spec, path_of(package.slug, package.spec.version)
    translations = {
        locale: Words(name=words.name or None, description=words.description or None)
        for locale, words in spec.i18n.items()
        if words.name or words.description
    }
    return Entry(
        slug=package.slug,
        name=spec.name,
        version=spec.version,
        author=spec.author or publisher,
        description=spec.description.strip(),
        type=spec.type,
        path=path,
        category=next((known for known in CATEGORIES if known == spec.store.category), "other"),
        tags=[tag for tag in spec.store.tags if tag.strip()],
        icon=spec.icon or None,
        locale=spec.store.locale or None,
        size_bytes=package.size,
        checksum=checksum_of(path, package.files),
        requires_mcps=[mcp.id for mcp in spec.requires.mcps],
        requires_skills=[skill.id for skill in spec.requires.skills],
        updated_at=now.strftime("%Y-%m-%dT%H:%M:%SZ"),
        i18n=translations,
        meta={"publisher": publisher},
    )


def folder_of(package: Package) -> Files:
    """The loose files of a static store. A skill's are looked for under `files/` alone."""
    is_skill = package.spec.type == "skill"
    return package.files | {LOOSE + name: data for name, data in package.files.items() if is_skill}


def declared_files(spec: Spec) -> list[str]:
    """All that can be found of a package where its folder cannot be listed."""
    policy, names = spec.deskhand, ["README.md"]
    for skill in spec.requires.skills:
        if skill.bundled:
            names += [f"skills/{skill.folder}/{name}" for name in skill.files or ("SKILL.md", "index.js")]
    names += [f"mcps/{mcp.id}/spec.yaml" for mcp in spec.requires.mcps if mcp.bundled]
    names += [policy.routine] if policy.routine else []
    for action in policy.actions or []:
        names += filter(None, [action.script, *(verify.script for verify in action.verify)])
    if spec.type == "skill":
        names += (spec.skill_files if isinstance(spec.skill_files, list) else []) or ["SKILL.md"]
    return list(dict.fromkeys(map(packaged_path, names)))


def skill_in(package: Package) -> Files:
    """What a package of type `skill` puts in the skill's folder."""
    spec = package.spec
    inline = {"SKILL.md": spec.skill_content} if spec.skill_content else {}
    inline |= spec.skill_files if isinstance(spec.skill_files, dict) else {}
    beside = {name: data for name, data in package.files.items() if name not in SPEC_NAMES}
    return {name: text.encode() for name, text in inline.items()} | beside
