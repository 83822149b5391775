"""`deskhand backup` and `restore`. They work on the data itself, so they need the server's settings and not its API."""

from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.commands.serving import Data
from deskhand_cli.connection import load_settings
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, moment, progress, show
from deskhand_service.clock import Clock

PassphraseFile = Annotated[Path | None, typer.Option(help="Read the passphrase from this file, and do not ask.")]


def backup(
    file: Annotated[Path, typer.Argument(help="The zip to make.")],
    data: Data = None,
    keys: Annotated[bool, typer.Option(help="Add the secret key and the owner's token, under a passphrase.")] = False,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Save the databases and the workspaces in one file. The server may be running."""
    from deskhand_cli.launcher.backups import back_up

    settings, passphrase = load_settings(data=data), _read(passphrase_file)
    if keys and not passphrase:
        passphrase = typer.prompt("Passphrase for the keys", hide_input=True, confirmation_prompt=True, err=True)
    with progress("Backing up") as tell:
        made = back_up(settings, file, Clock().now(), tell, passphrase)
    lines = [f"Saved {made.rows:,} rows and {made.files:,} files in {file}."]
    if made.links_left_out:
        lines.append(f"Left out {made.links_left_out:,} links and special files.")
    if made.key_files:
        lines.append("It holds the secret key under your passphrase.")
    else:
        place = "DESKHAND_SECRET_KEY" if settings.secret_key else settings.data / "secret_key"
        lines.append(f"It does not hold the secret key. Keep a copy of {place} elsewhere, or use --keys.")
        lines.append("A restore without the key loses the logins and the other secrets.")
    if not made.has_plain_settings:
        lines.append("The server's secret key is not at hand here, so a restore without it also loses all settings.")
    show(as_json, made, "\n".join(lines))


def restore(
    file: Annotated[Path, typer.Argument(help="What `deskhand backup` made.")],
    data: Data = None,
    resume: Annotated[bool, typer.Option("--resume", help="Keep its runs and modes: nothing has run since.")] = False,
    passphrase_file: PassphraseFile = None,
    without_secrets: Annotated[bool, typer.Option("--without-secrets", help="Its key is lost: drop them.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup into a new data folder and, with DESKHAND_DATABASE_URL, a new database."""
    from deskhand_cli.launcher import restoring

    settings, passphrase = load_settings(data=data), _read(passphrase_file)
    if not (passphrase or without_secrets) and restoring.needs_passphrase(settings, file):
        passphrase = typer.prompt("Passphrase (if it is lost, give --without-secrets)", hide_input=True, err=True)
    choices = restoring.Choices(passphrase, resumes=resume, drops_secrets=without_secrets)
    with progress("Restoring") as tell:
        done = restoring.restore(settings, file, Clock().now(), tell, choices)
    lines = [f"Restored the backup of {moment(done.made_at)} into {settings.data}."]
    if done.stopped:
        lines.append(f"Runs that had not ended then, and are now stopped with their questions: {done.stopped}.")
    lines.append("The ledger knows no write that was made after the backup.")
    if done.asking:
        lines.append(f"So these now ask before they write: {', '.join(done.asking)}.")
        lines.append("Check in each system what was done since, and then use `deskhand mode NAME act`.")
    if done.lost:
        lines += ["It was restored without its secret key, so these are lost:", *(f"  - {it}" for it in done.lost)]
        lines.append("If you have that key, set DESKHAND_SECRET_KEY to it and restore again, into another place.")
    if settings.secret_key:
        lines.append("Start the server with the same DESKHAND_SECRET_KEY.")
    lines.append("Stop the old server before you start this one.")
    show(as_json, done, "\n".join(lines))


def _read(passphrase_file: Path | None) -> str | None:
    if passphrase_file is None:
        return None
    if not (passphrase := passphrase_file.read_text().rstrip("\r\n")):
        raise Failure(f"{passphrase_file} is empty.")
    return passphrase
