"""Makes a Starlette app of a service's routes."""

import hmac
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from functools import cache
from importlib.metadata import version

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from deskhand_contracts.client import RUN_ID_HEADER, current_run_id
from deskhand_contracts.common import Health
from deskhand_service.database import Database
from deskhand_service.errors import problem, problem_for
from deskhand_service.openapi import Json, openapi
from deskhand_service.routes import Endpoint

INTERNAL = "/internal"
VERSION = version("deskhand")


def is_under(path: str, prefix: str) -> bool:
    return path == prefix or path.startswith(f"{prefix}/")


class BearerTokens:
    """Checks the token for a path's prefix before anything else, even whether the path exists."""

    def __init__(self, app: ASGIApp, tokens: Mapping[str, str]) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and not self._admits(scope):
            detail = "Send a valid token, as 'Authorization: Bearer TOKEN'."
            app = problem(401, detail, headers={"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)

    def _admits(self, scope: Scope) -> bool:
        scheme, _, given = Headers(scope=scope).get("Authorization", "").partition(" ")
        return all(
            scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())
            for prefix, token in self._tokens.items()
            if is_under(scope["path"], prefix)
        )


def service_app(
    name: str,
    service: object,
    endpoints: list[Endpoint],
    *,
    database: Database,
    tokens: Mapping[str, str],
    lifespan: Callable[[], AbstractAsyncContextManager[None]],
) -> Starlette:
    @cache
    def document(internal: bool) -> Json:
        shown = [endpoint for endpoint in endpoints if is_under(endpoint.path, INTERNAL) == internal]
        return openapi(f"Deskhand {name}", VERSION, shown)

    async def describe(request: Request) -> Response:
        return JSONResponse(document(is_under(request.scope["path"], INTERNAL)))

    async def health(_: Request) -> Response:
        if not await database.answers():
            return problem(503, "The database is not available.")
        return JSONResponse(Health(status="ok", version=VERSION).model_dump())

    by_path: dict[str, dict[str, Endpoint]] = {}
    for endpoint in endpoints:
        by_path.setdefault(endpoint.path, {})[endpoint.method] = endpoint
    log = logging.getLogger(f"deskhand_{name}.http")
    return Starlette(
        routes=[
            Route("/healthz", health),
            Route("/openapi.json", describe),
            Route(f"{INTERNAL}/openapi.json", describe),
            *(Route(path, _dispatch(service, by, log), methods=list(by)) for path, by in by_path.items()),
        ],
        middleware=[Middleware(BearerTokens, tokens)],
        exception_handlers={HTTPException: lambda _, error: problem_for(error)},
        lifespan=lambda _: lifespan(),
    )


def _dispatch(
    service: object, by_method: dict[str, Endpoint], log: logging.Logger
) -> Callable[[Request], Awaitable[Response]]:
    async def dispatch(request: Request) -> Response:
        endpoint = by_method["GET" if request.method == "HEAD" else request.method]
        outer = current_run_id.set(request.headers.get(RUN_ID_HEADER) or request.path_params.get("run_id"))
        started = time.monotonic()
        try:
            try:
                response = await endpoint.respond(service, request)
            except ClientDisconnect:
                response = problem(400, "The request was cut off.")
            except Exception as error:
                response = problem_for(error)
            level = logging.DEBUG if endpoint.method == "GET" and response.status_code < 400 else logging.INFO
            facts = {"status": response.status_code, "ms": round((time.monotonic() - started) * 1000)}
            log.log(level, "%s %s", request.method, request.scope["path"], extra=facts)
            return response
        finally:
            current_run_id.reset(outer)

    return dispatch
