"""Where one step ends and the next begins, which is how a write is known to belong to a step."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error
from pydantic import JsonValue

from deskhand_browser.chromium.tabs import Tab
from deskhand_browser.commands.context import CommandContext, CommandFailed, Found
from deskhand_browser.commands.shown_steps import shown_steps
from deskhand_browser.network.causes import Activity
from deskhand_browser.network.replay import KEPT_OF_A_CALL
from deskhand_browser.page.helpers import ask
from deskhand_browser.storage.saved_steps import TakenStep
from deskhand_contracts import commands
from deskhand_contracts.requests import tokens_in
from deskhand_contracts.targets import Target

QUEUE_SECONDS = 6
LATE_WRITE_SECONDS = 30
QUESTION_SECONDS = 1

_MAY_LEAVE = commands.Navigate | commands.Tab | commands.Settle | commands.Items | commands.ReadItem


async def end_last_step(context: CommandContext) -> None:
    """A click that has sent nothing may have queued its write, which would be lost with the page."""
    gate, tab, step = context.gate, context.tabs.current, context.gate.steps.current
    may_leave = isinstance(context.call.command, _MAY_LEAVE)
    is_silent_click = step.kind == "touch" and step.tab is tab and not step.has_written
    if tab and may_leave and is_silent_click and gate.steps.was_worked(tab) and not context.tabs.dialogs.waiting:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(QUEUE_SECONDS):
                if (left_ms := await ask(tab.page.main_frame, "queuesLeft")) is not None:
                    context.tabs.reactions.begin_step()
                    await asyncio.sleep(left_ms / 1000)
                    await context.settle()
    with suppress(TimeoutError):
        async with asyncio.timeout(LATE_WRITE_SECONDS):
            while gate.has_late_writes:  # noqa: ASYNC110
                await asyncio.sleep(0.005)
    if gate.replay.to_save:
        raise CommandFailed("This call was not made, since the owner is first asked about a write of an earlier step.")


async def begin_step(context: CommandContext, tab: Tab | None, kind: Activity) -> None:
    call, is_current = context.call, context.call.page == "current"
    words = tokens_in(await _text_of(context, tab)) if tab and is_current else set()
    seen: dict[str | Target, tuple[JsonValue, JsonValue]] = {}
    if is_current and not isinstance(call.command, commands.Tab):
        found = {uid: await context.element(uid) for uid in commands.elements_in(call.command)}
        # How to find each again after a wait, and how a lesson would find it.
        seen = {
            uid: await ask(it.frame, "targetAndControl", it.element, _may_teach(context)) for uid, it in found.items()
        }
        targets = {uid: target for uid, (target, _) in seen.items() if isinstance(uid, str)}
        facts = call.model_dump(include=KEPT_OF_A_CALL)
        step = TakenStep(call_id=call.id, command=call.command, targets=targets, **facts)
        context.gate.replay.note_step(tab, tab.page.url if tab else "", step)
        await _describe(context, tab, kind, next(iter(found.values()), None))
    may_be_proved_by_html = any(it.reads_a_page and not it.row for action in call.actions for it in action.verify)
    if tab and kind == "touch" and may_be_proved_by_html:
        await context.tabs.served.note_before_a_click(context.tabs.loads.of(tab.page).response)
    if is_current and call.by_model:
        controls = {uid: control for uid, (_, control) in seen.items()} if kind == "touch" else {}
        context.steps += shown_steps(call, tab.page.url if tab else "", controls)
    context.gate.steps.begin(tab, kind, words)


async def _describe(context: CommandContext, tab: Tab | None, kind: Activity, found: Found | None) -> None:
    """Before the step, since afterwards the row or the whole page may be gone."""
    if isinstance(context.call.command, commands.HandleDialog) or tab is None:
        return
    said = None
    if kind == "touch":
        frame, element = found or (tab.page.main_frame, None)
        with suppress(Error, TimeoutError):
            said = await asyncio.wait_for(ask(frame, "describeStep", element), QUESTION_SECONDS)
    context.gate.steps.latest_click.note(context.call.id, tab.page.url, said)


async def _text_of(context: CommandContext, tab: Tab) -> str:
    """A model's page has been read already."""
    if not ((context.call.by_model and tab.outline) or context.tabs.dialogs.waiting):
        with suppress(Error, TimeoutError):
            text = await asyncio.wait_for(tab.page.evaluate("document.body?.innerText"), QUESTION_SECONDS)
            return f"{tab.page.url} {text}"
    return "\n".join(tab.outline)


def _may_teach(context: CommandContext) -> bool:
    """A page that the model's code has run in may call a button anything."""
    return context.call.by_model and not context.gate.steps.may_be_forged
