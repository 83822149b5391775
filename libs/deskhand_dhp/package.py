"""A package that has been read and checked."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import yaml

from deskhand_dhp import policy, yaml12
from deskhand_dhp.documents import MAX_FINDINGS, finding, validated
from deskhand_dhp.files import GUIDE, SPEC_NAMES, Files, text_of
from deskhand_dhp.findings import Finding, PackageError, refusal
from deskhand_dhp.guides import with_spec
from deskhand_dhp.old_spellings import modernise
from deskhand_dhp.placeholders import placeholders
from deskhand_dhp.rules import packaged_path, spec_faults
from deskhand_dhp.scripts import encoding_fault, syntax_fault
from deskhand_dhp.spec import Spec
from deskhand_sentences.catalogue import Say

_TEXT_SUFFIXES = (".js", ".mjs", ".json", ".yaml", ".yml", ".md", ".txt", ".py", ".sh")
_POLICY_KEYS = [key for rule in policy.Rule.__subclasses__() for key in rule.model_fields]


@dataclass(frozen=True)
class Package:
    files: Files
    spec: Spec
    warnings: list[Finding]

    @cached_property
    def digest(self) -> str:
        return digest_of(self.files)

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.files.values()))

    @cached_property
    def skills(self) -> dict[str, Files]:
        """Every folder under skills/, whether or not the spec lists it."""
        skills: dict[str, Files] = {}
        for name, data in self.files.items():
            match name.split("/", 2):
                case ["skills", skill_id, inner]:
                    skills.setdefault(skill_id, {})[inner] = data
        return skills

    @cached_property
    def servers(self) -> dict[str, "Package"]:
        """The MCP servers that it requires and bundles."""
        servers = {}
        for mcp in self.spec.requires.mcps if self.spec.type == "automation" else []:
            folder = f"mcps/{mcp.id}/"
            files = {name.removeprefix(folder): data for name, data in self.files.items() if name.startswith(folder)}
            if files.keys() & SPEC_NAMES and mcp.id not in servers:
                servers[mcp.id] = _server(folder, files)
        return servers

    @property
    def spec_file(self) -> str:
        return next(name for name in SPEC_NAMES if name in self.files)

    @cached_property
    def document(self) -> yaml12.Document:
        """The spec with the line of each field."""
        document = yaml12.load(self.files[self.spec_file], self.spec_file)
        modernise(document)
        return document

    @property
    def readme(self) -> str | None:
        found = (data for name, data in self.files.items() if name.lower() == "readme.md")
        return next((text_of(data) for data in found), None)

    @property
    def slug(self) -> str:
        return slug_of(self.spec)

    def with_usual_spec_name(self) -> "Package":
        """Halo looks for spec.yaml alone."""
        renamed = {SPEC_NAMES[0] if name in SPEC_NAMES else name: data for name, data in self.files.items()}
        return Package(renamed, self.spec, self.warnings)

    def script(self, path: str) -> str:
        return self.files[packaged_path(path)].decode("utf-8-sig")

    @property
    def file_name(self) -> str:
        return f"{self.slug.rpartition('/')[2] or 'digital-human'}-{self.spec.version}.dhpkg"


def slug_of(spec: Spec) -> str:
    """The one that it gives, or else one made of its name. Empty if the name is not in Latin letters."""
    return spec.store.slug or "-".join(re.findall(r"[a-z0-9]+", spec.name.lower()) if spec.name.isascii() else [])


def digest_of(files: Files) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(b"%s\0%d\0" % (name.encode(), len(files[name])))
        digest.update(files[name])
    return digest.hexdigest()


def read_package(files: Files) -> Package:
    """Raises PackageError, with all that is wrong, unless the files can be imported."""
    if GUIDE in files and not files.keys() & SPEC_NAMES:
        files = with_spec(files)
    names = [name for name in SPEC_NAMES if name in files]
    if len(names) != 1:
        raise refusal("the package must hold one of spec.yaml and spec.yml, not both")
    _check_the_prompts_lines(files[names[0]], names[0])
    document = yaml12.load(files[names[0]], names[0])
    spec = read_spec(document)
    errors: list[Finding] = []
    warnings: list[Finding] = []
    for fault in spec_faults(spec, files):
        (errors if fault.fatal else warnings).append(finding(document, fault.path, fault.message))
    called = [name for name in files if name.endswith("/index.js") or name == spec.deskhand.routine][:100]
    for name, data in files.items():
        if name.endswith(".js") and (unreadable := encoding_fault(name, data)):
            errors.append(unreadable)
        elif name in called and (broken := syntax_fault(name, data)):
            warnings.append(broken)
        if name.endswith(_TEXT_SUFFIXES):
            warnings += islice(placeholders(name, data.decode(errors="replace")), MAX_FINDINGS)
    if errors:
        raise PackageError(*errors[:MAX_FINDINGS])
    package = Package(files, spec, warnings[:MAX_FINDINGS])
    _ = package.servers  # Reading them checks them.
    return package


def _check_the_prompts_lines(spec: bytes, file: str) -> None:
    """YAML ends a block at its first line that is not indented, and takes "Note: never" there for the next field."""
    lines = spec[: yaml12.MAX_BYTES].splitlines()
    start = next((n for n, line in enumerate(lines, 1) if re.match(rb"system_prompt: *[|>]", line)), len(lines))
    outer = [(n, line) for n, line in enumerate(lines[start:], start + 1) if line[:1].strip()]
    for number, line in outer:
        if re.match(rb"""["']?[a-z_][\w.-]*["']? *:|---|\.\.\.""", line):
            return
        if not line.startswith(b"#") or re.match(rb"\s+[^\s#]", b"".join(lines[number : number + 1])):
            raise PackageError(Finding(file=file, line=number, field="system_prompt", message=Say.NOT_INDENTED()))


def _server(folder: str, files: Files) -> Package:
    try:
        server = read_package(files)
        if server.spec.type != "mcp":
            raise refusal("must have the type 'mcp'", server.spec_file)
    except PackageError as refused:
        raise PackageError(*(e.model_copy(update={"file": folder + (e.file or "")}) for e in refused.errors)) from None
    return server


def read_policy(data: bytes, file: str) -> policy.Policy:
    """The keys of a `deskhand` block, with or without that heading."""
    document = yaml12.load(data, file)
    has_heading = isinstance(document.value, dict) and list(document.value) == ["deskhand"]
    return validated(policy.Policy, document, _POLICY_KEYS, "deskhand" if has_heading else None)


def write_policy(block: policy.Policy) -> str:
    keys = block.model_dump(exclude_defaults=True)
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False).strip()


def read_spec(document: yaml12.Document) -> Spec:
    if not isinstance(document.value, dict):
        problem = "is empty" if document.value is None else "must be a mapping, with fields such as 'name:'"
        raise refusal(problem, document.file, 1)
    modernise(document)
    return validated(Spec, document, _POLICY_KEYS)
