"""Commands for who may get in: links to the console, tokens, and the audit trail."""

from typing import Annotated, Any

import segno
import typer

from deskhand_cli.connection import connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, brief, moment, open_in_browser, say, show, table
from deskhand_contracts.access import NewLink, NewToken
from deskhand_contracts.runs import is_team


async def open_console(
    phone: Annotated[bool, typer.Option("--phone", help="Show a QR code that pairs another device.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a link that signs you in to the console once, and open it."""
    async with connected() as deskhand:
        link = await deskhand.sign_in_link(NewLink(name="Phone" if phone else "Console"))
    if not (url := link.pairing_url if phone else deskhand.url + link.path):
        raise Failure("Remote access is off. Start the server with --host 0.0.0.0, or with DESKHAND_PUBLIC_URL.")
    show(as_json, {"url": url, "expires_at": link.expires_at}, f"This link works once, for 15 minutes: {url}")
    if phone and not as_json:
        segno.make(url).terminal(compact=True)
    elif not as_json:
        open_in_browser(url)


async def token(
    add: Annotated[str | None, typer.Option(metavar="NAME", help="Make a token.")] = None,
    scopes: Annotated[str, typer.Option(help="Any of read, run, answer, operate and manage.")] = "read",
    only_for: Annotated[
        str | None, typer.Option("--for", metavar="NAME", help="Tie it to one Digital Human, or team by id.")
    ] = None,
    days: Annotated[float | None, typer.Option(help="Let it expire.")] = None,
    revoke: Annotated[str | None, typer.Option(metavar="NAME", help="A token, session or link: name or id.")] = None,
    as_json: AsJson = False,
) -> None:
    """List, make or revoke tokens. A signed-in browser is listed as a session, and an unused pairing code as a link."""
    async with connected() as deskhand:
        if add:
            named: Any = scopes.replace(",", " ").split()
            tied_to = (await find(deskhand, only_for)).id if only_for and not is_team(only_for) else only_for
            issued = await deskhand.add_token(NewToken(name=add, scopes=named, tied_to=tied_to, expires_in_days=days))
            say("Keep it now, since it is not shown again:", err=True)
            show(as_json, issued, issued.token)
            return
        if revoke:
            found = [it.id for it in await deskhand.tokens() if revoke in (it.id, it.name)]
            if len(found) != 1:
                raise Failure(f"{len(found)} tokens are called '{revoke}'. Give an id from `deskhand token`.")
            await deskhand.revoke_token(found[0])
        items = await deskhand.tokens()
    rows = [
        (
            it.name,
            it.kind,
            ",".join(it.scopes),
            it.tied_to or "",
            moment(it.expires_at) if it.expires_at else "never",
            moment(it.last_used_at) if it.last_used_at else "",
            it.id,
        )
        for it in items
    ]
    listing = table(["Name", "Kind", "Scopes", "Only for", "Expires", "Last used", "Id"], rows)
    show(as_json, {"items": items}, listing if items else "Only the owner's token works. Make one with --add NAME.")


async def audit(limit: int = 50, as_json: AsJson = False) -> None:
    """List who did what."""
    async with connected() as deskhand:
        entries = await deskhand.audit(limit)
    rows = [
        (moment(it.at), it.actor, it.address, it.action, it.subject or "", it.outcome, brief(it.detail))
        for it in entries.items
    ]
    show(as_json, entries, table(["When", "Who", "From", "Did", "To", "Outcome", ""], rows))
