"""The public port: who may knock at all, and which service a path leads to."""

from collections.abc import Mapping

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from deskhand_contracts.live import LIVE
from deskhand_contracts.peer_protocol import PEERS
from deskhand_contracts.triggers import HOOKS
from deskhand_service.app import INTERNAL, is_under
from deskhand_service.errors import problem
from deskhand_service.reach import objection
from deskhand_service.settings import Settings

_PATHS = {
    "runner": ("/api", "/auth", "/mcp", PEERS, "/metrics", "/healthz", "/openapi.json"),
    "browser": (LIVE,),
    "scheduler": (HOOKS,),
    "registry": ("/store",),
}


def front(settings: Settings, apps: Mapping[str, ASGIApp], others: ASGIApp) -> ASGIApp:
    """`others` gets the paths that are no service's."""
    by_prefix = {prefix: apps[name] for name, prefixes in _PATHS.items() if name in apps for prefix in prefixes}

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        # A proxy may not say that it speaks HTTPS, and the session's cookie must be Secure all the same.
        if settings.public_url == f"https://{HTTPConnection(scope).headers.get('Host')}":
            scope = {**scope, "scheme": "https" if scope["type"] == "http" else "wss"}
        app = next((app for prefix, app in by_prefix.items() if is_under(path, prefix)), others)
        # A ticket is sent on purpose, unlike a cookie, and the console may be at another origin than the browser.
        if why := objection(settings, HTTPConnection(scope), check_origin=path != LIVE):
            app = problem(403, why) if scope["type"] == "http" else WebSocketClose()
        await public(app)(scope, receive, send)

    return serve


def public(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        await (problem(404, "Not Found") if is_under(scope["path"], INTERNAL) else app)(scope, receive, send)

    return serve
