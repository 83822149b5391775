"""The API's sentences in the visitor's language. Where one names a command, an id or a key, the console has its own."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from deskhand_console import fields, labels
from deskhand_console.language import N_, _
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import JOINED, Code, code_of

_OWN: dict[Say, str | Callable[..., str]] = {
    Say.HOW_TO_SET_A_MODEL: N_("Set one under Settings › Model."),
    Say.PLEASE_SIGN_IN: N_("Sign in with Open to log in, and the run goes on by itself."),
    Say.RUN_IS_WAITING: N_("its last run waits for your answer to a question."),
    Say.RUN_IS_GOING: N_("its last run is still going."),
    Say.HOW_TO_LIFT: N_("({time}). To allow it again, release it in the ledger"),
    Say.SETTING: lambda key, label: f"“{label}”",
    Say.NEVER_REPORTED: N_("The model never gave a report, although it was reminded twice."),
    Say.REPEATED_A_CALL: N_("The model took the same step {times} times, so the run was stopped."),
    Say.LEAD_NEVER_COMPLETED: N_("All members were idle, and the lead did not finish although it was reminded."),
    Say.NEEDS_A_STRICTER_MODE: N_("needs the mode Rehearse or Ask first"),
    Say.NEEDS_ACTIONS_WITH: N_("needs actions, which Deskhand drafts from a rehearsal"),
    Say.ACTIONS_LACK: N_("not for {actions}"),
    Say.NEEDS_ORIGINS: N_("needs a list of the allowed sites"),
    Say.NEEDS_A_SCOPE: N_("This sign-in is not allowed to do that."),
    Say.NEEDS_CONSENT: N_("Version {version} waits for your consent."),
    Say.CONSENT_IS_FOR_ANOTHER: N_(
        "The store has moved on to version {version}. Read what that may do, and accept it."
    ),
    Say.LAST_RUN: lambda day, status: _(Say.LAST_RUN.value, day=day, status=_(labels.STATUSES[status].text)),
    Say.FIELD_IS: fields.is_set_to,
    Say.FIELD_IS_GIVEN: lambda field: _("{field} (not shown)", field=fields.name_of(field)),
    Say.FIELD_CHANGES: fields.changes,
}


def translated(text: object) -> str:
    """One of the API's texts, by its code. Any other text, and one with a code that is not known here, is left."""
    code = code_of(text := str(text or ""))
    with suppress(KeyError, TypeError):
        return _by_code(code) if code else text
    return text


def task_news(mail: str) -> str:
    """Mail about a task is written for a model, with ids for it to quote."""
    mail = re.sub(r"\n(taskId: task|checkId: chk)_\w+", "", mail)
    mail = re.sub(r"\nIt waits for the lead, who accepts it.*$", lambda it: f"\n{_(labels.IN_REVIEW.text)}", mail)
    mail = re.sub(r"\n(note|resultRef): ", "\n", mail)
    starts = {"New task": _("New task")} | {f"Task {name}": _(it.text) for name, it in labels.TASKS.items()}
    start, colon, rest = mail.partition(": ")
    return starts.get(start, start) + colon + rest


def says(text: object, sentence: Say) -> bool:
    return (code := code_of(text)) is not None and code.code == sentence.name.lower()


def _by_code(code: Any) -> Any:
    if not isinstance(code, Code):
        return code
    params: dict[str, Any] = code.params
    if code.code == JOINED:
        return str(params["by"]).join(filter(None, map(_by_code, params["parts"])))
    sentence, values = Say[code.code.upper()], {name: _by_code(value) for name, value in params.items()}
    words = _OWN.get(sentence, sentence.value)
    return _(words, **values) if isinstance(words, str) else words(**values)
