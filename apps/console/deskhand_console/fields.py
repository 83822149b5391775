"""The API's fields and their values, in the words of the console's forms."""

import json
from contextlib import suppress
from typing import Any

from deskhand_console import formats, labels
from deskhand_console.language import N_, _

_NAMES = {
    "address": N_("Address"),
    "action": N_("Kind"),
    "all_versions": N_("Every version of it"),
    "allowed_origins": N_("Sites that you opened"),
    "answers": N_("Your answer"),
    "api_key": N_("API key"),
    "base_url": N_("Base URL"),
    "budget": N_("Budget"),
    "choice": N_("Your answer"),
    "config": N_("Its settings"),
    "consent": N_("Your consent"),
    "cookies": N_("Login"),
    "deadline_hours": N_("Hours that a run may take"),
    "deadline_minutes": N_("Minutes that a run may take"),
    "decided": N_("Your decisions"),
    "decider": N_("What decides its next step."),
    "digital_human_id": N_("Digital Human"),
    "duty": N_("Duty in this team"),
    "edit": N_("Edited here"),
    "enabled": N_("Trigger"),
    "escalation": N_("When members need help"),
    "expires_in_days": N_("Days until it expires"),
    "filters": N_("Only if"),
    "folders": N_("Folders"),
    "goal": N_("Goal"),
    "hours": N_("Hours that the link works"),
    "input": N_("Brief"),
    "is_default": N_("Default"),
    "language": N_("Language"),
    "login_profile": N_("It uses the login of"),
    "members": N_("Members"),
    "mode": N_("Mode"),
    "model": N_("Model"),
    "name": N_("Name"),
    "notify": N_("Notifications"),
    "only_when_changed": N_("Only when something has changed"),
    "operate": N_("Operate Deskhand"),
    "origin": N_("Site"),
    "origins": N_("Sites"),
    "password": N_("Password"),
    "path": N_("Path"),
    "paused": N_("Paused"),
    "policy": N_("Policy"),
    "policy_keys_of_your_own": N_("Parts of the policy that you set"),
    "provider": N_("Vendor"),
    "reason": N_("Reason"),
    "schedule": N_("Schedule"),
    "scheduled": N_("Run on a schedule"),
    "schedules": N_("Schedule"),
    "scopes": N_("It may"),
    "shell": N_("Shell"),
    "slug": N_("Package"),
    "store_id": N_("Store"),
    "text": N_("Text"),
    "token": N_("Token"),
    "tools_off": N_("Tools that are off"),
    "type": N_("Kind"),
    "url": N_("Address"),
    "username": N_("User name"),
    "workspace": N_("Workspace"),
    # Parts of a budget, a policy and the choice of notifications.
    "system": N_("The console, and the default channels"),
    "channels": N_("Channels"),
    "only_if_notable": N_("A run that failed, or changed something"),
    "per_run": N_("For one run"),
    "per_day": N_("For one day"),
    "steps": N_("Steps"),
    "tokens": N_("Tokens"),
    "usd": N_("US dollars"),
    "actions": N_("Actions"),
    "reads": N_("Requests that only read"),
    "item_rule": N_("How items are chosen"),
    "signed_in": N_("How it knows that it is signed in"),
    "act_when": N_("The setting that lets it act"),
    "routine": N_("Its routine"),
    "max_per_run": N_("Times a run"),
}
_HAVE_AN_ID = {"store_id", "target_id", "tied_to"}
_CHOICES = {
    "mode": {name: label.text for name, label in (labels.MODES | labels.COORDINATIONS).items()},
    "escalation": {name: label.text for name, label in labels.ESCALATIONS.items()},
    "decider": {"model": N_("A model"), "routine": N_("Its routine")},
    "scopes": labels.SCOPES,
    "tools_off": labels.TOOLS,
    "type": labels.EVENTS,
    "policy_keys_of_your_own": _NAMES,
}


def name_of(field: str) -> str:
    """Each part of its path. A field with no words of its own is spelled out, and a label stays."""
    if not (field.replace(".", "_").isidentifier() and field.islower()):
        return field
    parts = (_(_NAMES[it]) if it in _NAMES else it.replace("_", " ").capitalize() for it in field.split("."))
    return " › ".join(part.rstrip(".。") for part in parts)


def value_of(field: str, value: Any) -> str:
    match value:
        case None | "" | []:
            return _("not set")
        case bool():
            return _("Turned on") if value else _("Turned off")
        case int() | float():
            return formats.number(value)
        case list():
            return ", ".join(value_of(field, it) for it in value)
        case dict():
            return "(" + "; ".join(f"{name_of(key)}: {value_of(key, it)}" for key, it in value.items()) + ")"
    return _(words) if (words := _CHOICES.get(field, {}).get(value)) else str(value)


def is_set_to(field: str, value: str) -> str:
    if field == "config":
        value = ", ".join(map(name_of, value.split(", ")))
    return "" if field in _HAVE_AN_ID else f"{name_of(field)}: {value_of(field, _parsed(value))}"


def changes(field: str, before: str, after: str) -> str:
    return f"{name_of(field)}: {value_of(field, _parsed(before))} → {value_of(field, _parsed(after))}"


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text
