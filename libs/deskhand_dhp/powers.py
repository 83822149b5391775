"""What a package may do, to show before it is installed, and to tell whether an update may do more."""

import re
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from deskhand_dhp.config import Config, effective_config
from deskhand_dhp.files import text_of
from deskhand_dhp.inspection.javascript import read_scripts
from deskhand_dhp.package import Package, digest_of
from deskhand_dhp.policy import Action, ActionRequest, Policy, origin_of
from deskhand_dhp.rules import packaged_path
from deskhand_dhp.spec import BUILT_IN_MCPS, Spec, Subscription
from deskhand_dhp.timing import parse_interval

Kind = Literal["any_site", "origin", "any_write", "action", "read", "sends", "shell", "mcp", "trigger"]

_SHELL = re.compile(
    r"\bBash\b|```(?:bash|sh|shell)\b|(?:`|^[ \t]{0,20})(?:gh|git|npm|npx|curl|pip|wc|grep) [\w-]|`(?:cat|mv|printf) ",
    re.M,
)
_TEXTS: dict[Kind, str] = {
    "any_site": "Open any public site",
    "origin": "Open {}",
    "any_write": "Send any write, in the mode Act: it declares no actions",
    "action": "Write with {}",
    "read": "Send {} in every mode, as a read",
    "sends": "A script sends to {}",
    "shell": "Run shell commands, if you grant it the shell",
    "mcp": "Use the MCP server {}",
    "trigger": "Start by itself: {}",
}


class Power(BaseModel, frozen=True):
    kind: Kind
    subject: str = ""
    key: tuple[str, ...] = Field((), description="For an action: what it never does twice.")
    cap: float | None = Field(None, description="For an action: the most calls in a run.")
    writes: int = Field(1, description="For an action: the most writes in a call.")
    again_after: str | None = Field(None, description="For an action: when it may act on an item again.")
    verified: bool = False
    every_seconds: int | None = None
    working_days_only: bool = False

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        said = _TEXTS[self.kind].format(self.subject)
        if self.kind != "action":
            return said
        terms = ["no cap" if self.cap is None else f"at most {self.cap:g} in a run"]
        terms += [f"once for each {', '.join(self.key)}" if self.key else "may repeat"]
        terms += [f"again after {self.again_after}"] if self.again_after else []
        terms += [f"{self.writes} writes in a call"] if self.writes > 1 else []
        terms += ["verified"] if self.verified else []
        return f"{said} ({'; '.join(terms)})"

    def covers(self, other: "Power") -> bool:
        """Whether one who has accepted this has also accepted the other."""
        if self.kind == other.kind == "action" and self.subject == other.subject:
            is_capped = self.cap is None or (other.cap is not None and other.cap <= self.cap)
            is_checked = self.key in ((), other.key) and other.verified >= self.verified
            is_as_rare = other.again_after in (None, self.again_after)
            return is_capped and is_checked and is_as_rare and other.writes <= self.writes
        if self.every_seconds and other.every_seconds:
            return other.every_seconds >= self.every_seconds and other.working_days_only >= self.working_days_only
        return self == other or (self.kind, other.kind) == ("any_write", "action")


def powers_of(package: Package, owners: Policy | None = None, config: Config | None = None) -> list[Power]:
    """As the package has them or, given those, under the owner's policy and settings."""
    spec = package.spec
    policy, values = spec.deskhand.under(owners or Policy()), effective_config(spec.config_schema, config or {})
    powers = [Power(kind="any_site")] if policy.origins is None else []
    powers += [Power(kind="origin", subject=origin) for origin in named_origins(spec, policy)]
    powers += [Power(kind="any_write")] if policy.actions is None else [_action(it, values) for it in policy.actions]
    powers += [Power(kind="read", subject=str(read)) for read in policy.reads or []]
    powers += _sends(package, is_confined=policy.origins is not None)
    powers += [Power(kind="shell")] if uses_shell(package) else []
    powers += _servers(package)
    return [*dict.fromkeys(powers), *map(_trigger, spec.subscriptions)]


