"""Rehearses a package that is not installed, as a Digital Human that lasts for the one run."""

import asyncio
from contextlib import ExitStack
from dataclasses import replace

from pydantic import JsonValue
from sqlmodel import Session

from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.runs import BUSY, Run, Trigger
from deskhand_contracts.writes import Mode
from deskhand_dhp.package import Package
from deskhand_dhp.policy import Policy
from deskhand_runner.conversations.lifetime import add_helper, remove_helpers
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_runner.digital_humans import effective, install
from deskhand_runner.digital_humans.changes import apply_change
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.workspaces.queries import find_workspace
from deskhand_runner.runs.service import Runs
from deskhand_runner.runs.starting import queue_run
from deskhand_runner.runs.view import view_run
from deskhand_service.errors import Invalid


async def rehearse(
    packages: Packages, runs: Runs, speaker: DigitalHumanRow, package: Package, config: dict[str, JsonValue]
) -> Run:
    """It goes where the conversation may go, and what the package calls a read is held like any other write."""
    context, conversation_id = runs.context, speaker.conversation_id or ""
    untriggered = replace(package, spec=package.spec.model_copy(update={"subscriptions": []}))
    settings = {key: value for key, value in config.items() if key != package.spec.deskhand.act_when}
    policy = Policy(origins=speaker.policy.origins or [], reads=speaker.policy.reads or [])

    def start(session: Session, on_disk: ExitStack) -> str:
        find_workspace(session, speaker.workspace_id, lock=True)
        row = add_helper(context, session, on_disk, untriggered, speaker.workspace_id, conversation_id)
        change = DigitalHumanChange(config=settings, policy=policy, mode=Mode.REHEARSE)
        apply_change(session, context.vault, context.settings, row.id, change)
        for name in ("login_profile", "sign_in", "allowed_origins", "site_answers", "sealed_model", "budget"):
            setattr(row, name, getattr(speaker, name))
        if missing := effective.missing(row, context.vault):
            raise Invalid(f"Give these required settings in 'config': {', '.join(missing)}.")
        return queue_run(session, context.local_time(), row, "runtime", Trigger(type="manual")).run.id

    await packages.put(package)
    await remove_helpers(context, runs.browser, conversation_id, but=speaker.id)  # What a crash has left.
    try:
        run_id = await install.change(context, start)
        await runs.watch.until_not(run_id, BUSY)
        return await context.db.read(lambda session: view_run(session, get(session, RunRow, run_id)))
    finally:
        await asyncio.shield(remove_helpers(context, runs.browser, conversation_id, but=speaker.id))
