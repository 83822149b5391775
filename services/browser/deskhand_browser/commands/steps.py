"""Where one step ends and the next begins, which is how a write is known to belong to a step."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error
from pydantic import JsonValue

from deskhand_browser.chromium.tabs import Tab
from deskhand_browser.commands.context import CommandContext, CommandFailed
from deskhand_browser.network.causes import Activity
from deskhand_browser.network.replay import KEPT_OF_A_CALL, UID_ARGUMENTS
from deskhand_browser.page.helpers import ask
from deskhand_browser.storage.saved_steps import TakenStep
from deskhand_contracts import commands
from deskhand_contracts.requests import tokens_in

QUEUE_SECONDS = 6
LATE_WRITE_SECONDS = 30
QUESTION_SECONDS = 1


async def end_last_step(context: CommandContext) -> None:
    """A click that has sent nothing may have queued its write, which would be lost with the page."""
    gate, tab, step = context.gate, context.tabs.current, context.gate.steps.current
    may_leave = isinstance(context.call.command, commands.Navigate | commands.Tab | commands.Settle)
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
    if is_current and not isinstance(call.command, commands.Tab):
        targets = {
            uid: await _target_of(context, uid)
            for uid in _uids_in(call.command.model_dump(exclude={"params", "files"}))
        }
        facts = call.model_dump(include=KEPT_OF_A_CALL)
        step = TakenStep(call_id=call.id, command=call.command, targets=targets, **facts)
        context.gate.replay.note_step(tab, tab.page.url if tab else "", step)
        await _describe(context, tab, kind, next(iter(targets), None))
    context.gate.steps.begin(tab, kind, words)


async def _describe(context: CommandContext, tab: Tab | None, kind: Activity, uid: str | None) -> None:
    """Before the step, since afterwards the row or the whole page may be gone."""
    if isinstance(context.call.command, commands.HandleDialog) or tab is None:
        return
    said = None
    if kind == "touch":
        frame, element = await context.element(uid) if uid else (tab.page.main_frame, None)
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


async def _target_of(context: CommandContext, uid: str) -> JsonValue:
    found = await context.element(uid)
    target: JsonValue = await ask(found.frame, "targetOf", found.element)
    return target


def _uids_in(value: object) -> list[str]:
    if isinstance(value, list):
        return [uid for item in value for uid in _uids_in(item)]
    fields = value.items() if isinstance(value, dict) else []
    return [uid for name, item in fields if item for uid in ([item] if name in UID_ARGUMENTS else _uids_in(item))]
