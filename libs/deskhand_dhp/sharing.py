"""A package as it may be given to others. Its spec is edited in place, so that comments and layout stay."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from deskhand_dhp.files import SPEC_NAMES, Files, text_of
from deskhand_dhp.findings import PackageError, refusal
from deskhand_dhp.package import Package, read_package
from deskhand_dhp.policy import Policy
from deskhand_dhp.yaml12 import parsable

# A shorter secret may be an ordinary word, and is taken out only where it is declared.
_SHORTEST_SOUGHT = 8


def shareable(package: Package, policy: Policy | None = None) -> Package:
    """Without webhook secrets, and with the keys of `policy` in its `deskhand` block."""
    files = dict(package.files)
    written = files.pop(package.spec_file)
    secrets = webhook_secrets(package)
    keys = policy.model_dump(mode="json", exclude_defaults=True) if policy else {}
    if not secrets and not keys:
        return package.with_usual_spec_name()
    expected = package.spec.deskhand.under(policy or Policy())
    try:
        text = _without_secrets(text_of(parsable(written)))
        files[SPEC_NAMES[0]] = (_with_policy(text, keys, expected) if keys else text).encode()
        edited = read_package(files)
    except (PackageError, yaml.YAMLError):
        edited = None
    if edited is None or edited.spec.deskhand != expected or webhook_secrets(edited):
        what = "take out its webhook secrets" if secrets else "add your policy"
        raise refusal(f"cannot be edited to {what}; write that part without YAML aliases", package.spec_file)
    working_parts = edited.spec.model_dump_json(include={"name", "type", "subscriptions", "store", "deskhand"})
    if any(len(secret) >= _SHORTEST_SOUGHT and secret in working_parts for secret in secrets):
        raise refusal(
            "its webhook secret is also its path, or another of its fields; choose another", package.spec_file
        )
    return read_package(_blanked(files, secrets))


def webhook_secrets(package: Package) -> set[str]:
    return {secret for subscription in package.spec.subscriptions for secret in subscription.secrets}


def _blanked(files: Files, secrets: set[str]) -> Files:
    """A secret is often repeated, in a comment or in the README's curl command."""
    for secret in sorted(secrets, key=lambda secret: (-len(secret), secret)):
        if len(secret) >= _SHORTEST_SOUGHT:
            for encoding in ("utf-8", "utf-16-le"):
                found, blank = secret.encode(encoding), "YOUR_SECRET".encode(encoding)
                files = {name: data.replace(found, blank) for name, data in files.items()}
    return files


def _without_secrets(text: str) -> str:
    subscriptions = _entry(_root(text), "subscriptions")
    values = set(_secret_values(subscriptions[1])) if subscriptions else set()
    for value in sorted(values, key=lambda node: -node.start_mark.index):
        written = text[value.start_mark.index : _end(value, text)]
        anchor = written.split()[0] + " " if written.startswith("&") else ""
        text = _replaced(text, value, value, f'{anchor}""')
    return text


def _secret_values(node: Node) -> Iterator[Node]:
    if isinstance(node, SequenceNode):
        for item in node.value:
            yield from _secret_values(item)
    elif isinstance(node, MappingNode):
        for key, value in node.value:
            if key.value == "secret" and isinstance(value, ScalarNode) and value.value:
                yield value
            yield from _secret_values(value)


def _with_policy(text: str, keys: dict[str, Any], whole: Policy) -> str:
    root, newline = _root(text), "\r\n" if "\r\n" in text else "\n"
    block, merged = _entry(root, "deskhand"), whole.model_dump(mode="json", exclude_defaults=True)
    if root.flow_style:
        value = json.dumps(merged, ensure_ascii=False)
        if block:
            return _replaced(text, block[1], block[1], value)
        end = _end(root.value[-1][1], text)
        return f'{text[:end]}, "deskhand": {value}{text[end:]}'
    if not block or not isinstance(block[1], MappingNode) or block[1].flow_style:
        return _with_entry(text, root, "deskhand", merged, newline)
    for name, value in keys.items():
        _, mapping = _entry(_root(text), "deskhand") or block
        text = _with_entry(text, mapping, name, value, newline)
    return text


def _with_entry(text: str, mapping: Node, name: str, value: Any, newline: str) -> str:
    """Sets one key of a mapping that is written in block style."""
    indent = " " * mapping.value[0][0].start_mark.column
    dumped = yaml.dump({name: value}, Dumper=_Unambiguous, allow_unicode=True, sort_keys=False, width=200)
    lines = textwrap.indent(dumped, indent).rstrip().replace("\n", newline)
    if entry := _entry(mapping, name):
        return _replaced(text, *entry, lines.lstrip())
    end = _end(mapping, text)
    end += len(text[end:].partition(newline)[0])
    return f"{text[:end]}{newline}{lines}{text[end:] or newline}"


class _Unambiguous(yaml.SafeDumper):
    """Quotes what PyYAML takes for text and YAML 1.2 for a number, such as 1e3."""

    def represent_str(self, data: str) -> ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if data.lstrip("+-.")[:1].isdigit() else None)


_Unambiguous.add_representer(str, _Unambiguous.represent_str)


def _root(text: str) -> MappingNode:
    return next(node for node in yaml.compose_all(text, yaml.CSafeLoader) if isinstance(node, MappingNode))


def _entry(mapping: Node, name: str) -> tuple[Node, Node] | None:
    return next(((key, value) for key, value in mapping.value if key.value == name), None)


def _replaced(text: str, first: Node, last: Node, replacement: str) -> str:
    return text[: first.start_mark.index] + replacement + text[_end(last, text) :]


def _end(node: Node, text: str) -> int:
    """Just after its last character. The parser's own mark also takes in the comments that follow a block."""
    while isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())
