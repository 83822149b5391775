"""Makes a Starlette app of a service's routes."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from deskhand_contracts.client import RUN_ID_HEADER, current_run_id
from deskhand_contracts.common import Health
from deskhand_service.access import Access
from deskhand_service.database import Database
from deskhand_service.errors import Refusal, problem, problem_for
from deskhand_service.openapi import Json, openapi
from deskhand_service.routes import IDENTIFIED, Endpoint, Routes

API = "/api/v1"
INTERNAL = "/internal"
VERSION = version("deskhand")


def is_under(path: str, prefix: str) -> bool:
    return path == prefix or path.startswith(f"{prefix}/")


def service_app(
    name: str,
    dependencies: Iterable[object],
    tables: Sequence[Routes],
    *,
    database: Database,
    access: Mapping[str, Access],
    lifespan: Callable[[], AbstractAsyncContextManager[None]],
    others: Sequence[BaseRoute] = (),
) -> Starlette:
    """`access` says what guards each prefix of the paths. `others` are routes that speak more than JSON."""
    endpoints = [endpoint for table in tables for endpoint in table]
    by_type = {type(it): it for it in dependencies}
    dispatcher = _Dispatcher(by_type, tables, access, logging.getLogger(f"deskhand_{name}.http"))

    @cache
    def document(internal: bool) -> Json:
        shown = [endpoint for endpoint in endpoints if is_under(endpoint.path, INTERNAL) == internal]
        return openapi(f"Deskhand {name}", VERSION, shown, lambda path: dispatcher.access_to(path) is _OPEN)

    async def describe(request: Request) -> Response:
        return JSONResponse(document(is_under(request.scope["path"], INTERNAL)))

    async def health(_: Request) -> Response:
        if not await database.answers():
            return problem(503, "The database is not available.")
        return JSONResponse(Health(status="ok", version=VERSION).model_dump())

    by_path: dict[str, dict[str, Endpoint]] = {}
    for endpoint in endpoints:
        by_path.setdefault(endpoint.path, {})[endpoint.method] = endpoint

    return Starlette(
        routes=[
            Route("/healthz", health),
            Route("/openapi.json", describe),
            Route(f"{INTERNAL}/openapi.json", describe),
            *(Route(path, partial(dispatcher.dispatch, by), methods=list(by)) for path, by in by_path.items()),
            *others,
        ],
        middleware=[Middleware(dispatcher.identifying)],
        exception_handlers={HTTPException: dispatcher.explain},
        lifespan=lambda _: lifespan(),
    )


_OPEN = Access()


@dataclass(frozen=True)
class _Dispatcher:
    dependencies: Mapping[type, object]
    tables: Sequence[Routes]
    access: Mapping[str, Access]
    log: logging.Logger

    def access_to(self, path: str) -> Access:
        return next((access for prefix, access in self.access.items() if is_under(path, prefix)), _OPEN)

    def explain(self, request: HTTPConnection, error: Exception) -> Response:
        path = request.scope["path"]
        shapes = (table.error for table in self.tables if table.error and is_under(path, table.prefix))
        return problem_for(error, next(shapes, None))

    def identifying(self, app: ASGIApp) -> ASGIApp:
        async def identify(scope: Scope, receive: Receive, send: Send) -> None:
            inner = app
            if scope["type"] != "lifespan":
                request = HTTPConnection(scope)
                try:
                    scope[IDENTIFIED] = await self.access_to(scope["path"]).identify(request)
                except Exception as error:
                    inner = self.explain(request, error)
            await inner(scope, receive, send)

        return identify

    async def dispatch(self, by_method: dict[str, Endpoint], request: Request) -> Response:
        endpoint = by_method["GET" if request.method == "HEAD" else request.method]
        outer = current_run_id.set(request.headers.get(RUN_ID_HEADER) or request.path_params.get("run_id"))
        started = time.monotonic()
        try:
            response = await self._respond(endpoint, request)
            level = logging.DEBUG if endpoint.method == "GET" and response.status_code < 400 else logging.INFO
            facts = {"status": response.status_code, "ms": round((time.monotonic() - started) * 1000)}
            self.log.log(level, "%s %s", request.method, request.scope["path"], extra=facts)
            return response
        finally:
            current_run_id.reset(outer)

    async def _respond(self, endpoint: Endpoint, request: Request) -> Response:
        access = self.access_to(endpoint.path)
        try:
            await access.admit(request, endpoint)
            arguments = await endpoint.arguments(request)
            given = {
                name: self.dependencies[hint] for name, hint in endpoint.hints.items() if hint in self.dependencies
            }
            handle = partial(endpoint.handler, **given, **arguments)
            return endpoint.response(request, await access.witness(request, endpoint, arguments, handle))
        except ClientDisconnect:
            return self.explain(request, Refusal("The request was cut off."))
        except Exception as error:
            return self.explain(request, error)
