"""What a Digital Human has only if its owner gives it: the shell, folders, MCP servers and a search provider."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue, StringConstraints, model_validator

from deskhand_contracts.common import Id, Input
from deskhand_contracts.models import ApiKey
from deskhand_contracts.triggers import Line
from deskhand_dhp.config import Setting
from deskhand_dhp.fields import WebAddress

VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,99}$")]
VariableValue = Annotated[str, StringConstraints(max_length=20_000, pattern=r"^[^\x00]*$")]


class Folder(Input):
    path: Line = Field(description="On the server. The file tools may read it, and a trigger may watch it.")
    writable: bool = Field(False, description="For the shell.")


class ShellChange(Input):
    """Giving it grants the shell. Only the keys that are given change."""

    network: bool = False
    unsandboxed: bool = Field(False, description="Where there is no sandbox, run commands as Deskhand's own user.")
    variables: dict[VariableName, VariableValue | None] = Field(
        {}, max_length=50, repr=False, description="Merged, and null removes one. `{{secret.KEY}}` is a secret setting."
    )


class Shell(BaseModel):
    network: bool
    unsandboxed: bool
    variables: list[str]
    has_sandbox: bool = Field(description="Whether bubblewrap works on the server.")


class McpConsent(Input):
    digest: Id = Field(description="The server's, as it was shown. When the server changes, the consent ends.")
    config: dict[str, JsonValue] = Field({}, repr=False, description="Merged into the present values.")


class McpServer(BaseModel):
    """One that a Digital Human requires."""

    id: str
    state: Literal["missing", "needs_consent", "allowed"]
    is_bundled: bool
    digest: str | None = None
    description: str = ""
    transport: str = ""
    command: str = Field("", description="What is started or called, with each `{{config.KEY}}` that it is given.")
    config_schema: list[Setting] = []
    config_given: list[str] = Field([], description="The keys that have a value. Values are not shown.")


class Addon(BaseModel):
    """A skill or an MCP server that is installed in a workspace."""

    id: str
    workspace_id: str
    type: Literal["skill", "mcp"]
    name: str
    version: str
    description: str


class SearchChoice(Input):
    provider: Literal["searxng", "brave"]
    url: WebAddress | None = Field(None, description="Of the SearXNG server.")
    api_key: ApiKey | None = Field(None, repr=False, description="Brave's.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.url if self.provider == "searxng" else self.api_key):
            raise ValueError("SearXNG needs a 'url', and Brave an 'api_key'")
        return self


class SearchProvider(BaseModel):
    provider: Literal["searxng", "brave"] | None
    url: str | None
