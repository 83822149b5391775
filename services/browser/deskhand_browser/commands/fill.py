"""The command that fills in fields as a person would, and checks what they then hold."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext, CommandFailed, Found
from deskhand_browser.commands.field_value import holds
from deskhand_browser.commands.interact import aim_at
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.commands import Entry, Fill
from deskhand_contracts.targets import Target

# Masks and counters need each key. Of a longer text, only so many are typed, and the rest before them is inserted.
TYPED_CHARACTERS = 40


@dataclass(frozen=True)
class Filled:
    uid: str | Target
    field: Found
    facts: dict[str, Any]
    wanted: str
    """As the page's `heldText` would give it."""


async def fill(context: CommandContext, command: Fill) -> JsonValue:
    done: list[Filled] = []
    for entry in command.entries:
        try:
            done.append(await _fill_one(context, entry))
            await _check(context, done[-1])
        except CommandFailed as failure:
            earlier = [str(it.uid) for it in done if it.uid != entry.uid]
            raise CommandFailed(
                f"{failure} Before it, {', '.join(earlier)} was filled." if earlier else str(failure)
            ) from None
    await context.settle()
    # A page may take a value back a moment later, or when the next field is filled.
    for filled in {it.uid: it for it in done}.values():
        await _check(context, filled)
    return f"Filled {', '.join(str(it.uid) for it in done)}."


async def _fill_one(context: CommandContext, entry: Entry) -> Filled:
    uid, found = entry.uid, await context.element(entry.uid)
    context.check_for_input(found.frame)
    if not (element := await ask_for_element(found.frame, "fieldOf", found.element)):
        raise CommandFailed(f"{uid} takes no text. If it opens a list or an editor, click it, and use what appears.")
    field = Found(found.frame, element)
    if await ask(found.frame, "isBehindBackdrop", found.element):
        await aim_at(context, uid)  # It waits a moment, and says what is in the way.
    facts = await ask(field.frame, "describeField", element)
    if facts["isLocked"]:
        raise CommandFailed(f"{uid} is disabled or read-only. If it opens a list or a calendar, click it.")
    if facts["kind"] == "select":
        indexes = _indexes_of(entry.value, facts)
        await element.select_option(index=indexes, force=True)
        return Filled(uid, field, facts, ",".join(map(str, indexes)))
    if isinstance(entry.value, list):
        raise CommandFailed(f"{uid} takes one value. Where a list is not a plain one, click each of its options.")
    value = entry.value if isinstance(entry.value, str) else str(entry.value).lower()
    filled = Filled(uid, field, facts, value.lower() if facts["kind"] == "toggle" else value)
    if facts["isPassword"]:
        context.tabs.note_passwords([value])
    if facts["kind"] == "toggle":
        await _toggle(context, filled)
    elif facts["kind"] == "picked":
        await element.fill(value)
    else:
        await _type(context, filled)
    return filled


def _indexes_of(value: str | bool | list[str], facts: dict[str, Any]) -> list[int]:
    options = list(enumerate(facts["options"]))
    known = {it[key]: index for key in ("value", "label") for index, it in reversed(options) if not it["isLocked"]}
    wanted = value if isinstance(value, list) else [value if isinstance(value, str) else str(value).lower()]
    if facts["takesSeveral"] and isinstance(value, str) and value not in known:
        wanted = [part.strip() for part in value.split(",") if part.strip()]
    if len(wanted) != 1 and not facts["takesSeveral"]:
        raise CommandFailed("This list takes exactly one option.")
    for name in wanted:
        if name not in known:
            labels = [option["label"] for _, option in options if not option["isLocked"]]
            labels.sort(key=lambda label: name.casefold() not in label.casefold())
            raise CommandFailed(f"'{name}' is not an option. There are: {', '.join(labels[:100])}.")
    return sorted({known[name] for name in wanted})


async def _toggle(context: CommandContext, filled: Filled) -> None:
    if filled.wanted not in ("true", "false"):
        raise CommandFailed(f"{filled.uid} is ticked or not: its value is true or false.")
    if await ask(filled.field.frame, "heldText", filled.field.element) != filled.wanted:
        found, position, force = await aim_at(context, filled.uid)
        await found.element.click(position=position, force=force, no_wait_after=True)
        await context.settle()


async def _type(context: CommandContext, filled: Filled) -> None:
    tab, field, kind = await context.tab(), filled.field, filled.facts["kind"]
    if not await ask(field.frame, "focusAndSelect", field.element):
        await aim_at(context, filled.uid)  # It shows the field, or says what is in the way.
        if not await ask(field.frame, "focusAndSelect", field.element):
            raise CommandFailed(f"{filled.uid} does not take the keyboard. Click it, and use what appears.")
    keyboard, text = tab.page.keyboard, filled.wanted
    if kind == "code":
        await keyboard.press("ControlOrMeta+a")
    # Enter and Tab are never pressed: they would send the form, or leave the field.
    # An editor gets one key, since it would turn typed signs into formats.
    last_line = re.split(r"[\x00-\x1f]", text)[-1]
    typed = last_line[-TYPED_CHARACTERS:] if kind == "line" else last_line[-1:]
    if inserted := text.removesuffix(typed):
        if not await ask(field.frame, "setManyLines", field.element, inserted):
            await keyboard.insert_text(inserted)
        if kind != "line":
            await ask(field.frame, "moveCaretToEnd", field.element)
    for character in typed:
        if character.isascii():
            await keyboard.press(character)
        else:  # Playwright would insert it with no key events.
            devtools = await tab.devtools
            await devtools.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": character, "text": character})
            await devtools.send("Input.dispatchKeyEvent", {"type": "keyUp", "key": character})
    if not text and await ask(field.frame, "hasSelectedText", field.element):
        await keyboard.press("Backspace")
    elif not typed:
        await keyboard.press("End")  # For a page that reads the field as a key comes up.


async def _check(context: CommandContext, filled: Filled) -> None:
    uid, kind = filled.uid, filled.facts["kind"]
    if (held := await context.ask_unless_gone(filled.field, "heldText")) is None:
        return
    is_secret = filled.facts["isPassword"] or context.call.holds_secret
    if is_secret and held != filled.wanted:
        context.tabs.note_passwords([held])  # It may be the secret in part, or in another form.
    if kind in ("select", "toggle"):
        if held != filled.wanted:
            raise CommandFailed(f"{uid} did not keep that choice.")
    elif not holds(held, filled.wanted, kind):
        what = "something else" if is_secret else f'"{context.hider()(held)[:200]}"' if held.strip() else "nothing"
        raise CommandFailed(
            f"{uid} did not take the text: it holds {what} ({len(held):,} of {len(filled.wanted):,} characters)."
        )
