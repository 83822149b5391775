"""Changes a spec's text in place, so that its comments and layout stay."""

import json
import textwrap
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from deskhand_dhp.policy import Policy


def with_version(text: str, version: str) -> str:
    entry = entry_of(root_of(text), "version")
    return replaced(text, entry[1], entry[1], json.dumps(version)) if entry else text


def with_instructions(text: str, instructions: str) -> str:
    root, newline = root_of(text), "\r\n" if "\r\n" in text else "\n"
    if root.flow_style and (entry := entry_of(root, "system_prompt")):
        return replaced(text, entry[1], entry[1], json.dumps(instructions, ensure_ascii=False))
    lines = "".join(f"{line.rstrip()}\n" for line in instructions.strip().splitlines())
    return _with_entry(text, root, "system_prompt", lines, newline)


def with_policy(text: str, keys: dict[str, Any], whole: Policy) -> str:
    root, newline = root_of(text), "\r\n" if "\r\n" in text else "\n"
    block, merged = entry_of(root, "deskhand"), whole.model_dump(mode="json", exclude_defaults=True)
    if root.flow_style:
        value = json.dumps(merged, ensure_ascii=False)
        if block:
            return replaced(text, block[1], block[1], value)
        end = end_of(root.value[-1][1], text)
        return f'{text[:end]}, "deskhand": {value}{text[end:]}'
    if not block or not isinstance(block[1], MappingNode) or block[1].flow_style:
        return _with_entry(text, root, "deskhand", merged, newline)
    for name, value in keys.items():
        _, mapping = entry_of(root_of(text), "deskhand") or block
        text = _with_entry(text, mapping, name, value, newline)
    return text


def _with_entry(text: str, mapping: Node, name: str, value: Any, newline: str) -> str:
    """Sets one key of a mapping that is written in block style."""
    indent = " " * mapping.value[0][0].start_mark.column
    dumped = yaml.dump({name: value}, Dumper=_Unambiguous, allow_unicode=True, sort_keys=False, width=200)
    lines = textwrap.indent(dumped, indent).rstrip().replace("\n", newline)
    if entry := entry_of(mapping, name):
        return replaced(text, *entry, lines.lstrip())
    end = end_of(mapping, text)
    end += len(text[end:].partition(newline)[0])
    return f"{text[:end]}{newline}{lines}{text[end:] or newline}"


class _Unambiguous(yaml.SafeDumper):
    """Quotes what PyYAML takes for text and YAML 1.2 for a number, such as 1e3."""

    def represent_str(self, data: str) -> ScalarNode:
        style = "|" if "\n" in data else '"' if data.lstrip("+-.")[:1].isdigit() else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Unambiguous.add_representer(str, _Unambiguous.represent_str)


def root_of(text: str) -> MappingNode:
    return next(node for node in yaml.compose_all(text, yaml.CSafeLoader) if isinstance(node, MappingNode))


def entry_of(mapping: Node, name: str) -> tuple[Node, Node] | None:
    return next(((key, value) for key, value in mapping.value if key.value == name), None)


def replaced(text: str, first: Node, last: Node, replacement: str) -> str:
    return text[: first.start_mark.index] + replacement + text[end_of(last, text) :]


def end_of(node: Node, text: str) -> int:
    """Just after its last character. The parser's own mark also takes in the comments that follow a block."""
    while isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())
