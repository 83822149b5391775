"""What every page gets before its handler runs: a visitor, a language, and a form that is no forgery."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from deskhand_console import cookies
from deskhand_console.language import _, choose_language
from deskhand_console.visit import Console, Visit
from deskhand_contracts.access import AuthClient
from deskhand_contracts.api import Deskhand
from deskhand_contracts.client import ServiceError
from deskhand_dhp.files import MAX_FILES
from deskhand_dhp.findings import Finding, PackageError, findings_of
from deskhand_sentences.catalogue import Say
from deskhand_service.access import is_same
from deskhand_service.errors import Forbidden, Refusal, TooLarge
from deskhand_service.reach import address_of_caller

log = logging.getLogger(__name__)

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Response]])

MAX_FORM_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True)
class Page:
    method: str
    path: str
    handler: Callable[..., Awaitable[Response]]
    is_open: bool = False
    """Whether one who is not signed in may ask for it."""
    is_live: bool = False
    max_form_bytes: int = MAX_FORM_BYTES

    def served_by(self, console: Console) -> Callable[[Request], Awaitable[Response]]:
        async def serve(request: Request) -> Response:
            async with AsyncExitStack() as stack:
                secret = cookies.read(request, cookies.SESSION)
                api, auth = (client_for(kind, console, request, secret) for kind in (Deskhand, AuthClient))
                visit = Visit(console, request, secret, api, auth, choose_language(request))
                try:
                    return await self._respond(visit, stack)
                except Exception as error:
                    return await self._explain(visit, error)

        return serve

    def as_error_handler(self, console: Console) -> Callable[[Request, Exception], Awaitable[Response]]:
        async def handle(request: Request, _error: Exception) -> Response:
            return await self.served_by(console)(request)

        return handle

    async def _respond(self, visit: Visit, stack: AsyncExitStack) -> Response:
        try:
            visit.me = await visit.auth.identity()
        except ServiceError as refusal:
            if not (self.is_open and refusal.problem.status == 401):
                raise
        if self.method == "POST":
            await self._read_form(visit, stack)
        if self.is_live:
            # Read before the page's data, so that no change can fall between the two.
            visit.revision = await visit.api.revision()
        return await self.handler(visit, **(visit.request.path_params if self.path else {}))

    async def _read_form(self, visit: Visit, stack: AsyncExitStack) -> None:
        length = visit.request.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > self.max_form_bytes:
            raise TooLarge(_("That is too large. The limit is {size} MB.", size=self.max_form_bytes >> 20))
        form = visit.request.form(max_files=MAX_FILES, max_fields=5_000, max_part_size=MAX_FORM_BYTES)
        visit.form = await stack.enter_async_context(form)
        # An open form has no session to tie a token to. The server's check of the Origin covers it.
        if not self.is_open and not is_same(visit.text("csrf"), visit.csrf_token):
            raise Forbidden(_("This page is from an earlier sign-in. Reload it, and try again."))

    async def _explain(self, visit: Visit, error: Exception) -> Response:
        status, detail, findings = _explained(error)
        if status == 401 and not self.is_open:
            return visit.done(to="/sign-in" if visit.here == "/" else f"/sign-in?next={quote(visit.here)}")
        if visit.is_htmx and "HX-Refreshing" not in visit.request.headers:
            return await visit.outcome("refusal.html", status, code=status, detail=detail, findings=findings)
        return await visit.show("error.html", status, code=status, detail=detail, findings=findings)


class Pages(list[Page]):
    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix

    def __call__(self, method: str, path: str = "", **options: Any) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.append(Page(method, self._prefix + path, handler, **options))
            return handler

        return register


def client_for(kind: type[Any], console: Console, request: Request, secret: str) -> Any:
    """The API sees the visitor's address, for its throttle and its audit trail."""
    return kind("http://api", secret, httpx.ASGITransport(console.api, client=(address_of_caller(request), 0)))


def _explained(error: Exception) -> tuple[int, str, list[Finding]]:
    match error:
        case ServiceError():
            return error.problem.status, error.problem.detail, error.problem.errors
        case Refusal():
            return error.status, str(error), error.errors
        case PackageError():
            return 422, str(error), error.errors
        case ValidationError():
            return 422, "", findings_of(error)
        case HTTPException():
            return error.status_code, error.detail, []
        case ClientDisconnect():
            return 400, "", []
    log.error("A page failed", exc_info=error)
    return 500, Say.INTERNAL_ERROR(), []
