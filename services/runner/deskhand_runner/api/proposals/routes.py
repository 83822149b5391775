"""The API for proposals, which carries one out when the owner confirms it."""

from functools import partial

from sqlmodel import Session, select

from deskhand_contracts.common import Page
from deskhand_contracts.digital_humans import DigitalHumanChange, Placement
from deskhand_contracts.proposals import Effect, NewProposal, PackageProposal, Proposal, ProposalFilter, ProposedAction
from deskhand_contracts.runs import Answer, Wait, is_conversation, is_team
from deskhand_dhp.files import MAX_PACKED_BYTES
from deskhand_runner.api.paging import page_of
from deskhand_runner.api.proposals import preview
from deskhand_runner.api.proposals.preview import effect_of, effect_of_package, fingerprint, parsed, state_of
from deskhand_runner.api.runs.questions import answer_question
from deskhand_runner.conversations import proposals
from deskhand_runner.db.queries import lock_conversation
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import Plan, ProposalRow, TokenRow
from deskhand_runner.digital_humans import install
from deskhand_runner.digital_humans.changes import apply_change
from deskhand_runner.digital_humans.lessons.confirming import begin_lesson
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.workspaces.queries import find_workspace
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams import deleting
from deskhand_sentences.catalogue import Say
from deskhand_service.app import API
from deskhand_service.errors import Conflict
from deskhand_service.ids import new_id
from deskhand_service.routes import Routes, Upload

route = Routes(API, "Proposals")


@route("POST", "/proposals", 201, scope="operate")
async def propose(context: Context, body: NewProposal, caller: TokenRow) -> Proposal:
    """Asks the owner to make a change, to delete something, or to give an answer."""
    plan = Plan(body=body.body, subject_was=await context.db.read(state_of, body.target_id))
    return await _add(context, caller, body.action, body.target_id, plan, await effect_of(context, body), body.reason)


@route("POST", "/package-proposals", 201, MAX_PACKED_BYTES, scope="operate")
async def propose_package(
    context: Context, packages: Packages, upload: Upload, query: PackageProposal, caller: TokenRow
) -> Proposal:
    """Asks the owner to install these very bytes, as a new Digital Human or over an installed one."""
    row = await context.digital_human(query.digital_human_id) if query.digital_human_id else None
    package = await install.receive(packages, upload)
    effect = await effect_of_package(context, packages, package, row)
    if row:
        effect.replaces_edits = row.is_edited
        plan = Plan(digest=package.digest, subject_was=fingerprint(row))
        return await _add(context, caller, "update", row.id, plan, effect, query.reason)
    plan = Plan(digest=package.digest, workspace_id=(await context.db.read(find_workspace, query.workspace)).id)
    if is_conversation(caller.id):
        _, speaker = await context.db.write(lock_conversation, caller.id)
        effect.shares_login = bool(speaker.sign_in.origins and package.spec.browser_login)
        plan.login_of = speaker.id if effect.shares_login else None
    return await _add(context, caller, "install", None, plan, effect, query.reason)


@route("GET", "/proposals")
async def list_proposals(context: Context, query: ProposalFilter, caller: TokenRow) -> Page[Proposal]:
    """Those of the last 30 days. With `status=open`, those that wait for the owner."""
    rows = select(ProposalRow).filter_by(**query.model_dump(include={"status", "conversation_id"}, exclude_none=True))
    return await page_of(context, rows, ProposalRow.id, query, partial(_as_shown_to, caller, context))


@route("GET", "/proposals/{id}")
async def get_proposal(context: Context, id: str, caller: TokenRow) -> Proposal:
    return await context.db.read(lambda session: _as_shown_to(caller, context, session, get(session, ProposalRow, id)))


@route("POST", "/proposals/{id}/confirm")
async def confirm_proposal(context: Context, packages: Packages, runs: Runs, id: str) -> Proposal:
    """Carries it out. 409 if it would now do anything other than its `effect` says."""
    return proposals.view(await _confirm(context, packages, runs, id))