def widenings(old: list[Power], new: list[Power]) -> list[Power]:
    same, wider = set(old), []
    limited = [power for power in old if power.kind in ("action", "any_write")]
    triggers = sorted((power for power in old if power.kind == "trigger"), key=lambda it: -(it.every_seconds or 0))
    for power in new:
        # A trigger stands for one other only, or an hourly run could become sixty.
        if power.kind == "trigger" and (had := next((it for it in triggers if it.covers(power)), None)):
            triggers.remove(had)
        elif power.kind == "trigger" or not (power in same or any(it.covers(power) for it in limited)):
            wider.append(power)
    return wider


def named_origins(spec: Spec, policy: Policy) -> list[str]:
    """Even beside "any public site" these matter, since naming a private address opens it."""
    if policy.origins is not None:
        return policy.origins
    addresses = [login.url for login in spec.browser_login] + ([policy.signed_in.url] if policy.signed_in else [])
    addresses += [setting.default for setting in spec.config_schema if setting.type == "url" and setting.default]
    return [origin_of(address) for address in addresses]


def uses_shell(package: Package) -> bool:
    """Most packages that run commands do not declare it."""
    spec = package.spec
    guides = [text_of(data) for name, data in package.files.items() if name.endswith("SKILL.md")]
    guides += [package.script(spec.deskhand.routine)] if spec.deskhand.routine else []
    is_declared = {"bash", "ai-terminal"}.intersection(map(str.lower, spec.permissions))
    return bool(is_declared) or any(map(_SHELL.search, [spec.system_prompt, spec.skill_content or "", *guides]))


def _action(action: Action, values: Config) -> Power:
    cap = values.get(action.max_per_run, 0) if isinstance(action.max_per_run, str) else action.max_per_run
    return Power(
        kind="action",
        subject=packaged_path(action.script or ", ".join(map(_request, action.request))),
        key=tuple(action.key) if action.script else ("item" if action.names_an_item else "request",),
        again_after=action.again_after,
        cap=cap if isinstance(cap, int | float) else None,
        writes=action.writes,
        verified=any(not verify.when for verify in action.verify),
    )


def _request(request: ActionRequest) -> str:
    others = request.other_fields
    return str(request) if others is None else f"{request} and no other field but: {', '.join(others) or 'none'}"


def _sends(package: Package, *, is_confined: bool) -> Iterator[Power]:
    """Each write and, where no origins hold it in, each other host."""
    for name, operations in read_scripts(package).items():
        if any(operation.kind == "unreadable" for operation in operations):
            mark = digest_of({name: package.files.get(name, b"")})[:8]
            yield Power(kind="sends", subject=f"wherever {name} says ({mark}, not read)")
        for operation in operations:
            if operation.is_write:
                yield Power(kind="sends", subject=f"{operation.what.partition('?')[0]} ({operation.method})")
            elif operation.kind == "request" and operation.host and not is_confined:
                yield Power(kind="sends", subject=operation.host)


def _servers(package: Package) -> Iterator[Power]:
    if server := package.spec.mcp_server:
        yield Power(kind="mcp", subject=" ".join([server.command, *server.args]))
    for mcp in package.spec.requires.mcps:
        bundled = {name: data for name, data in package.files.items() if name.startswith(f"mcps/{mcp.id}/")}
        if bundled:
            # Any change to a program that runs outside the browser is a new power.
            yield Power(kind="mcp", subject=f"{mcp.id} (bundled, {digest_of(bundled)[:8]})")
        elif mcp.id not in BUILT_IN_MCPS:
            yield Power(kind="mcp", subject=mcp.id)


def _trigger(subscription: Subscription) -> Power:
    kind, config = subscription.source.type, subscription.source.config
    if kind != "schedule":
        return Power(kind="trigger", subject=" ".join(filter(None, [kind, config.url, config.path, config.pattern])))
    every, days = subscription.every, (", on working days" if config.workday_calendar else "")
    return Power(
        kind="trigger",
        subject=f"every {every}{days}" if every else f"cron {config.cron}{days}",
        every_seconds=int(parse_interval(every).total_seconds()) if every else None,
        working_days_only=config.workday_calendar,
    )
