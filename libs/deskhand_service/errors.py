"""Errors that a caller is told about, as RFC 9457 problems."""

import logging
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import timedelta
from http import HTTPStatus
from math import ceil

from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.common import ErrorShape, Problem
from deskhand_dhp.config import ConfigError
from deskhand_dhp.findings import Finding, PackageError
from deskhand_sentences.catalogue import Say

log = logging.getLogger(__name__)


class Refusal(Exception):
    status = 400
    headers: Mapping[str, str] = {}

    def __init__(self, detail: str = "", errors: Iterable[Finding] = ()) -> None:
        self.errors = list(errors)
        super().__init__(detail or "\n".join(map(str, self.errors)))


class Unauthorized(Refusal):
    status = 401
    headers = {"WWW-Authenticate": "Bearer"}

    def __init__(self, detail: str = "Send a valid token, as 'Authorization: Bearer TOKEN'.") -> None:
        super().__init__(detail)


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class Throttled(Refusal):
    status = 429

    def __init__(self, detail: str, wait: timedelta) -> None:
        super().__init__(detail)
        self.headers = {"Retry-After": str(ceil(wait.total_seconds()))}


def problem(status: int, detail: str) -> Response:
    return problem_for(HTTPException(status, detail))


def problem_for(error: Exception, shape: type[ErrorShape] | None = None) -> Response:
    """`shape` is for routes that must answer as another product's do."""
    status, detail, errors = _explained(error)
    headers = error.headers if isinstance(error, Refusal | HTTPException) else None
    if shape:
        return Response(shape(error=detail).model_dump_json(), status, headers, "application/json")
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=errors)
    return Response(body.model_dump_json(), status, headers, "application/problem+json")


def _explained(error: Exception) -> tuple[int, str, list[Finding]]:
    match error:
        case Refusal():
            return error.status, str(error), error.errors
        case PackageError() | ConfigError():
            return 422, str(error), error.errors
        case HTTPException():
            return error.status_code, error.detail, []
        case Unreachable():
            return 503, str(error), []
        # These are about what the caller asked for. Any other answer of a service is no fault of the caller's.
        case ServiceError() if error.problem.status in (404, 409, 422):
            return error.problem.status, str(error), error.problem.errors
        case ServiceError():
            return 502, str(error), []
        case OperationalError():
            log.error("The database failed", exc_info=error)
            # What PostgreSQL says names its host and user, and anyone may be asking.
            cause = f" ({error.orig})" if isinstance(error.orig, sqlite3.Error) else ""
            return 503, f"The database is not available{cause}. Run `deskhand doctor`.", []
    log.error("A request failed", exc_info=error)
    return 500, Say.INTERNAL_ERROR(), []
