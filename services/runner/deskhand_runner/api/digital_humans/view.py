"""A Digital Human as the API shows it."""

from collections.abc import Iterator
from typing import Any

from sqlmodel import Session, col, select

from deskhand_contracts.digital_humans import DigitalHuman, InstalledPackage
from deskhand_contracts.runs import Status
from deskhand_contracts.scheduler import SchedulerClient
from deskhand_contracts.writes import Mode
from deskhand_dhp.config import fitting
from deskhand_dhp.findings import Finding
from deskhand_dhp.policy import Policy
from deskhand_dhp.translation import translated
from deskhand_runner.api.triggers.due_times import with_due_times
from deskhand_runner.db.queries import name_number, solo_runs, unfinished_run
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, MemberRow, RunRow, TeamRow
from deskhand_runner.digital_humans import effective, permissions
from deskhand_runner.digital_humans.drafts.draft import draft_of
from deskhand_runner.digital_humans.guarantees import NO_ACTIONS, guarantees
from deskhand_runner.digital_humans.permissions import permissions_of
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.choices import open_choice, shown
from deskhand_runner.platform.notifications.outbox import audience_of
from deskhand_runner.runs.view import view_run
from deskhand_sentences.catalogue import Say


async def view_digital_human(
    context: Context, scheduler: SchedulerClient, id: str, locale: str | None = None
) -> DigitalHuman:
    view = await context.db.read(lambda s: describe(s, context, get(s, DigitalHumanRow, id), locale))
    return await with_due_times(scheduler, view) if view.schedules and not view.paused else view


def describe(session: Session, context: Context, row: DigitalHumanRow, locale: str | None = None) -> DigitalHuman:
    spec = translated(row.spec, locale) if locale else row.spec
    missing, secret = effective.missing(row, context.vault), effective.secret_keys(row)
    policy, mode = effective.policy(row), Mode(row.mode)
    draft_policy, draft = draft_of(session, row)
    runs = solo_runs(row.id).where(RunRow.skipped_ticks == 0)
    going = unfinished_run(session, row.id)
    last = going or session.exec(runs.order_by(col(RunRow.id).desc()).limit(1)).first()
    teams = select(TeamRow.name).join(MemberRow).where(MemberRow.digital_human_id == row.id)
    return DigitalHuman(
        id=row.id,
        name=row.name,
        name_number=name_number(session, row),
        workspace_id=row.workspace_id,
        team_id=row.team_id,
        conversation_id=row.conversation_id,
        team_names=list(session.exec(teams.order_by(col(TeamRow.id)))),
        created_at=row.created_at,
        package=InstalledPackage(
            name=spec.name,
            display_name=spec.display_name,
            version=spec.version,
            slug=spec.store.slug,
            author=spec.author,
            description=spec.description,
            digest=row.digest,
            skills=list(row.skills),
            provenance=row.provenance,
            earlier_version=row.earlier.version if row.earlier else None,
            **dict(row.news),
        ),
        state=_state(row, going, missing),
        mode=mode,
        mode_reason=row.mode_reason,
        paused=row.paused,
        paused_reason=row.paused_reason,
        config=effective.shown_config(row, context.vault),
        config_schema=[
            it.model_copy(update={"default": None}) if it.key in secret else it for it in spec.config_schema
        ],
        missing_settings=missing,
        secret_settings=secret,
        policy=row.policy,
        effective_policy=policy,
        draft_policy=draft_policy,
        draft=draft,
        guarantees=list(guarantees(mode, policy, permissions_of(row, context.vault))),
        allowed_origins=row.allowed_origins,
        site_answers=row.site_answers,
        budget=row.budget,
        tools_off=row.tools_off,
        shell=permissions.shown_shell(row, context.vault),
        folders=row.folders,
        notify=audience_of(row),
        decider=effective.decider(row),
        only_when_changed=row.only_when_changed,
        language=row.language,
        model=shown(open_choice(context.vault, row.sealed_model)) if row.sealed_model else None,
        deadline_minutes=row.deadline_minutes or context.settings.deadline_minutes,
        login_profile=row.login_profile,
        browser_login=spec.browser_login,
        home_url=effective.reach(row, context.vault).home,
        schedules=effective.schedules(row),
        has_own_schedules=row.schedules is not None,
        next_due=[],
        last_run=view_run(session, last) if last else None,
        warnings=[
            *_takedown_warnings(row),
            *row.warnings,
            *_setting_warnings(context, row, missing),
            *_mode_warnings(row.id, mode, policy),
        ],
    )


def _takedown_warnings(row: DigitalHumanRow) -> Iterator[Finding]:
    if row.news.takedown:
        yield Finding(field="package", message=f"a store has taken down {row.news.takedown}")


def _mode_warnings(id: str, mode: Mode, policy: Policy) -> Iterator[Finding]:
    if mode == Mode.REHEARSE:
        return
    if policy.actions is None:
        yield Finding(field="mode", message=NO_ACTIONS.format(id=id))
    for action in policy.actions or []:
        if action.script and not action.key:
            yield Finding(field="policy", message=Say.MAY_REPEAT(name=action.label))


def _state(row: DigitalHumanRow, going: RunRow | None, missing: list[str]) -> Any:
    if going:
        return "waiting" if going.status == Status.WAITING else "running"
    if row.paused:
        return "paused"
    return "needs_settings" if missing else "idle"


def _setting_warnings(context: Context, row: DigitalHumanRow, missing: list[str]) -> Iterator[Finding]:
    own = effective.own_config(row, context.vault)
    for setting in row.spec.config_schema:
        if setting.key in own and fitting(setting, own[setting.key]) is None:
            yield Finding(field=setting.key, message="your value does not fit this version, and is not used")
        if setting.key in missing:
            yield Finding(field=setting.key, message=Say.REQUIRED_TO_RUN())
