"""Makes a package of a name and instructions."""

from typing import Any

import yaml

from deskhand_dhp.files import SPEC_NAMES, Files


def written_package(name: str, author: str, description: str, instructions: str, **more: Any) -> Files:
    spec = {
        "name": name,
        "version": "1.0",
        "author": author,
        "description": description,
        "type": "automation",
        "system_prompt": "\n".join(line.rstrip() for line in instructions.strip().splitlines()),
    }
    return written_spec(spec | more)


def written_spec(spec: dict[str, Any]) -> Files:
    return {SPEC_NAMES[0]: yaml.dump(spec, Dumper=_Readable, allow_unicode=True, sort_keys=False).encode()}


class _Readable(yaml.SafeDumper):
    """Text is quoted, or set as a block, so that no name can be read back as a number."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else None if data.replace("_", "").isalpha() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Readable.add_representer(str, _Readable.represent_str)
