"""The `deskhand` command."""

import asyncio
import inspect
import sys
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from deskhand_cli.commands import access, guards, logins, memory, packages, runs, serving, settings
from deskhand_cli.failure import Failure
from deskhand_cli.store import installing, running, sharing, stores
from deskhand_cli.teams import members
from deskhand_cli.teams import runs as team_runs
from deskhand_cli.teams import settings as teams
from deskhand_cli.terminal import say, show
from deskhand_dhp.findings import PackageError, findings_of

COMMANDS: dict[str, dict[str, Callable[..., Any]]] = {
    "Server": {"up": serving.up, "serve": serving.serve, "demo": serving.demo, "doctor": serving.doctor},
    "Access": {"open": access.open_console, "token": access.token, "audit": access.audit},
    "Packages": {
        "check": packages.check,
        "import": packages.import_package,
        "export": sharing.export,
        "delete": packages.delete,
        "workspace": packages.workspace,
    },
    "Digital Humans": {
        "list": settings.list_digital_humans,
        "show": settings.show_digital_human,
        "set": settings.set_settings,
        "schedule": settings.schedule,
        "pause": settings.pause,
        "resume": settings.resume,
        "model": settings.model,
        "login": logins.login,
        "memory": memory.memory,
    },
    "Guards": {
        "mode": guards.mode,
        "policy": guards.policy,
        "allow": guards.allow,
        "ledger": guards.ledger,
        "budget": guards.budget,
        "usage": guards.usage,
    },
    "Runs": {
        "run": runs.run,
        "runs": runs.list_runs,
        "report": runs.report,
        "stop": runs.stop,
        "questions": runs.questions,
        "answer": runs.answer,
    },
}
TEAM_COMMANDS: dict[str, dict[str, Callable[..., Any]]] = {
    "Teams": {
        "list": teams.list_teams,
        "create": teams.create,
        "show": teams.show_team,
        "set": teams.set_team,
        "schedule": teams.schedule,
        "trigger": teams.trigger,
        "limits": teams.limits,
        "dissolve": teams.dissolve,
    },
    "Members": {"add": members.add, "member": members.change, "remove": members.remove},
    "Runs": {
        "run": team_runs.run,
        "pause": team_runs.pause,
        "runs": team_runs.list_runs,
        "board": team_runs.board,
        "messages": team_runs.messages,
        "say": team_runs.say_to,
        "output": team_runs.output,
        "stop-check": team_runs.stop_check,
    },
}
STORE_COMMANDS: dict[str, dict[str, Callable[..., Any]]] = {
    "Stores": {"list": stores.list_stores, "add": stores.add, "set": stores.set_store, "remove": stores.remove},
    "Installing": {
        "search": installing.search,
        "show": installing.show_offer,
        "install": installing.install,
        "update": installing.update,
        "rollback": installing.rollback,
    },
    "Publishing": {
        "submit": sharing.submit,
        "publications": sharing.publications,
        "unpublish": sharing.unpublish,
        "relist": sharing.relist,
    },
    "Running a store": {
        "publishers": running.publishers,
        "queue": running.queue,
        "review": running.review,
        "approve": running.approve,
        "reject": running.reject,
        "take-down": running.take_down,
        "export": running.export,
    },
}


def _runnable(command: Callable[..., Any]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            if inspect.iscoroutine(work := command(**arguments)):
                asyncio.run(work)
        except (Failure, PackageError, OSError, ValidationError) as error:
            message = "\n".join(map(str, findings_of(error))) if isinstance(error, ValidationError) else str(error)
            if arguments.get("as_json"):
                show(True, {"error": message}, "")
            say(f"error: {message}", err=True)
            sys.exit(1)

    return run


def _print_version(asked: bool) -> None:
    if asked:
        say(version("deskhand"))
        raise typer.Exit


def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def command_line() -> typer.Typer:
    app = typer.Typer(
        help="Runs Digital Humans: packaged agents that work on a schedule, in web systems that you sign in to.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(_options)
    team = typer.Typer(help="Create, run and watch teams of Digital Humans.", no_args_is_help=True)
    store = typer.Typer(help="Install from stores, submit to them, and run one.", no_args_is_help=True)
    for group, subjects in ((app, COMMANDS), (team, TEAM_COMMANDS), (store, STORE_COMMANDS)):
        for subject, commands in subjects.items():
            for name, command in commands.items():
                group.command(name, rich_help_panel=subject)(_runnable(command))
    app.add_typer(team, name="team", rich_help_panel="Teams")
    app.add_typer(store, name="store", rich_help_panel="Packages")
    return app
