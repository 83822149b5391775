"""The command that signs a Digital Human in."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from deskhand_cli.connection import Name, connected, find, load_settings
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, describe_question, show
from deskhand_contracts.common import compact_json
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanChange
from deskhand_contracts.logins import Credentials, NewLogin, SignInNeeds


async def login(
    name: Name,
    url: Annotated[str | None, typer.Option(help="Sign in here.", show_default="its browser_login")] = None,
    file: Annotated[Path | None, typer.Option(help="Send a Playwright storage state instead.")] = None,
    share: Annotated[str | None, typer.Option(metavar="OTHER", help="Use another Digital Human's login.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Delete its login, or stop sharing one.")] = False,
    confirm: Annotated[bool, typer.Option("--confirm", help="Let what signing in used work in every mode.")] = False,
    as_json: AsJson = False,
) -> None:
    """Open a window on this machine for you to sign in, and send the login to the server."""
    if sum(map(bool, (url, file, share, forget, confirm))) > 1:
        raise Failure("Give one of --url, --file, --share, --forget and --confirm.")
    async with connected() as deskhand:
        it = await find(deskhand, name)
        if share:
            await deskhand.change(it.id, DigitalHumanChange(login_profile=(await find(deskhand, share)).id))
        elif forget:
            await deskhand.forget_login(it.id)
        elif confirm:
            await deskhand.confirm_sign_in(it.id)
        else:
            await deskhand.save_login(it.id, _read_state(file) if file else await _by_hand(it, url))
        saved = await deskhand.login(it.id)
        waiting = [q for q in await deskhand.open_questions() if q.digital_human_id == it.id]
        others = [other.name for other in await deskhand.digital_humans() if other.login_profile == it.login_profile]
    names = it.name if forget or share else " and ".join(others)
    parts = [f"{names}: signed in at {', '.join(saved.hosts)}." if saved.hosts else f"{names}: no login."]
    if needs := _listed(saved.confirmed if confirm else saved.to_confirm):
        how = f"If they only sign in, let them work in every mode: deskhand login {it.id} --confirm"
        parts.append(f"These work in every mode:\n{needs}" if confirm else f"Signing in used these. {how}\n{needs}")
    elif confirm:
        parts.append("There was nothing to confirm: only a login made in the window notes what signing in used.")
    show(as_json, saved, "\n\n".join([*parts, *(f"It still asks: {describe_question(q)}" for q in waiting)]))


async def credentials(
    name: Name,
    url: Annotated[str | None, typer.Option(help="The system's address.", show_default="its browser_login")] = None,
    username: Annotated[str | None, typer.Option(help="Save these. It asks for the password.")] = None,
    totp: Annotated[bool, typer.Option("--totp", help="Also ask for the seed of its one-time codes.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Delete them: with --url, only that system's.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show, save or delete the name and password that a Digital Human signs in with by itself."""
    if (forget and username) or (totp and not username):
        raise Failure("Give --username to save them, perhaps with --totp, or give --forget.")
    async with connected() as deskhand:
        it = await find(deskhand, name)
        if forget:
            await deskhand.forget_credentials(it.id, url)
        elif username:
            if not (url := url or it.home_url):
                raise Failure(f"{it.name} names no address to sign in at. Give one with --url.")
            password, seed = _secret("Password"), _secret("Seed, or otpauth:// address") if totp else None
            await deskhand.save_credentials(
                it.id, Credentials(url=url, username=username, password=password, totp=seed)
            )
        saved = await deskhand.login(it.id)
    lines = [f"{one.origin}: {one.stopped or 'it signs in by itself.'}" for one in saved.credentials]
    show(as_json, saved, "\n".join(lines) or f"{it.name} has no credentials. Save them with --username.")


def _secret(what: str) -> str:
    """Never an argument, which other users of the machine and the shell's history would see."""
    return (
        str(typer.prompt(what, hide_input=True, err=True))
        if sys.stdin.isatty()
        else sys.stdin.readline().rstrip("\r\n")
    )


async def _by_hand(it: DigitalHuman, url: str | None) -> NewLogin:
    from deskhand_cli.sign_in import sign_in_by_hand  # Playwright is slow to import.

    urls = [url] if url else [login.url for login in it.browser_login]
    if not urls:
        raise Failure(f"{it.name} names no address to sign in at. Give one with --url.")
    return await sign_in_by_hand(load_settings().browser, urls)


def _listed(needs: SignInNeeds) -> str:
    requests = [f"{read.method} {read.url} {compact_json(read.body) if read.body else ''}" for read in needs.requests]
    return "\n".join(f"  {line}".rstrip() for line in [*needs.origins, *requests])


def _read_state(file: Path) -> NewLogin:
    try:
        value = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Failure(f"{file} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise Failure(f"{file} is not a Playwright storage state, which has 'cookies' and 'origins'.")
    return NewLogin.model_validate(value)
