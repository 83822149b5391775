"""One request to the console, and the ways to answer it."""

import asyncio
import hmac
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit
from zoneinfo import ZoneInfo

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp

from deskhand_console.formats import fingerprint
from deskhand_console.templating import render
from deskhand_contracts.access import AuthClient, Identity, Scope
from deskhand_contracts.api import Deskhand
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.runs import is_team
from deskhand_service.clock import Clock

Sample = Callable[[Deskhand, str], Awaitable[str]]
"""Installs the sample, with a practice office for it, in a language, and returns its id."""


class Console(NamedTuple):
    api: ASGIApp
    clock: Clock
    sample: Sample


@dataclass
class Visit:
    console: Console
    request: Request
    secret: str = field(repr=False)
    api: Deskhand
    auth: AuthClient
    locale: str
    """What packages are translated to. They may have a language that the console lacks."""
    me: Identity | None = None
    form: FormData = field(default_factory=FormData, repr=False)
    revision: str | None = None
    """Set for a page that keeps itself up to date."""

    @property
    def csrf_token(self) -> str:
        return hmac.new(self.secret.encode(), b"csrf", "sha256").hexdigest()

    @property
    def is_htmx(self) -> bool:
        return "HX-Request" in self.request.headers

    @property
    def here(self) -> str:
        """The page to come back to. After a form that was sent without scripts, it is the form's."""
        url = self.request.url
        return f"{url.path}?{url.query}".rstrip("?") if self.request.method == "GET" else local_path(self.text("next"))

    @property
    def now(self) -> datetime:
        return self.console.clock.now().astimezone(ZoneInfo(self.me.timezone if self.me else "UTC"))

    @property
    def is_tied_to_a_team(self) -> bool:
        """Such a visitor sees the team's members, and not the Digital Humans behind them."""
        return self.me is not None and is_team(self.me.tied_to)

    @property
    def is_setting_up(self) -> bool:
        """Whether the form was sent from the guide, which shows the next step by itself."""
        return urlsplit(self.here).path.endswith("/setup")

    @property
    def way_back(self) -> str | None:
        """The guide, if that has led to the page."""
        return next(map(local_path, parse_qs(urlsplit(self.here).query).get("next", [])), None)

    def unless_at(self, path: str, *others: str) -> str | None:
        """Where to go on to. None if the form was sent from there, from one of `others` or from the guide."""
        return None if self.here in (path, *others) or self.is_setting_up else path

    def may(self, scope: Scope) -> bool:
        return self.me is not None and self.me.may(scope)

    def query(self, name: str) -> str | None:
        return self.request.query_params.get(name) or None

    def text(self, name: str) -> str:
        """A field of the form, as it was typed."""
        value = self.form.get(name, "")
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    def value(self, name: str) -> Any:
        """A field for a contract to check. None if it is blank."""
        return self.text(name).strip() or None

    def values(self, name: str) -> list[Any]:
        return [value for value in self.form.getlist(name) if isinstance(value, str)]

    def changed(self, name: str, now: str | None = None) -> bool:
        """Only what the owner changed is sent on, so that an old page does not put back old values."""
        typed = self.text(name) if now is None else now
        return f"was.{name}" in self.form and fingerprint(typed) != self.text(f"was.{name}")

    async def digital_human(self, id: str) -> DigitalHuman:
        return await self.api.digital_human(id, self.locale)

    async def show(self, template: str, status: int = 200, **context: Any) -> Response:
        # A long report takes a while, and runs share this process.
        return HTMLResponse(await asyncio.to_thread(render, template, visit=self, **context), status)

    async def outcome(self, template: str, status: int = 200, **context: Any) -> Response:
        """What goes under the form that was sent, which keeps all that was typed in it."""
        return await self.show(f"outcomes/{template}", status, **context)

    def done(self, message: str = "", *, to: str | None = None, fields: dict[str, str] | None = None) -> Response:
        """The page says so, and brings itself up to date or goes elsewhere."""
        if not self.is_htmx:
            return RedirectResponse(to or local_path(self.text("next")), 303)
        trigger = json.dumps({"done": {"message": message, "leaves": bool(to), "fields": fields or {}}})
        return HTMLResponse(headers={"HX-Trigger": trigger} | ({"HX-Redirect": to} if to else {}))


def as_saved(fields: dict[str, str]) -> dict[str, str]:
    """What `Visit.changed` compares with next time. Fingerprints, since a proxy allows a header only 4 KB."""
    return {f"was.{name}": fingerprint(text) for name, text in fields.items()}


def local_path(path: str | None) -> str:
    """An address to go on to, unless it would lead to another site."""
    is_local = path and path.startswith("/") and path[1:2] not in ("/", "\\") and path.isascii() and path.isprintable()
    return str(path) if is_local else "/"
