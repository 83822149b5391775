"""The demo's lesson: a person approves one request in the live view, and Deskhand does the rest."""

import asyncio
import json

from websockets.asyncio.client import connect

from deskhand_cli.commands.lessons import describe_lesson
from deskhand_cli.demo.office import Office
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import describe_run, say
from deskhand_contracts.api import Deskhand
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.lessons import NewLesson
from deskhand_contracts.logins import StorageState
from deskhand_contracts.runs import Status
from deskhand_contracts.writes import Mode
from deskhand_dhp.files import write_zip
from deskhand_dhp.policy import ItemRule
from deskhand_dhp.writing import written_package

PATIENCE_SECONDS = 60


async def show_it_once(deskhand: Deskhand, url: str, office: Office, office_url: str, login: StorageState) -> None:
    say("\n── Show it once: a person approves one request, and Deskhand learns the rest. No script, and no model\n")
    where = [{"url": office_url, "label": "Practice office"}]
    files = written_package(
        "Apprentice", "Deskhand", "Taught by showing.", "Approve the requests.", browser_login=where
    )
    it = await deskhand.install(write_zip(files))
    await deskhand.save_login(it.id, login)
    view = await deskhand.open_live_view(it.id, demonstration=True)
    await _approve_the_first(
        url.replace("http", "ws", 1) + (await deskhand.live_view_ticket(it.id, view.id)).url, office
    )
    await deskhand.finish_live_view(it.id, view.id)
    say(
        f"In a second practice office, the demo played the person, and approved {office.decisions[0][0]}. The lesson:\n"
    )
    proposal = await deskhand.propose_lesson(it.id, NewLesson(item_rule=ItemRule(by="all")))
    say(describe_lesson(proposal.effect.lesson) if proposal.effect.lesson else "")
    await deskhand.confirm_proposal(proposal.id)
    await deskhand.change(it.id, DigitalHumanChange(mode=Mode.ACT))
    outcome = await deskhand.outcome(await deskhand.start_run(it.id))
    say(f"\n{describe_run(outcome)}\n\nThat office's own log: {office.log}.")
    if outcome.status != Status.SUCCEEDED:
        raise Failure("The lesson did not work. `deskhand doctor` checks the browser.")


async def _approve_the_first(live_view: str, office: Office) -> None:
    """By the keyboard: the first thing that Tab reaches is the first request's Approve."""
    try:
        async with asyncio.timeout(PATIENCE_SECONDS), connect(live_view, proxy=None, max_queue=None) as socket:
            await office.has_listed.wait()
            await asyncio.sleep(1)  # A person would look first, and the page draws its buttons meanwhile.
            for key in ("Tab", "Enter"):
                await socket.send(json.dumps({"do": "key", "key": key}))
            while not office.decisions:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
    except TimeoutError:
        raise Failure("The live view did not answer. `deskhand doctor` checks the browser.") from None
