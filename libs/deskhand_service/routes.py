"""Routes whose input and output are read from the handler's annotations.

A parameter whose type is that of one of the service's dependencies gets it. The others are filled by name:
`body` and `query` are contracts, `upload` is the raw body, `idempotency_key` and `if_none_match` are those headers,
`headers` is all of them, and `address` is the caller's. The rest are in the path, or are what the route's `Access`
found out about the caller.
"""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeVar, get_type_hints
from urllib.parse import quote

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response

from deskhand_contracts.access import Scope
from deskhand_contracts.common import MAX_DEPTH, ErrorShape, Page, ShortPaging, depth_of
from deskhand_dhp.findings import findings_of
from deskhand_service.errors import Invalid, NotFound, TooLarge
from deskhand_service.reach import address_of_caller

MAX_BODY_BYTES = 1024 * 1024
# For a call between services that speaks of many Digital Humans at once.
MAX_BATCH_BYTES = 64 * 1024 * 1024
IDENTIFIED = "deskhand.identified"
HEADERS = {"idempotency_key": "Idempotency-Key", "if_none_match": "If-None-Match"}

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")

Query = TypeVar("Query", bound=BaseModel)
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


@dataclass(frozen=True)
class Upload:
    data: bytes
    content_type: str


@dataclass(frozen=True)
class Attachment:
    name: str
    data: bytes
    media_type: str = "application/zip"

    def response(self) -> Response:
        plain = re.sub(r"[^A-Za-z0-9._-]", "_", self.name)
        disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(self.name, safe='')}"
        headers = {"Content-Disposition": disposition, "X-Content-Type-Options": "nosniff"}
        return Response(self.data, headers=headers, media_type=self.media_type)


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    status: int
    max_body_bytes: int
    handler: Callable[..., Awaitable[Any]]
    scope: Scope | None
    subject: str
    error: type[ErrorShape] | None

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.handler)

    @cached_property
    def queries(self) -> list[type[BaseModel]]:
        """A list whose handler gives it whole is paged here, so that `limit` and `after` work on every list."""
        own, reply = [self.hints["query"]] if "query" in self.hints else [], self.hints["return"]
        is_whole = issubclass(reply, Page) and not any("limit" in query.model_fields for query in own)
        return [*own, ShortPaging] if is_whole and self.method == "GET" else own

    def response(self, request: Request, reply: BaseModel | Attachment | Response | None) -> Response:
        if isinstance(reply, Page) and ShortPaging in self.queries:
            paging = _query(ShortPaging, request)
            end = paging.after + (paging.limit or len(reply.items))
            reply.items, reply.next = reply.items[paging.after : end], str(end) if end < len(reply.items) else None
        if isinstance(reply, BaseModel):
            return Response(reply.model_dump_json(by_alias=True), self.status, media_type="application/json")
        return reply.response() if isinstance(reply, Attachment) else reply or Response(status_code=204)

    async def arguments(self, request: Request) -> dict[str, Any]:
        arguments = dict(request.path_params)
        if any(map(_CONTROL.search, arguments.values())):
            raise NotFound("There is nothing at this path.")
        if "query" in self.hints:
            arguments["query"] = _query(self.hints["query"], request)
        try:
            if "body" in self.hints:
                arguments["body"] = self.hints["body"].model_validate_json(_json(await self._read(request)))
        except ValidationError as invalid:
            raise Invalid(errors=findings_of(invalid)) from None
        if "upload" in self.hints:
            arguments["upload"] = Upload(await self._read(request), request.headers.get("Content-Type", ""))
        arguments |= {name: request.headers.get(header) for name, header in HEADERS.items() if name in self.hints}
        known = {**request.scope[IDENTIFIED], "address": address_of_caller(request), "headers": request.headers}
        return arguments | {name: value for name, value in known.items() if name in self.hints}

    async def _read(self, request: Request) -> bytes:
        most = self.max_body_bytes
        too_large = TooLarge(f"The body is larger than {f'{most >> 20} MB' if most >> 20 else f'{most >> 10} KB'}.")
        if int(request.headers.get("Content-Length", 0)) > most:
            raise too_large
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large
        return bytes(body)


def _query(shape: type[Query], request: Request) -> Query:
    try:
        return shape.model_validate(dict(request.query_params))
    except ValidationError as invalid:
        raise Invalid(errors=findings_of(invalid)) from None


def _json(body: bytes) -> bytes:
    body = body.removeprefix(BOM_UTF8).strip() or b"{}"
    try:
        depth = depth_of(value := from_json(body))
        json.dumps(value, allow_nan=False)  # Raises for NaN, and for 1e999.
    except ValueError as error:
        raise Invalid(f"The body is not JSON: {error}") from None
    # The margin is for the contracts that carry such a value from one service to another.
    if depth > MAX_DEPTH + 8:
        raise Invalid(f"The body is nested more than {MAX_DEPTH} levels deep.")
    return body


class Routes(list[Endpoint]):
    def __init__(self, prefix: str, subject: str = "", error: type[ErrorShape] | None = None) -> None:
        """`subject` is the heading that its routes have in the API reference."""
        self.prefix = prefix
        self.error = error
        self._subject = subject

    def under(self, prefix: str) -> "Routes":
        """The same routes at another prefix."""
        moved = Routes(prefix, self._subject, self.error)
        moved.extend(replace(endpoint, path=prefix + endpoint.path.removeprefix(self.prefix)) for endpoint in self)
        return moved

    def __call__(
        self,
        method: str,
        path: str,
        status: int = 200,
        max_body_bytes: int = MAX_BODY_BYTES,
        *,
        scope: Scope | Literal["usual"] | None = "usual",
    ) -> Callable[[Handler], Handler]:
        """The usual scope is `read` for a GET, and `manage` for all else."""
        needed = ("read" if method == "GET" else "manage") if scope == "usual" else scope

        def register(handler: Handler) -> Handler:
            self.append(
                Endpoint(method, self.prefix + path, status, max_body_bytes, handler, needed, self._subject, self.error)
            )
            return handler

        return register
