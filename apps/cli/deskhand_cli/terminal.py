"""Writes for people and, with --json, for programs."""

import os
import re
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any

import typer
from pydantic_core import to_json
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.permissions import Addon
from deskhand_contracts.runs import Question, Run

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]

# Reports hold text from web pages, which must not be able to steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def given(**options: Any) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in options.items() if value is not None}


def say(text: str = "", *, err: bool = False, ends_line: bool = True) -> None:
    typer.echo(_CONTROL.sub("", text), err=err, nl=ends_line)


def confirm(facts: str, question: str, yes: bool) -> None:
    """The facts are printed even with --yes, so that a log shows what was agreed to."""
    say(f"{facts}\n", err=True)
    if not yes:
        typer.confirm(_CONTROL.sub("", question), abort=True, err=True)


@contextmanager
def progress(doing: str) -> Iterator[Callable[[str], None]]:
    """On a terminal, shows what is being done and for how long. It yields a function that says how far it has come."""
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as shown:
        task = shown.add_task(doing)
        yield lambda so_far: shown.update(task, description=_CONTROL.sub("", f"{doing}: {so_far}"))


def open_in_browser(url: str) -> None:
    """Only for a person at a screen. Without one, Python would start a text browser in this terminal."""
    has_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_screen and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def show(as_json: bool, value: object, text: str) -> None:
    say(to_json(value, indent=2).decode() if as_json else text)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    grid = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(_CONTROL.sub("", str(cell))) for cell in row))
    # Wide enough that no id is ever cut or wrapped.
    console = Console(width=1000, color_system=None)
    with console.capture() as captured:
        console.print(grid)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def paragraphs(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))


def brief(text: str | None, width: int = 80) -> str:
    line = (text or "").strip().partition("\n")[0]
    return line if len(line) <= width else f"{line[: width - 1]}…"


def moment(at: datetime) -> str:
    """A due time comes in the owner's zone. Other times come in UTC, and are shown in this machine's."""
    return f"{at if at.utcoffset() else at.astimezone():%a %Y-%m-%d %H:%M:%S %z}"


def describe_run(run: Run) -> str:
    usage = run.usage
    lines = [f"{run.id} {run.status}: {usage.steps} steps, {usage.tokens} tokens, {usage.seconds:.1f} s"]
    if run.reason and run.reason not in run.report:
        lines.append(run.reason)
    return "\n\n".join([*lines, run.report]).strip()


def warn_of_takedowns(*everyone: DigitalHuman) -> None:
    for it in everyone:
        if it.package.takedown:
            say(f"warning: {it.name} runs a version that was taken down. {it.package.takedown}", err=True)


def describe_guarantees(it: DigitalHuman) -> str:
    return table(["Enforced", ""], [("yes" if one.enforced else "no", one.detail) for one in it.guarantees])


def describe_question(question: Question) -> str:
    choices = [f"  {number}. {choice}" for number, choice in enumerate(question.choices, start=1)]
    for part in question.parts if not choices else []:
        choices += [f"  {part.question} {' / '.join(part.choices)}"] if part.choices else []
    how = f"Answer with: deskhand answer {question.id} {'NUMBER or TEXT' if question.choices else 'TEXT'}"
    return "\n".join([question.text, *choices, how])


def describe_digital_human(it: DigitalHuman) -> str:
    facts = {
        "State": " ".join(filter(None, [it.state.replace("_", " "), it.paused_reason and f"({it.paused_reason})"])),
        "Works only in" if it.team_id else "Teams": ", ".join(it.team_names),
        "Mode": f"{it.mode} ({it.mode_reason})" if it.mode_reason else it.mode,
        "Package": f"{it.package.name} {it.package.version}",
        "Update": it.package.later_version and f"{it.package.later_version}: deskhand store update {it.id}",
        "Decider": f"model {it.model.name}" if it.decider == "model" and it.model else it.decider,
        "Schedule": "; ".join(map(str, it.schedules)) or "none",
        "Next due": "\n".join(map(moment, (it.next_due or [])[:3])),
        "Sign in at": "\n".join(login.url for login in it.browser_login),
        "Also open": "\n".join(it.allowed_origins),
        "Tools off": ", ".join(it.tools_off),
        "Last run": it.last_run and f"{it.last_run.status}: {brief(it.last_run.reason or it.last_run.report)}",
    }
    parts = [table([it.name, it.id], [(name, value) for name, value in facts.items() if value])]
    if it.config_schema:
        rows = [(s.key, to_json(it.config.get(s.key, "")).decode(), s.label) for s in it.config_schema]
        parts.append(table(["Setting", "Value", ""], [(key, brief(value, 60), label) for key, value, label in rows]))
    parts.append(describe_guarantees(it))
    if it.warnings:
        parts.append("\n".join(f"warning: {warning}" for warning in it.warnings))
    return "\n\n".join(parts)


def describe_addon(it: Addon) -> str:
    if it.type == "skill":
        return f"Installed the skill {it.name} {it.version}, for every Digital Human of the workspace."
    return (
        f"Installed the MCP server {it.name} {it.version}. One that requires it gets it by `deskhand mcp NAME --allow`."
    )
