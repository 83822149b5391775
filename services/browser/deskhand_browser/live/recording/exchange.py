"""A request and its answer, whole, as they are held in memory while the owner records."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

from deskhand_contracts.common import MAX_DEPTH, depth_of
from deskhand_contracts.requests import WebRequest

_BY_THE_BROWSER = re.compile(
    r":.*|sec-.*|if-.*|accept-(encoding|language)|cookie|host|origin|referer|user-agent|(proxy-)?connection|priority"
    r"|content-length|cache-control|pragma|upgrade-insecure-requests|dnt"
)


@dataclass
class Exchange:
    kind: Literal["page", "script"]
    request: WebRequest
    page: str
    headers: dict[str, str] = field(default_factory=dict)
    status: int | None = None
    answer_headers: list[tuple[str, str]] = field(default_factory=list)
    answer: str = ""

    @property
    def chosen_headers(self) -> dict[str, str]:
        own = {name: value for name, value in self.headers.items() if not _BY_THE_BROWSER.fullmatch(name)}
        return {n: value for n, value in own.items() if n != "accept" or (self.kind == "script" and value != "*/*")}

    def sent(self) -> Iterator[tuple[Literal["header", "query", "body"], str, str]]:
        """Each value that the page chose, with its place and name."""
        for name, value in self.chosen_headers.items():
            yield "header", name, value.rpartition(" ")[2] if name == "authorization" else value
        yield from (("query", name, value) for name, value in parse_qsl(urlsplit(self.request.url).query))
        yield from (("body", path, value) for path, value in leaves(dict(self.request.fields or [])))


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value[:50]):
            yield from leaves(item, f"{path}.{name}".removeprefix("."))
    elif isinstance(value, str):
        yield path, value


def structure_in(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(text), dict | list) and depth_of(parsed) <= MAX_DEPTH:
            return parsed
    return None
