"""Errors that a caller is told about, as RFC 9457 problems."""

import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus

from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.common import Problem
from deskhand_dhp.config import ConfigError
from deskhand_dhp.findings import Finding, PackageError

log = logging.getLogger(__name__)


class Refusal(Exception):
    status = 400

    def __init__(self, detail: str = "", errors: Iterable[Finding] = ()) -> None:
        self.errors = list(errors)
        super().__init__(detail or "\n".join(map(str, self.errors)))


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


def problem(
    status: int, detail: str, errors: Iterable[Finding] = (), headers: Mapping[str, str] | None = None
) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=list(errors))
    return Response(body.model_dump_json(), status, headers, "application/problem+json")


def problem_for(error: Exception) -> Response:
    match error:
        case Refusal():
            return problem(error.status, str(error), error.errors)
        case PackageError() | ConfigError():
            return problem(422, str(error), error.errors)
        case HTTPException():
            return problem(error.status_code, error.detail, headers=error.headers)
        case Unreachable():
            return problem(503, str(error))
        case ServiceError() if error.problem.status == 422:
            return problem(422, str(error), error.problem.errors)
        case ServiceError():
            return problem(502, str(error))
        case OperationalError():
            log.error("The database failed", exc_info=error)
            return problem(503, "The database is not available. Run `deskhand doctor`.")
    log.error("A request failed", exc_info=error)
    return problem(500, "Something went wrong in Deskhand. Its log has the details.")
