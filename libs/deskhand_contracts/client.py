"""What the typed clients share."""

from contextvars import ContextVar
from typing import Any, ClassVar, Self, TypeVar
from urllib.parse import quote, unquote

import httpx
from pydantic import BaseModel, ValidationError

from deskhand_contracts.common import Page, Problem

RUN_ID_HEADER = "X-Run-Id"

current_run_id: ContextVar[str | None] = ContextVar("current_run_id", default=None)
"""The run that this task works for. Clients pass it on, so that every service can log it."""

Reply = TypeVar("Reply", bound=BaseModel)


class ServiceError(Exception):
    """A service said no."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.detail)
        self.problem = problem


class Unreachable(Exception):
    """A service gave no answer. The call may or may not have arrived."""


class Client:
    service: ClassVar[str]
    prefix: ClassVar[str] = "/internal"

    def __init__(self, url: str, token: str, transport: httpx.AsyncBaseTransport | None = None) -> None:
        self.url = url.rstrip("/")
        self._http = httpx.AsyncClient(
            base_url=self.url + self.prefix,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(330, connect=5),
            # Given a transport, httpx ignores HTTP_PROXY, which is for the outside world.
            transport=transport or httpx.AsyncHTTPTransport(),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def _send(
        self,
        method: str,
        path: str,
        body: BaseModel | bytes | None = None,
        /,
        *,
        content_type: str = "application/json",
        **query: Any,
    ) -> httpx.Response:
        headers = {"Content-Type": content_type}
        if run_id := current_run_id.get():
            headers[RUN_ID_HEADER] = run_id
        try:
            response = await self._http.request(
                method,
                path,
                content=self._encode(body) if isinstance(body, BaseModel) else body,
                params={name: value for name, value in query.items() if value is not None},
                headers=headers,
            )
        except httpx.TransportError as error:
            raise Unreachable(f"{self.service} does not answer at {self.url}") from error
        if response.status_code == 503 and self.prefix == "/internal":
            raise Unreachable(self._problem(response).detail)
        if not response.is_success:
            raise ServiceError(self._problem(response))
        return response

    async def _ask(
        self, reply: type[Reply], method: str, path: str, body: BaseModel | bytes | None = None, /, **query: Any
    ) -> Reply:
        return reply.model_validate_json((await self._send(method, path, body, **query)).content)

    async def _all(self, item: type[Reply], path: str, **query: Any) -> list[Reply]:
        found: list[Reply] = []
        after = None
        while True:
            page = await self._ask(Page[item], "GET", path, limit=500, after=after, **query)  # type: ignore[valid-type]
            found += page.items
            if not (after := page.next):
                return found

    async def _download(self, path: str, /, **query: Any) -> tuple[str, bytes]:
        response = await self._send("GET", path, **query)
        return unquote(response.headers["Content-Disposition"].rpartition("''")[2]), response.content

    def _encode(self, body: BaseModel) -> str:
        return body.model_dump_json(by_alias=True)

    def _problem(self, response: httpx.Response) -> Problem:
        try:
            return Problem.model_validate_json(response.content)
        except ValidationError:
            detail = f"{self.url} answered HTTP {response.status_code}, and not as {self.service} would"
            return Problem(title=response.reason_phrase, status=response.status_code, detail=detail)


class PublicClient(Client):
    service = "Deskhand"
    prefix = "/api/v1"

    def _encode(self, body: BaseModel) -> str:
        # In a change, an absent key and a null mean different things.
        return body.model_dump_json(by_alias=True, exclude_unset=True)


def segment(text: str) -> str:
    """Text as one segment of a path."""
    return quote(text, safe="").replace(".", "%2E")
