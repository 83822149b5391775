"""Checks a request's token, then its scope, and puts whatever it changes in the audit trail."""

from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import HTTPConnection

from deskhand_contracts.access import allows
from deskhand_runner.db.tables import AuditRow, TokenRow
from deskhand_runner.platform.access import audit
from deskhand_runner.platform.access.own_api import INSIDER
from deskhand_runner.platform.access.subjects import subject_of
from deskhand_runner.platform.access.tokens import Credentials
from deskhand_runner.platform.context import Context
from deskhand_sentences.catalogue import Say
from deskhand_service.access import Access, Arguments, bearer_of
from deskhand_service.errors import Forbidden, Unauthorized
from deskhand_service.reach import address_of_caller
from deskhand_service.routes import IDENTIFIED, Endpoint


class Authenticator(Access):
    def __init__(self, context: Context, credentials: Credentials) -> None:
        self._context = context
        self._credentials = credentials

    async def identify(self, request: HTTPConnection) -> Arguments:
        caller = request.scope.get(INSIDER)
        caller = caller or await self._credentials.holder_of(bearer_of(request), address_of_caller(request))
        if caller is None or caller.kind == "link":
            raise Unauthorized
        return {"caller": caller, "tied_to": caller.tied_to}

    async def admit(self, request: HTTPConnection, endpoint: Endpoint) -> None:
        if why := await self._objection(request, endpoint):
            if endpoint.method != "GET":
                await self._note(request, endpoint, why, "refused")
            raise Forbidden(why)

    async def witness(
        self, request: HTTPConnection, endpoint: Endpoint, arguments: Arguments, handle: Callable[[], Awaitable[Any]]
    ) -> Any:
        if endpoint.method == "GET":
            return await handle()
        # Written first, so that no crash can leave a change that the trail lacks.
        entry = await self._note(request, endpoint, audit.detail_of(arguments), "unknown")
        try:
            reply = await handle()
        except Exception:
            await self._context.db.write(audit.conclude, entry, "refused")
            raise
        await self._context.db.write(audit.conclude, entry, "done", reply)
        return reply

    async def _objection(self, request: HTTPConnection, endpoint: Endpoint) -> str | None:
        caller: TokenRow = request.scope[IDENTIFIED]["caller"]
        if endpoint.scope is None:
            return None
        if not allows(caller.scopes, endpoint.scope):
            return Say.NEEDS_A_SCOPE(scope=endpoint.scope)
        # A list that takes `tied_to` keeps to it by itself.
        if caller.tied_to and (request.path_params or "tied_to" not in endpoint.hints):
            subject = await self._context.db.read(subject_of, _first_id(request))
            if subject is None or subject.id != caller.tied_to:
                return f"This token works only for {caller.tied_to}."
        return None

    async def _note(self, request: HTTPConnection, endpoint: Endpoint, detail: str, outcome: str) -> AuditRow:
        caller, address = request.scope[IDENTIFIED]["caller"], address_of_caller(request)
        entry = audit.entry(self._context.clock.now(), caller, address, endpoint.handler.__name__, outcome, detail)
        await self._context.db.write(audit.add, entry, _first_id(request))
        return entry


def _first_id(request: HTTPConnection) -> str:
    return str(next(iter(request.path_params.values()), ""))
