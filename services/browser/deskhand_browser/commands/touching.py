"""Commands that use the page as a person does."""

from playwright.async_api import FilePayload, Locator
from pydantic import JsonValue

from deskhand_browser.commands.scene import CommandFailed, Scene
from deskhand_contracts.commands import Click, Entry, Fill, Hover, PressKey, Upload

_KIND_OF_FIELD = "e => e.localName === 'input' ? e.type : e.getAttribute('role') ?? e.localName"
_OPTIONS = "e => [...e.options].map(option => [option.label.trim(), option.value])"


async def click(scene: Scene, command: Click) -> JsonValue:
    element = await scene.element(command.uid)
    if command.drag_to:
        await element.drag_to(await scene.element(command.drag_to))
        return f"Dragged {command.uid} to {command.drag_to}."
    await element.click(click_count=2 if command.dbl_click else 1, no_wait_after=True)
    return f"Clicked {command.uid}."


async def hover(scene: Scene, command: Hover) -> JsonValue:
    await (await scene.element(command.uid)).hover()
    return f"The mouse is over {command.uid}."


async def press_key(scene: Scene, command: PressKey) -> JsonValue:
    await (await scene.tab()).page.keyboard.press(command.key)
    return f"Pressed {command.key}."


async def fill(scene: Scene, command: Fill) -> JsonValue:
    entries = list(command.elements)
    if command.uid is not None and command.value is not None:
        entries.append(Entry(uid=command.uid, value=command.value))
    if not entries:
        raise CommandFailed("Give uid and value, or elements: [{uid, value}].")
    for entry in entries:
        element = await scene.element(entry.uid)
        value = entry.value if isinstance(entry.value, str) else str(entry.value).lower()
        kind = await element.evaluate(_KIND_OF_FIELD)
        if kind == "password":
            scene.tabs.passwords.add(value)
        if kind == "select":
            await _choose(element, value)
        elif kind not in ("checkbox", "radio", "switch"):
            await element.fill(value)
        elif value.lower() in ("true", "false"):
            await element.set_checked(value.lower() == "true")
        else:
            raise CommandFailed(f"{entry.uid} is a {kind}: its value is true or false.")
    return f"Filled {', '.join(entry.uid for entry in entries)}."


async def upload(scene: Scene, command: Upload) -> JsonValue:
    element = await scene.element(command.uid)
    # Given no type, Playwright takes it from the name.
    file = FilePayload(name=command.file.name, mimeType="", buffer=command.file.data)
    if await element.evaluate(_KIND_OF_FIELD) == "file":
        await element.set_input_files(file)
    else:
        async with element.page.expect_file_chooser() as chooser:
            await element.click()
        await (await chooser.value).set_files(file)
    return f"Chose {command.file.name}."


async def _choose(select: Locator, wanted: str) -> None:
    options: list[list[str]] = await select.evaluate(_OPTIONS)
    for column in (0, 1):
        for index, option in enumerate(options):
            if option[column] == wanted:
                await select.select_option(index=index)
                return
    raise CommandFailed(f"'{wanted}' is not an option. There are: {', '.join(o[0] for o in options[:100])}.")
