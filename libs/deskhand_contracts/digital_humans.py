"""Digital Humans and the workspaces that they live in."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from deskhand_contracts.budgets import Budget
from deskhand_contracts.common import Input, Label, Paging
from deskhand_contracts.drafts import Draft
from deskhand_contracts.models import Model, ModelChoice
from deskhand_contracts.notifications import Audience
from deskhand_contracts.permissions import Folder, Shell, ShellChange
from deskhand_contracts.runs import DeciderName, Run
from deskhand_contracts.scheduler import Schedule
from deskhand_contracts.stores import Provenance
from deskhand_contracts.writes import JournalEntry, Mode
from deskhand_dhp.config import Config, Setting
from deskhand_dhp.fields import WebAddress
from deskhand_dhp.findings import Finding
from deskhand_dhp.policy import Origin, Policy
from deskhand_dhp.spec import BrowserLogin
from deskhand_sentences.coded import Coded


class NewWorkspace(Input):
    name: Label


class Workspace(BaseModel):
    id: str
    name: str
    folder: str


class Placement(BaseModel):
    workspace: Label | None = Field(None, description="A workspace's id or name.")
    name: Label | None = Field(None, description="Instead of the package's name.")


class Language(BaseModel):
    locale: Label | None = Field(None, description="Translates the description and the settings form.")


class DigitalHumanFilter(Paging, Language):
    workspace: Label | None = None
    q: Label | None = Field(None, description="A part of the name.")
    only: Literal["from_a_store", "taken_down"] | None = None


class DigitalHumanName(BaseModel):
    """Enough to choose one by."""

    id: str
    name: str = Field(description="With `locale`, the package's name in that language, unless it has been renamed.")
    name_number: int = Field(description="2 for the second of this name, and so on.")
    workspace_id: str
    team_id: str | None = Field(description="Set if it was built for a team, and works only there.")
    team_names: list[str]


class InstalledPackage(BaseModel):
    name: str
    display_name: str | None
    version: str
    author: str | None
    slug: str | None
    description: str
    digest: str
    skills: list[str]
    provenance: Provenance | None = Field(description="Null if it did not come from a store.")
    later_version: str | None = Field(description="What its store offers, if that is later.")
    earlier_version: str | None = Field(description="What a rollback goes back to.")
    takedown: str | None = Field(description="Set if a store has taken this version down, and says why.")


class Guarantee(Coded):
    name: Literal["writes_held", "only_actions", "once_each", "capped", "verified", "origins", "no_blind_resend"]
    enforced: bool
    detail: str


class NewOrigin(Input):
    origin: Origin


class DigitalHuman(Coded):
    id: str
    name: str
    name_number: int = Field(1, description="2 for the second of this name, and so on.")
    workspace_id: str
    team_id: str | None = Field(description="Set if it was built for a team, and works only there.")
    conversation_id: str | None = Field(description="Set if it speaks for a conversation, and does nothing else.")
    team_names: list[str] = Field(description="Of the teams that it is in.")
    created_at: datetime
    package: InstalledPackage
    state: Literal["idle", "running", "waiting", "paused", "needs_settings"]
    mode: Mode
    mode_reason: str | None = Field(None, description="Why Deskhand changed the mode. Null once you have set it.")
    paused: bool
    paused_reason: str | None
    config: Config = Field(description="The owner's values over the defaults.")
    config_schema: list[Setting]
    missing_settings: list[str]
    secret_settings: list[str]
    policy: Policy = Field(description="The owner's keys, which replace the package's.")
    effective_policy: Policy
    draft_policy: Policy | None = Field(description="`policy`, with what has been learned from its writes.")
    draft: Draft | None = Field(None, description="What that adds, and what is left for you to pick.")
    guarantees: list[Guarantee]
    allowed_origins: list[str]
    site_answers: dict[str, bool] = Field(
        {}, description="Whether its model may send to each site that it asked about."
    )
    budget: Budget
    tools_off: list[str]
    shell: Shell | None = Field(description="Null unless it is granted.")
    folders: list[Folder]
    notify: Audience = Field(description="The owner's choice, else the package's.")
    decider: DeciderName
    only_when_changed: bool = False
    language: str | None = Field(None, description="That of its reports. Null leaves it to the package.")
    model: Model | None = Field(description="Its own model. Without one it uses the default.")
    deadline_minutes: float
    login_profile: str = Field(description="The id of the Digital Human whose login it uses.")
    browser_login: list[BrowserLogin]
    home_url: str | None = Field(description="Where it signs in and tries scripts, unless told otherwise.")
    schedules: list[Schedule]
    has_own_schedules: bool = Field(description="Whether the owner's have replaced the package's.")
    next_due: list[datetime] | None = Field(description="Null if the scheduler does not answer.")
    last_run: Run | None
    warnings: list[Finding]


class DigitalHumanChange(Input):
    """Only the keys that are given change. Null takes a key back to its default."""

    name: Label | None = None
    config: dict[str, JsonValue] | None = Field(None, description="Merged into the present values.")
    mode: Mode | None = None
    paused: bool | None = None
    policy: Policy | None = None
    allowed_origins: list[Origin] | None = Field(None, max_length=500, description="Open whatever the policy says.")
    budget: Budget | None = None
    secret_settings: list[Label] | None = Field(None, description="A setting that stops being secret is cleared.")
    tools_off: list[Literal["browser", "files", "memory", "web"]] | None = None
    shell: ShellChange | None = Field(None, description="Null takes the shell away, and forgets its variables.")
    folders: list[Folder] | None = Field(None, max_length=20)
    notify: Audience | None = None
    decider: DeciderName | None = None
    only_when_changed: bool | None = Field(None, description="Skip a run if what the last one read is the same.")
    language: str | None = Field(None, pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}$", description="Such as `zh-CN`.")
    model: ModelChoice | None = None
    deadline_minutes: float | None = Field(None, gt=0, le=24 * 60)
    login_profile: Label | None = Field(None, description="Share the login of this Digital Human: name or id.")
    schedules: list[Schedule] | None = Field(None, max_length=20, description="Replaces the package's.")


class SiteName(BaseModel):
    site: str = Field(min_length=1, max_length=1000, description="A key of `site_answers`.")


class Trial(Input):
    source: str = Field(description="One function, as in a file for `browser_run`.")
    params: dict[str, JsonValue] = {}
    url: WebAddress | None = Field(None, description="The page to run it in. By default, its `home_url`.")


class TrialResult(BaseModel):
    ok: bool
    value: JsonValue = Field(description="What it returned or, if it is not ok, the error.")
    url: str | None
    notes: list[str]
    held: list[JournalEntry] = Field(description="What it would have sent.")
