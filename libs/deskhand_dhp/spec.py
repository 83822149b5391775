"""The fields of spec.yaml."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from deskhand_dhp.config import Setting
from deskhand_dhp.fields import FilledText, InnerPath, Name, Section, Text, WebAddress, as_written
from deskhand_dhp.filters import Filter
from deskhand_dhp.policy import Policy
from deskhand_dhp.timing import Cron, Interval

BUILT_IN_MCPS = ("ai-browser", "web-search")

ChannelKind = Literal["email", "wecom", "dingtalk", "feishu", "webhook"]

_SLUG = re.compile(r"([a-z0-9]+(-+[a-z0-9]+)*/)?[a-z0-9]+(-+[a-z0-9]+)*")


def _slug(text: str) -> str:
    if not _SLUG.fullmatch(text):
        raise ValueError("must be lower-case letters, digits and inner hyphens, or author/id")
    return text


def _id_alone(value: Any) -> Any:
    return {"id": value} if isinstance(value, str) else value


class MemoryField(Section):
    type: Name
    description: Text | None = None


class SourceConfig(Section):
    """The keys of every source type. Each type reads its own."""

    every: Interval | None = None
    cron: Cron | None = None
    workday_calendar: bool = False
    path: Text | None = None
    secret: Text | None = None
    pattern: Text | None = None
    url: Text | None = None
    selector: Text | None = None
    watch: JsonValue = None


class Source(Section):
    type: Literal["schedule", "webhook", "file", "rss", "webpage", "custom", "wecom"]
    config: SourceConfig = Field(default_factory=SourceConfig)


class Frequency(Section):
    default: Interval
    min: Interval | None = None
    max: Interval | None = None


class Subscription(Section):
    id: Name | None = None
    source: Source
    frequency: Frequency | None = None
    config_key: Name | None = None

    @property
    def every(self) -> str | None:
        """`every` wins over `cron`, and `cron` over the frequency's default."""
        config = self.source.config
        return config.every or (self.frequency.default if self.frequency and not config.cron else None)

    @property
    def secrets(self) -> list[str]:
        """With any that was written a level or two too high. It does nothing there, and is a secret all the same."""
        misplaced = (as_written((part.model_extra or {}).get("secret")) for part in (self, self.source))
        return [secret for secret in (self.source.config.secret, *misplaced) if secret and isinstance(secret, str)]

    @model_validator(mode="after")
    def _schedule_has_a_time(self) -> Self:
        config = self.source.config
        if self.source.type == "schedule" and not (config.every or config.cron or self.frequency):
            raise ValueError("a schedule needs 'every' or 'cron' under source.config")
        if self.source.type in ("rss", "webpage") and not (config.url or self.config_key):
            raise ValueError("needs a 'url' under source.config, or a 'config_key'")
        return self


class RequiredSkill(Section):
    id: InnerPath
    reason: Text | None = None
    bundled: bool = False
    files: list[InnerPath] = Field(default_factory=list)

    @property
    def folder(self) -> str:
        """Its name under skills/. One that comes from a store may be named author/id."""
        return self.id.rpartition("/")[2]


class RequiredMcp(Section):
    id: Name
    reason: Text | None = None
    bundled: bool = False
    enabled: bool = True


class Requires(Section):
    skills: list[Annotated[RequiredSkill, BeforeValidator(_id_alone)]] = Field(default_factory=list)
    mcps: list[Annotated[RequiredMcp, BeforeValidator(_id_alone)]] = Field(default_factory=list)

    @property
    def servers(self) -> list[str]:
        """The ids of the MCP servers that are neither built in nor turned off."""
        return list(dict.fromkeys(mcp.id for mcp in self.mcps if mcp.enabled and mcp.id not in BUILT_IN_MCPS))


class BrowserLogin(Section):
    url: WebAddress
    label: FilledText


class Notify(Section):
    system: bool = True
    channels: list[ChannelKind] = Field(default_factory=list)


class Output(Section):
    notify: Notify | None = None
    format: Text | None = None


class Escalation(Section):
    enabled: bool = True
    timeout_hours: Annotated[float, Field(gt=0, le=87_600)] | None = None


class McpServer(Section):
    transport: Literal["stdio", "sse", "streamable-http"] = "stdio"
    command: FilledText
    args: list[Text] = Field(default_factory=list)
    env: dict[str, Text] = Field(default_factory=dict)
    headers: dict[str, Text] = Field(default_factory=dict)
    cwd: Text | None = None


Slug = Annotated[Name, AfterValidator(_slug)]


class Store(Section):
    slug: Slug | None = None
    category: Text | None = None
    tags: list[Text] = Field(default_factory=list)
    locale: Text | None = None
    min_app_version: Text | None = None
    license: Text | None = None
    homepage: Text | None = None
    repository: Text | None = None
    meta: dict[str, JsonValue] = Field(default_factory=dict)


class SettingTranslation(Section):
    label: Text | None = None
    description: Text | None = None
    placeholder: Text | None = None
    options: dict[str, Text] = Field(default_factory=dict)


class LoginTranslation(Section):
    label: Text | None = None


class Translation(Section):
    name: Text | None = None
    description: Text | None = None
    config_schema: dict[str, SettingTranslation] = Field(default_factory=dict)
    browser_login: dict[str, LoginTranslation] = Field(default_factory=dict)


class Spec(Section):
    name: Name
    version: Name
    author: Name | None = None
    description: FilledText
    type: Literal["automation", "skill", "mcp", "extension"]
    system_prompt: Text = ""
    spec_version: Text | None = None
    display_name: Text | None = None
    icon: Text | None = None
    recommended_model: Text | None = None
    config_schema: list[Setting] = Field(default_factory=list)
    memory_schema: dict[str, MemoryField] = Field(default_factory=dict)
    subscriptions: list[Subscription] = Field(default_factory=list, max_length=100)
    filters: list[Filter] = Field(default_factory=list)
    requires: Requires = Field(default_factory=Requires)
    permissions: list[Text] = Field(default_factory=list)
    browser_login: list[BrowserLogin] = Field(default_factory=list)
    output: Output | None = None
    escalation: Escalation = Field(default_factory=Escalation)
    mcp_server: McpServer | None = None
    skill_content: Text | None = None
    # Contents by name or, as a store serves it, the names of files beside the spec.
    skill_files: dict[InnerPath, Text] | list[InnerPath] = Field(default_factory=dict)
    store: Store = Field(default_factory=Store)
    i18n: dict[str, Translation] = Field(default_factory=dict)
    deskhand: Policy = Field(default_factory=Policy)
