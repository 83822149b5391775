"""`deskhand backup` and `restore`. They work on the data itself, so they need the server's settings and not its API."""

from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.commands.serving import Data
from deskhand_cli.connection import load_settings
from deskhand_cli.terminal import AsJson, moment, progress, show
from deskhand_service.clock import Clock


def backup(
    file: Annotated[Path, typer.Argument(help="The zip to make.")],
    data: Data = None,
    keys: Annotated[bool, typer.Option(help="Put in the secret key and the owner's token, if they are files.")] = True,
    as_json: AsJson = False,
) -> None:
    """Save the databases and the workspaces in one file. The server may be running."""
    from deskhand_cli.launcher.backups import back_up

    with progress("Backing up") as tell:
        made = back_up(load_settings(data=data), file, Clock().now(), tell, with_keys=keys)
    lines = [f"Saved {made.rows:,} rows and {made.files:,} files in {file}."]
    lines += [f"Left out {made.links_left_out:,} links and special files."] * bool(made.links_left_out)
    if "secret_key" in made.key_files:
        lines.append("It holds the key to your logins, so guard it as you do a password. --no-keys leaves that out.")
    else:
        lines.append("It does not hold the secret key, and cannot be restored without it.")
    show(as_json, made, "\n".join(lines))


def restore(
    file: Annotated[Path, typer.Argument(help="What `deskhand backup` made.")],
    data: Data = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with its runs: nothing has run since.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup into a new data folder and, with DESKHAND_DATABASE_URL, a new database."""
    from deskhand_cli.launcher import backups

    settings = load_settings(data=data)
    with progress("Restoring") as tell:
        made, stopped = backups.restore(settings, file, Clock().now(), tell, resumes=resume)
    lines = [f"Restored the backup of {moment(made.made_at)} into {settings.data}."]
    lines += [f"Runs that were going then, and are now stopped: {stopped}."] * bool(stopped)
    lines.append("The ledger knows no write that was made after it. Stop the old server before you start this one.")
    show(as_json, {**dict(made), "stopped": stopped}, "\n".join(lines))
