"""The arguments of the tools that operate Deskhand. Each docstring is its tool's description."""

from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic.alias_generators import to_camel

from deskhand_contracts.proposals import Reason
from deskhand_contracts.writes import Mode
from deskhand_dhp.timing import Cron, Interval


class Arguments(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, extra="forbid")


class Timed(Arguments):
    every: Interval | None = Field(None, description="A schedule such as 30m")
    cron: Cron | None = Field(None, description="A schedule such as 0 9 * * 1, in the owner's time zone")


class Rescheduled(Timed):
    scheduled: bool | None = Field(None, description="false takes the schedule away")
    reason: Reason = Field("", description="For the owner, if this becomes a proposal")


class ListTeams(Arguments):
    """List the saved teams."""


class TeamStatus(Arguments):
    """See a team's members, schedule and last run, with its report."""

    team_id: str = Field(description="Its id or name")


class RunTeam(TeamStatus):
    """Start a run of a saved team. It does not wait for the end."""

    instruction: str = Field("", max_length=20_000, description="A brief for this run alone")


class ChangeTeam(Rescheduled, TeamStatus):
    """Change a saved team: its schedule, name, goal or budget. Give only what changes."""

    name: str | None = None
    goal: str | None = None
    budget: dict[str, JsonValue] | None = Field(None, description="{per_run, per_day}, each {steps, tokens, usd}")


class ListDigitalHumans(Arguments):
    """List the Digital Humans."""


class DigitalHumanStatus(Arguments):
    """See a Digital Human's mode, settings, policy, schedule and last run, with its report."""

    digital_human_id: str = Field(description="Its id or name")


class RunDigitalHuman(DigitalHumanStatus):
    """Start a run of a Digital Human. run_status gives its report."""

    instruction: str = Field("", max_length=20_000, description="A brief for this run alone")


class CreateDigitalHuman(Timed):
    """Make a Digital Human of instructions. It starts in rehearsal."""

    name: str
    description: str = Field(description="One line")
    instructions: str = Field(description="What it does in each run, and what it reports")
    sign_in_url: str | None = Field(None, description="Only for a system that needs the owner's login")


class ChangeDigitalHuman(Rescheduled, DigitalHumanStatus):
    """Change a Digital Human. Give only what changes. Whatever lets it do more becomes a proposal."""

    name: str | None = None
    paused: bool | None = None
    mode: Mode | None = None
    config: dict[str, JsonValue] | None = Field(None, description="Settings, by key")
    budget: dict[str, JsonValue] | None = Field(None, description="{per_run, per_day}, each {steps, tokens, usd}")
    policy: dict[str, JsonValue] | None = Field(None, description="Keys of the deskhand block, replacing the owner's")
    allowed_origins: list[str] | None = None


class Delete(Arguments):
    """Propose to delete a Digital Human, or to dissolve a team."""

    id: str
    reason: Reason = ""


class RunStatus(Arguments):
    """See a run's status and report."""

    run_id: str
    wait: float = Field(0, ge=0, le=120, description="Seconds to wait for its end")


class StopRun(Arguments):
    """Stop a run."""

    run_id: str


class ListQuestions(Arguments):
    """List the questions that wait for the owner."""


class ProposeAnswer(Arguments):
    """Propose an answer to a question. Only the owner can give it."""

    question_id: str
    choice: str | None = None
    text: str | None = None
