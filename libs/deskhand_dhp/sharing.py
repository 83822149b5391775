"""A package as it may be given to others. Its spec is edited in place, so that comments and layout stay."""

from collections.abc import Iterator

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from deskhand_dhp.editing import end_of, entry_of, replaced, root_of, with_policy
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
        files[SPEC_NAMES[0]] = (with_policy(text, keys, expected) if keys else text).encode()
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
    subscriptions = entry_of(root_of(text), "subscriptions")
    values = set(_secret_values(subscriptions[1])) if subscriptions else set()
    for value in sorted(values, key=lambda node: -node.start_mark.index):
        written = text[value.start_mark.index : end_of(value, text)]
        anchor = written.split()[0] + " " if written.startswith("&") else ""
        text = replaced(text, value, value, f'{anchor}""')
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
