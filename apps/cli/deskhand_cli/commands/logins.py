"""The command that signs a Digital Human in."""

import json
from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.connection import Name, connected, find, load_settings
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, describe_question, show
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.logins import StorageState


async def login(
    name: Name,
    url: Annotated[str | None, typer.Option(help="Sign in here.", show_default="its browser_login")] = None,
    file: Annotated[Path | None, typer.Option(help="Send a Playwright storage state instead.")] = None,
    share: Annotated[str | None, typer.Option(metavar="OTHER", help="Use another Digital Human's login.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Delete its login, or stop sharing one.")] = False,
    as_json: AsJson = False,
) -> None:
    """Open a window on this machine for you to sign in, and send the login to the server."""
    if sum(map(bool, (url, file, share, forget))) > 1:
        raise Failure("Give one of --url, --file, --share and --forget.")
    async with connected() as deskhand:
        it = await find(deskhand, name)
        if share or (forget and it.login_profile != it.id):
            other = (await find(deskhand, share)).id if share else None
            await deskhand.change(it.id, DigitalHumanChange(login_profile=other))
        elif forget:
            await deskhand.forget_login(it.id)
        elif file:
            await deskhand.save_login(it.id, _read_state(file))
        else:
            from deskhand_cli.sign_in import sign_in_by_hand

            urls = [url] if url else [login.url for login in it.browser_login]
            if not urls:
                raise Failure(f"{it.name} names no address to sign in at. Give one with --url.")
            await deskhand.save_login(it.id, await sign_in_by_hand(load_settings().browser, urls))
        saved = await deskhand.login(it.id)
        waiting = [q for q in await deskhand.open_questions() if q.digital_human_id == it.id]
    text = f"{it.name} has a login for {', '.join(saved.hosts)}." if saved.hosts else f"{it.name} has no login."
    show(as_json, saved, "\n\n".join([text, *(f"It still asks: {describe_question(q)}" for q in waiting)]))


def _read_state(file: Path) -> StorageState:
    try:
        value = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Failure(f"{file} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise Failure(f"{file} is not a Playwright storage state, which has 'cookies' and 'origins'.")
    return StorageState.model_validate(value)
