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

from deskhand_cli.commands import (
    access,
    backups,
    channels,
    guards,
    lessons,
    logins,
    memory,
    packages,
    permissions,
    policy,
    runs,
    serving,
    settings,
    sites,
    triggers,
)
from deskhand_cli.conversations import chat, proposals
from deskhand_cli.failure import Failure
from deskhand_cli.store import installing, running, sharing, stores
from deskhand_cli.teams import members, peers
from deskhand_cli.teams import runs as team_runs
from deskhand_cli.teams import settings as teams
from deskhand_cli.terminal import say, show
from deskhand_dhp.findings import PackageError, findings_of

Commands = dict[str, dict[str, Callable[..., Any]]]
"""By subject, and then by name."""

COMMANDS: Commands = {
    "Server": {
        "up": serving.up,
        "serve": serving.serve,
        "demo": serving.demo,
        "doctor": serving.doctor,
        "backup": backups.backup,
        "restore": backups.restore,
    },
    "Access": {"open": access.open_console, "token": access.token, "audit": access.audit},
    "Packages": {
        "check": packages.check,
        "import": packages.import_package,
        "export": sharing.export,
        "delete": packages.delete,
        "archive": packages.archive,
        "workspace": packages.workspace,
        "addons": permissions.addons,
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
        "credentials": logins.credentials,
        "memory": memory.memory,
    },
    "Conversations": {
        "chat": chat.chat,
        "conversations": chat.conversations,
        "proposals": proposals.proposals,
        "confirm": proposals.confirm,
        "decline": proposals.decline,
    },
    "Tools": {
        "shell": permissions.shell,
        "folders": permissions.folders,
        "mcp": permissions.mcp,
        "search-provider": permissions.search_provider,
    },
    "Notifications": {"notify": channels.notify, "notifications": channels.notifications},
    "Guards": {
        "mode": policy.mode,
        "policy": policy.policy,
        "learn": lessons.learn,
        "lesson": lessons.lesson,
        "allow": guards.allow,
        "sites": sites.sites,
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
TEAM_COMMANDS: Commands = {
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
    "Across computers": {"invite": peers.invite, "peers": peers.peers, "join": peers.join, "leave": peers.leave},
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
STORE_COMMANDS: Commands = {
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
TRIGGER_COMMANDS: Commands = {
    "Triggers": {
        "list": triggers.list_triggers,
        "add": triggers.add,
        "set": triggers.set_trigger,
        "remove": triggers.remove,
    },
    "Deliveries": {
        "deliveries": triggers.deliveries,
        "payload": triggers.payload,
        "replay": triggers.replay,
        "discard": triggers.discard,
    },
}
CHANNEL_COMMANDS: Commands = {
    "Channels": {
        "list": channels.list_channels,
        "add": channels.add,
        "set": channels.set_channel,
        "test": channels.test,
        "remove": channels.remove,
    },
}
GROUPS = {
    "team": ("Teams", "Create, run and watch teams of Digital Humans.", TEAM_COMMANDS),
    "store": ("Packages", "Install from stores, submit to them, and run one.", STORE_COMMANDS),
    "trigger": ("Runs", "Start runs by webhooks, files, feeds and web pages.", TRIGGER_COMMANDS),
    "channel": ("Notifications", "Set up email, chat robots and other ways to reach you.", CHANNEL_COMMANDS),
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


def command_line(first_word: str = "") -> typer.Typer:
    """If the first word names a command, only that is built. Building all takes longer than most take to run."""
    is_known = first_word in GROUPS or any(first_word in commands for commands in COMMANDS.values())
    only = first_word if is_known else None
    app = typer.Typer(
        help="Runs Digital Humans: packaged agents that work on a schedule, in web systems that you sign in to.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(_options)
    _add(app, COMMANDS, only)
    for name, (subject, about, commands) in GROUPS.items():
        if only in (None, name):
            group = _add(typer.Typer(help=about, no_args_is_help=True), commands)
            app.add_typer(group, name=name, rich_help_panel=subject)
    return app


def _add(group: typer.Typer, subjects: Commands, only: str | None = None) -> typer.Typer:
    for subject, commands in subjects.items():
        for name, command in commands.items():
            if only in (None, name):
                group.command(name, rich_help_panel=subject)(_runnable(command))
    return group
