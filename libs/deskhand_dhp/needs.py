"""What a package needs from the installation that runs it."""

import re
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, computed_field

from deskhand_dhp.package import Package
from deskhand_dhp.powers import uses_shell

Kind = Literal["setting", "login", "shell", "network", "folder", "search", "channel", "mcp", "skill"]

_TEXTS: dict[Kind, str] = {
    "setting": "a value for the setting {}",
    "login": "a login at {}",
    "shell": "the shell",
    "network": "the network for its commands, and any token that they need as a variable",
    "folder": "permission to watch the folder {}",
    "search": "a search provider",
    "channel": "a channel for notifications{}",
    "mcp": "your consent to the MCP server {}",
    "skill": "the skill {}",
}


class Need(BaseModel, frozen=True):
    kind: Kind
    subject: str = ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        return _TEXTS[self.kind].format(
            f" ({self.subject})" if self.kind == "channel" and self.subject else self.subject
        )


def needs_of(package: Package) -> list[Need]:
    return list(dict.fromkeys(_needs(package)))


def _needs(package: Package) -> Iterator[Need]:
    spec, policy = package.spec, package.spec.deskhand
    words = spec.system_prompt + (package.script(policy.routine) if policy.routine else "")
    yield from (
        Need(kind="setting", subject=it.key) for it in spec.config_schema if it.required and it.default in (None, "")
    )
    logins = [login.url for login in spec.browser_login] or ([policy.signed_in.url] if policy.signed_in else [])
    yield from (Need(kind="login", subject=url) for url in logins)
    if uses_shell(package):
        yield Need(kind="shell")
        if re.search(r"\b(?:gh (?:api|issue|pr)|git (?:clone|fetch|pull|push)|curl|wget) ", words):
            yield Need(kind="network")
    for subscription in spec.subscriptions:
        path = subscription.source.config.path or ""
        if subscription.source.type == "file" and (subscription.config_key or path.startswith(("/", "~"))):
            yield Need(
                kind="folder", subject=f"that {subscription.config_key} names" if subscription.config_key else path
            )
    declared = {"web_search", "web-search"} & {
        *spec.permissions,
        *(mcp.id for mcp in spec.requires.mcps if mcp.enabled),
    }
    if declared or re.search(r"web_search\b|\bWebSearch\b", words, re.ASCII):
        yield Need(kind="search")
    channels = spec.output.notify.channels if spec.output and spec.output.notify else []
    yield from (Need(kind="channel", subject=kind) for kind in channels)
    if "notify_channel" in words and not channels:
        yield Need(kind="channel")
    yield from (Need(kind="mcp", subject=id) for id in spec.requires.servers)
    yield from (Need(kind="skill", subject=it.folder) for it in spec.requires.skills if it.folder not in package.skills)
