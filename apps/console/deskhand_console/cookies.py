"""The console's cookies: the session, and the language and theme that the visitor chose."""

import re
from datetime import timedelta

from starlette.requests import Request
from starlette.responses import Response

SESSION, LANGUAGE, THEME = "session", "language", "theme"


def read(request: Request, name: str) -> str:
    value = request.cookies.get(_name(request, name), "")
    return value if re.fullmatch(r"[\w-]{1,100}", value, re.ASCII) else ""


def write(request: Request, response: Response, name: str, value: str, lasts: timedelta) -> None:
    """Lax, and not Strict, so that a link to a question opens from a chat app. No GET changes anything."""
    response.set_cookie(
        _name(request, name),
        value,
        max_age=round(lasts.total_seconds()),
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="lax",
    )


def _name(request: Request, name: str) -> str:
    """Cookies do not tell ports apart, and a demo may run beside the real server."""
    return f"deskhand_{name}_{request.url.port or ''}".rstrip("_")
