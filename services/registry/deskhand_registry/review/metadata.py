"""Rules about what the spec says of itself."""

from collections.abc import Iterator

from deskhand_dhp.powers import uses_shell
from deskhand_dhp.rules import CATEGORIES
from deskhand_dhp.spec import BUILT_IN_MCPS
from deskhand_dhp.store_format import skill_in
from deskhand_dhp.versions import order_of
from deskhand_registry.review.case import Case, Remark

MAX_SLUG_CHARACTERS = 100
MAX_LISTED_CHARACTERS = 5_000
"""Of all that goes into the index, which every client loads whole."""


def schema(case: Case) -> Iterator[Remark]:
    """A package that fails the schema never gets as far as the other rules, so these are notes."""
    for warning in case.package.warnings:
        if warning.field:
            yield Remark("pass", f"{warning.field}: {warning.message}", warning.file, warning.line)


def metadata(case: Case) -> Iterator[Remark]:
    package, spec = case.package, case.package.spec
    if not package.slug:
        yield case.about(("store", "slug"), "fail", "give it a store.slug, in lower-case letters, digits and hyphens")
    elif len(package.slug) > MAX_SLUG_CHARACTERS:
        yield case.about(("store", "slug"), "fail", f"the slug is longer than {MAX_SLUG_CHARACTERS} characters")
    elif not spec.store.slug:
        yield case.about(("name",), "pass", f"it has no store.slug, so its name gives one: {package.slug}")
    if order_of(spec.version) is None:
        yield case.about(("version",), "fail", "a version is numbers and dots, such as 1.2.0 or 2.0.0-beta.1")
    if spec.store.category not in (None, *CATEGORIES):
        yield case.about(
            ("store", "category"),
            "warn",
            f"it is listed as 'other', since its category is none of: {', '.join(CATEGORIES)}",
        )
    for link in ("homepage", "repository"):
        if (getattr(spec.store, link) or "").strip().lower().startswith(("javascript:", "data:", "file:")):
            yield case.about(("store", link), "fail", f"the {link} is not a web address")
    listed = [spec.description, spec.icon, spec.store.category, spec.store.locale, *spec.store.tags]
    listed += [text for locale, words in spec.i18n.items() for text in (locale, words.name, words.description)]
    listed += [*(skill.id for skill in spec.requires.skills), *(mcp.id for mcp in spec.requires.mcps)]
    if sum(len(text) + 3 for text in listed if text) > MAX_LISTED_CHARACTERS:
        message = f"its description, tags and their translations exceed {MAX_LISTED_CHARACTERS:,} characters"
        yield case.about(("description",), "fail", f"{message}; move the rest to README.md")
    yield from _skills(case)


def permissions(case: Case) -> Iterator[Remark]:
    spec = case.package.spec
    if uses_shell(case.package):
        yield case.about(("system_prompt",), "warn", "it runs shell commands")
    if spec.mcp_server:
        yield case.about(("mcp_server",), "warn", "it starts or calls an MCP server")
    for index, mcp in enumerate(spec.requires.mcps):
        if mcp.bundled or mcp.id not in BUILT_IN_MCPS:
            yield case.about(("requires", "mcps", index), "warn", f"it uses the MCP server {mcp.id}")
    for index, read in enumerate(spec.deskhand.reads or []):
        message = f"it calls {read.method} {read.url} a read, which is then sent even in a rehearsal"
        yield case.about(("deskhand", "reads", index), "warn", message)


def _skills(case: Case) -> Iterator[Remark]:
    package, spec = case.package, case.package.spec
    known = {neighbour.slug for neighbour in case.neighbours}
    for index, skill in enumerate(spec.requires.skills):
        path = ("requires", "skills", index)
        if skill.bundled and not skill.files:
            yield case.about(path, "warn", f"list the 'files' of {skill.id}, or Halo cannot install it")
        elif skill.folder not in package.skills and skill.id not in known:
            yield case.about(path, "warn", f"it cannot be installed until this store lists the skill {skill.id}")
    if spec.type == "skill":
        files = skill_in(package)
        if not files:
            yield case.about(("type",), "fail", "the skill has no files and no skill_content")
        for name in spec.skill_files:
            if name not in files:
                yield case.about(("skill_files",), "fail", f"the package has no {name}")
