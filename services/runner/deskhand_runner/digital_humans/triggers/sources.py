"""What a trigger comes to: the owner's values, else the settings that the package names, else the package's own."""

import re
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import Session, select

from deskhand_contracts.browser import Destinations
from deskhand_contracts.runs import is_team
from deskhand_contracts.scheduler import Source
from deskhand_contracts.triggers import hook_path
from deskhand_dhp.fields import web_address
from deskhand_dhp.patterns import compiled_glob
from deskhand_dhp.policy import origin_of
from deskhand_dhp.spec import SourceConfig, Subscription
from deskhand_runner.db.tables import DigitalHumanRow, MemberRow, TeamRow, TriggerRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.triggers.queries import subscriptions_of, triggers_of
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.workspaces.queries import folder_of
from deskhand_service.encryption import Vault

USUAL_INTERVAL = "15m"
# Halo's packages offer this setting for a hook's path, and do not name it as a `config_key`.
_HOOK_PATH_SETTING = "webhook_path"


@dataclass
class ResolvedTrigger:
    row: TriggerRow
    source: Source
    subscription: Subscription | None
    setting: str | None = None
    """The one that holds its path or address."""
    problem: str | None = None
    wanted_folder: str | None = None

    @property
    def is_enabled(self) -> bool:
        return self.row.own.enabled is not False


def sources_of(session: Session, context: Context, target_id: str) -> list[Source]:
    return [it.source for it in resolved_triggers(session, context, target_id) if it.is_enabled and not it.problem]


def resolved_trigger(session: Session, context: Context, row: TriggerRow) -> ResolvedTrigger:
    return next(it for it in resolved_triggers(session, context, row.target_id) if it.row.id == row.id)


def resolved_triggers(session: Session, context: Context, target_id: str) -> list[ResolvedTrigger]:
    if not (rows := triggers_of(session, target_id)):
        return []
    owner = None if is_team(target_id) else session.get_one(DigitalHumanRow, target_id)
    members = select(DigitalHumanRow).join(MemberRow).where(MemberRow.team_id == target_id)
    allowed = [Path(folder.path) for it in ([owner] if owner else session.exec(members)) for folder in it.folders]
    workspace = folder_of(context.settings, (owner or session.get_one(TeamRow, target_id)).workspace_id)
    found = [_merged(context.vault, row, owner) for row in rows]
    for it in found:
        try:
            _complete(it, workspace, allowed)
        except (ValueError, OSError, RuntimeError) as error:
            it.problem = f"It cannot work: {error}."
    return found


def _merged(vault: Vault, row: TriggerRow, owner: DigitalHumanRow | None) -> ResolvedTrigger:
    own, subscription = row.own, subscriptions_of(owner.spec).get(row.name) if owner and row.is_packaged else None
    packaged, setting, value = subscription.source.config if subscription else SourceConfig(), None, None
    if owner and subscription:
        offers_a_path = row.type == "webhook" and any(it.key == _HOOK_PATH_SETTING for it in owner.spec.config_schema)
        is_the_only_hook = sum(it.source.type == "webhook" for it in owner.spec.subscriptions) == 1
        setting = subscription.config_key or (_HOOK_PATH_SETTING if offers_a_path and is_the_only_hook else None)
        value = str(effective.shown_config(owner, vault).get(setting or "", "")).strip()
    source = Source(id=row.id, name=row.name, type=row.type)
    source.filters = own.filters if own.filters is not None else owner.spec.filters if owner and subscription else []
    if row.type in ("rss", "webpage"):
        source.url = own.url or value or packaged.url
        source.every = own.every or (subscription and subscription.every) or USUAL_INTERVAL
    else:
        source.path = own.path or value or packaged.path
    if row.type == "webhook":
        source.secret = (not row.is_secret_chosen and packaged.secret) or vault.open(row.sealed_secret)
    elif row.type == "file":
        source.pattern = own.pattern or packaged.pattern
    elif row.type == "webpage":
        source.selector, source.watch = own.selector or packaged.selector, packaged.watch
    return ResolvedTrigger(row, source, subscription, setting)


def _complete(it: ResolvedTrigger, workspace: Path, allowed: list[Path]) -> None:
    source = it.source
    if it.setting and not (source.path or source.url) and source.type != "webhook":
        raise ValueError(f"the setting {it.setting} has no value")
    if source.type == "webhook":
        source.path = hook_path(source.path or source.id)
    elif source.type == "file":
        _place_folder(it, workspace, allowed)
    elif not source.url:
        raise ValueError("it has no 'url'")
    else:
        try:
            origins = [origin_of(web_address(source.url))]
        except ValueError as error:
            raise ValueError(f"its url {error}") from None
        source.destinations = Destinations(named=origins, named_by_owner=origins if it.row.own.url else [])


def _place_folder(it: ResolvedTrigger, workspace: Path, allowed: list[Path]) -> None:
    """A path may be a folder, a file, or a folder with a pattern after it. So may a pattern that is absolute."""
    source = it.source
    if (source.pattern or "").startswith(("/", "~")):
        source.path, source.pattern = source.pattern, None
    written = Path(source.path or ".").expanduser()
    wild = next((n for n, part in enumerate(written.parts) if re.search(r"[*?]", part)), len(written.parts))
    folder = workspace.joinpath(*written.parts[:wild]).resolve()
    source.pattern = "/".join(written.parts[wild:]) or source.pattern
    source.path = str(folder)
    if not any(folder.is_relative_to(root) for root in (workspace, *allowed)):
        it.wanted_folder = source.path
        raise ValueError(f"{folder} is neither in the workspace nor among the folders that you allowed")
    if folder.is_file():
        source.path, source.pattern = str(folder.parent), folder.name
    compiled_glob(source.pattern or "")