@route("POST", "/proposals/{id}/decline")
async def decline_proposal(context: Context, id: str) -> Proposal:
    return proposals.view(await context.db.write(proposals.close, context.clock.now(), id, "declined"))


async def _add(
    context: Context,
    caller: TokenRow,
    action: ProposedAction,
    target_id: str | None,
    plan: Plan,
    effect: Effect,
    reason: str,
) -> Proposal:
    row = ProposalRow(
        id=new_id("prop"),
        action=action,
        target_id=target_id,
        plan=plan,
        effect=effect,
        proposer=caller.name,
        conversation_id=caller.id if is_conversation(caller.id) else None,
        reason=reason,
        created_at=context.clock.now(),
    )

    def add(session: Session) -> Proposal:
        return _as_shown_to(caller, context, session, get(session, ProposalRow, proposals.add(session, row)))

    return await context.db.write(add)


def _as_shown_to(caller: TokenRow, context: Context, session: Session, row: ProposalRow) -> Proposal:
    """The lines that an update would remove are the installed package's, which may hold a secret."""
    proposal = proposals.view(row).model_copy(deep=True)
    proposal.is_outdated = preview.is_outdated(session, context, row)
    if row.action == "update" and "manage" not in caller.scopes:
        for file in proposal.effect.files:
            file.difference = None
    return proposal


async def _confirm(context: Context, packages: Packages, runs: Runs, id: str) -> ProposalRow:
    """Exactly as the owner was shown it. The proposal is closed last, and each step can be repeated."""
    row = await context.db.read(proposals.get_open, id)
    target, made_id = row.target_id or "", None
    match row.action:
        case "change":
            await context.db.write(_change, context, row)
        case "answer":
            await answer_question(context, runs, target, parsed(Answer, row.plan.body), Wait(), id)
        case "delete":
            if await context.db.read(state_of, target) not in (row.plan.subject_was, ""):
                raise Conflict(Say.PROPOSAL_OUTDATED())
            delete = deleting.dissolve if is_team(target) else deleting.delete_digital_human
            await delete(context, runs, target)
        case "update":
            await _update(context, packages, row)
        case "install":
            made_id = await _install(context, packages, row)
    return await context.db.write(proposals.close, context.clock.now(), id, "confirmed", made_id)


def _change(session: Session, context: Context, row: ProposalRow) -> None:
    before = state_of(session, id := row.target_id or "")
    differences = preview.change(session, context, id, row.plan.body).differences
    if any(before != row.plan.subject_was or difference not in row.effect.differences for difference in differences):
        raise Conflict(Say.PROPOSAL_OUTDATED())
    # The owner has seen this change, so it does not outdate the other changes that wait.
    for other in session.exec(select(ProposalRow).filter_by(status="open", action="change", target_id=id)):
        if other.plan.subject_was == before:
            other.plan = other.plan.model_copy(update={"subject_was": state_of(session, id)})


async def _update(context: Context, packages: Packages, row: ProposalRow) -> None:
    installed = await context.digital_human(row.target_id or "")
    if installed.digest != row.plan.digest and fingerprint(installed) != row.plan.subject_was:
        raise Conflict(Say.PROPOSAL_OUTDATED())
    package = await packages.get(row.plan.digest)
    await install.update_by_hand(
        context, installed, package, begin_lesson if row.effect.lesson else None, is_edited=True
    )


async def _install(context: Context, packages: Packages, row: ProposalRow) -> str:
    package = await packages.get(row.plan.digest)
    id = await install.create(context, package, Placement(workspace=row.plan.workspace_id), row.id)
    if row.plan.login_of:
        shared = DigitalHumanChange(login_profile=row.plan.login_of)
        await context.db.write(apply_change, context.vault, context.settings, id, shared)
    return id
