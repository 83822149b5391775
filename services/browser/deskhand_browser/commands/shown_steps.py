"""A model's command as the steps that a lesson could take. No I/O."""

from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue, ValidationError

from deskhand_contracts import commands
from deskhand_contracts.browser import BrowserCall
from deskhand_contracts.redaction import HIDDEN, Redactor
from deskhand_contracts.requests import WebRequest
from deskhand_contracts.targets import ShownStep, Target


def shown_steps(call: BrowserCall, page: str, controls: Mapping[str | Target, JsonValue]) -> list[ShownStep]:
    """`controls` has what `describeControlAt` said of each element."""

    def step(do: str, uid: str | Target | None = None, **facts: Any) -> ShownStep:
        control = controls.get(uid) if uid else {}
        try:
            if isinstance(control, dict):
                return ShownStep.model_validate({"page": page} | control | {"id": call.id, "do": do} | facts)
        except ValidationError:
            pass
        return ShownStep(id=call.id, do="other", page=page)

    match command := call.command:
        case commands.Navigate() | commands.Tab(action="new") | commands.Items() if command.url:
            return [step("open", page=command.url)]
        case commands.Click(button="left", modifiers=[], drag_to=None, x=None):
            return [step("double_click" if command.dbl_click else "click", command.uid)]
        case commands.Hover():
            return [step("hover", command.uid)]
        case commands.Fill():
            return [step("fill", entry.uid, value=entry.value) for entry in command.entries]
        case commands.PressKey():
            return [step("press_key", value=command.key)]
        case commands.HandleDialog():
            return [step("handle_dialog", value=command.prompt_text or command.accept)]
        case commands.Click() | commands.Upload() | commands.Tab(action="select" | "close"):
            return [step("other")]
    return []


def hidden_in(step: ShownStep, hider: Redactor) -> ShownStep:
    """The step without its secrets. A secret setting leaves its placeholder, so a lesson can still type it."""
    facts = step.model_dump()
    shown = ShownStep.model_validate({name: it if name == "do" else hider.value(it) for name, it in facts.items()})
    shown.id, shown.page = step.id, hider.text(WebRequest("GET", step.page).shown_url)
    shown.link = step.link and hider.text(WebRequest("GET", step.link).shown_url)
    if step.is_password and not str(shown.value).startswith("{{secret."):
        shown.value = HIDDEN
    return shown
