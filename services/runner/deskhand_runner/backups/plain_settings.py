"""Settings are sealed together with the secrets among them. A backup also holds them without those, unsealed."""

import re

import httpx
from pydantic import BaseModel
from sqlmodel import Session, col

from deskhand_contracts.models import ModelChoice
from deskhand_contracts.permissions import SearchChoice
from deskhand_contracts.teams import TeamLimits
from deskhand_dhp.config import Config
from deskhand_runner.db.queries import digital_humans
from deskhand_runner.db.tables import DigitalHumanRow, PreferenceRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.permissions import Permissions, is_secret, permissions_of
from deskhand_runner.platform import web_search
from deskhand_runner.platform.models.choices import DEFAULT_MODEL, open_choice
from deskhand_runner.teams.limits import team_limits
from deskhand_service.encryption import Vault

# Halo has no type for secrets, so its packages ask for them as plain text. Narrow, so that `keywords` is kept.
_NAMES_A_SECRET = re.compile("pass(word|wd|phrase)|pwd|secret|token|(^|[_-]|api)key$|cookie|credential", re.IGNORECASE)
_HOLDS_A_PASSWORD = re.compile(r"://[^/\s]*:[^/\s]*@")


class OwnSettings(BaseModel):
    config: Config = {}
    model: ModelChoice | None = None
    permissions: Permissions = Permissions()


class PlainSettings(BaseModel):
    digital_humans: dict[str, OwnSettings] = {}
    model: ModelChoice | None = None
    search: SearchChoice | None = None
    team_limits: TeamLimits | None = None
    left_out: list[str] = []
    """Each secret, in words."""


def plain_settings(session: Session, vault: Vault) -> PlainSettings:
    plain = PlainSettings(team_limits=team_limits(session, vault))
    if default := session.get(PreferenceRow, DEFAULT_MODEL):
        plain.model = _model(open_choice(vault, default.sealed_value), "the default model", plain.left_out)
    if search := web_search.chosen(session, vault):
        plain.search = _search(search, plain.left_out)
    for row in session.exec(digital_humans().order_by(col(DigitalHumanRow.id))):
        own = plain.digital_humans[row.id] = OwnSettings(config=effective.own_config(row, vault))
        declared = [*row.secret_settings, *effective.secret_keys(row)]
        for key in [key for key, value in own.config.items() if key in declared or _looks_secret(key, value)]:
            del own.config[key]
            plain.left_out.append(f"the setting {key} of {row.name}")
        if row.sealed_model:
            own.model = _model(open_choice(vault, row.sealed_model), f"the model of {row.name}", plain.left_out)
        own.permissions = _permissions(permissions_of(row, vault), row.name, plain.left_out)
    return plain


def _looks_secret(key: str, value: object) -> bool:
    return isinstance(value, str) and bool(_NAMES_A_SECRET.search(key) or _HOLDS_A_PASSWORD.search(value))


def _model(choice: ModelChoice, whose: str, left_out: list[str]) -> ModelChoice:
    if choice.api_key:
        left_out.append(f"the API key of {whose}")
    return choice.model_copy(update={"api_key": None})


def _search(choice: SearchChoice, left_out: list[str]) -> SearchChoice | None:
    if choice.provider != "searxng":
        left_out.append("the API key of the search provider, which is now off")
        return None
    url = httpx.URL(choice.url or "")
    if url.userinfo:
        left_out.append("the password of the search provider")
    return SearchChoice(provider=choice.provider, url=str(url.copy_with(userinfo=b"")))


def _permissions(permissions: Permissions, name: str, left_out: list[str]) -> Permissions:
    if shell := permissions.shell:
        for variable in [variable for variable, value in shell.variables.items() if is_secret(variable, value)]:
            del shell.variables[variable]
            left_out.append(f"the shell variable {variable} of {name}")
    for id, server in permissions.servers.items():
        for key in server.secret_keys:
            del server.config[key]
            left_out.append(f"the setting {key} of the MCP server {id} of {name}")
        if server.secret_keys:  # The consent ends, so that the owner is asked for those values again.
            server.digest, server.secret_keys = "", []
    return permissions
