"""What the owner has granted a Digital Human. It holds secrets, so it is stored sealed."""

import re
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

from deskhand_contracts.permissions import Shell, ShellChange
from deskhand_contracts.redaction import HIDDEN
from deskhand_dhp.config import Config
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.platform.sandbox import has_sandbox
from deskhand_sentences.catalogue import Say
from deskhand_service.encryption import Vault

_NAMES_A_SECRET = re.compile("key|token|secret|pass|pwd|auth(?!or_)|cookie|credential|dsn|connection", re.IGNORECASE)
_HOLDS_A_SECRET = re.compile(r"://[^/\s]*:[^/\s]*@|(?=[\w-]*\d)[\w-]{20}", re.ASCII)


def is_secret(name: str, value: object) -> bool:
    """Neither Halo's format nor a variable says so, and hiding every value would spoil ordinary output."""
    return bool(_NAMES_A_SECRET.search(name) or _HOLDS_A_SECRET.search(str(value)))


class ShellPermission(BaseModel):
    network: bool = False
    unsandboxed: bool = False
    variables: dict[str, str] = {}


class ServerPermission(BaseModel):
    digest: str
    config: Config
    secret_keys: list[str]


class Permissions(BaseModel):
    shell: ShellPermission | None = None
    servers: dict[str, ServerPermission] = {}

    @property
    def may_use_the_shell(self) -> bool:
        return self.shell is not None and (self.shell.unsandboxed or has_sandbox())

    @property
    def shell_has_network(self) -> bool:
        return self.shell is not None and self.may_use_the_shell and (self.shell.network or not has_sandbox())

    @property
    def have_a_way_out(self) -> bool:
        """Past the destination rules."""
        return self.shell_has_network or bool(self.servers)

    def stand_ins(self, proxy: str | None) -> dict[str, str]:
        """Each secret, and what a decider is shown in its place."""
        variables = self.shell.variables.items() if self.shell else ()
        hidden = {value: f"${name}" for name, value in variables if is_secret(name, value) and "{{secret." not in value}
        if proxy and self.have_a_way_out and (address := urlsplit(proxy)).password:
            # Programs are given the proxy. `curl -v` prints both parts in base64, which the redactor knows.
            hidden |= {unquote(it): HIDDEN for it in (address.password, f"{address.username}:{address.password}")}
        return hidden | {str(it.config[key]): HIDDEN for it in self.servers.values() for key in it.secret_keys}


def permissions_of(row: DigitalHumanRow, vault: Vault) -> Permissions:
    sealed = row.sealed_permissions
    return Permissions.model_validate_json(vault.open(sealed)) if sealed else Permissions()


def not_allowed(servers: list[str]) -> str:
    return Say.SERVERS_MISSING(names=", ".join(servers))


def keep(row: DigitalHumanRow, vault: Vault, permissions: Permissions) -> None:
    row.sealed_permissions = vault.seal(permissions.model_dump_json())


def change_shell(row: DigitalHumanRow, vault: Vault, change: ShellChange | None) -> None:
    permissions = permissions_of(row, vault)
    if change:
        before = permissions.shell or ShellPermission()
        variables = {name: value for name, value in (before.variables | change.variables).items() if value is not None}
        permissions.shell = before.model_copy(update=change.model_dump(exclude_unset=True) | {"variables": variables})
    else:
        permissions.shell = None
    keep(row, vault, permissions)


def shown_shell(row: DigitalHumanRow, vault: Vault) -> Shell | None:
    shell = permissions_of(row, vault).shell
    return Shell(**dict(shell) | {"variables": list(shell.variables)}, has_sandbox=has_sandbox()) if shell else None
