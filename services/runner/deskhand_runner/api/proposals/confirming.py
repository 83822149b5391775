"""Carries a proposal out, exactly as the owner was shown it. It is closed last, and each step can be repeated."""

from sqlmodel import Session, select

from deskhand_contracts.digital_humans import DigitalHumanChange, Placement
from deskhand_contracts.runs import Answer, Wait, is_team
from deskhand_runner.api.proposals import preview
from deskhand_runner.api.runs.questions import answer_question
from deskhand_runner.conversations import proposals
from deskhand_runner.db.tables import ProposalRow
from deskhand_runner.digital_humans import install
from deskhand_runner.digital_humans.changes import apply_change
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams import create
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict


async def confirm(context: Context, packages: Packages, runs: Runs, id: str) -> ProposalRow:
    row = await context.db.read(proposals.get_open, id)
    target, made_id = row.target_id or "", None
    match row.action:
        case "change":
            await context.db.write(_change, context, row)
        case "answer":
            await answer_question(context, runs, target, preview.parsed(Answer, row.plan.body), Wait(), id)
        case "delete":
            if await context.db.read(preview.state_of, target) not in (row.plan.subject_was, ""):
                raise Conflict(Say.PROPOSAL_OUTDATED())
            delete = create.dissolve if is_team(target) else create.delete_digital_human
            await delete(context, runs, target)
        case "update":
            await _update(context, packages, row)
        case "install":
            made_id = await _install(context, packages, row)
    return await context.db.write(proposals.close, context.clock.now(), id, "confirmed", made_id)


def _change(session: Session, context: Context, row: ProposalRow) -> None:
    before = preview.state_of(session, id := row.target_id or "")
    differences = preview.change(session, context, id, row.plan.body).differences
    if any(before != row.plan.subject_was or difference not in row.effect.differences for difference in differences):
        raise Conflict(Say.PROPOSAL_OUTDATED())
    # The owner has seen this change, so it does not outdate the other changes that wait.
    for other in session.exec(select(ProposalRow).filter_by(status="open", action="change", target_id=id)):
        if other.plan.subject_was == before:
            other.plan = other.plan.model_copy(update={"subject_was": preview.state_of(session, id)})


async def _update(context: Context, packages: Packages, row: ProposalRow) -> None:
    installed = await context.digital_human(row.target_id or "")
    if installed.digest != row.plan.digest and preview.fingerprint(installed) != row.plan.subject_was:
        raise Conflict(Say.PROPOSAL_OUTDATED())
    await install.update_by_hand(context, installed, await packages.get(row.plan.digest))


async def _install(context: Context, packages: Packages, row: ProposalRow) -> str:
    package = await packages.get(row.plan.digest)
    id = await install.create(context, package, Placement(workspace=row.plan.workspace_id), row.id)
    if row.plan.login_of:
        shared = DigitalHumanChange(login_profile=row.plan.login_of)
        await context.db.write(apply_change, context.vault, context.settings, id, shared)
    return id
