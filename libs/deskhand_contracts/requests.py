"""An HTTP request as the guards see it: what it is, whether it only reads, and how it may be shown. No I/O."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from email.parser import BytesParser
from email.policy import HTTP
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote

from deskhand_contracts import graphql
from deskhand_contracts.changing_values import is_changing, is_random, is_request_id, steady_fields, without_changing
from deskhand_contracts.common import MAX_DEPTH, compact_json, depth_of
from deskhand_contracts.links import OPERATION, words_in
from deskhand_contracts.redaction import HIDDEN
from deskhand_dhp.fields import as_written
from deskhand_dhp.policy import Read

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
WEBSOCKET = "WEBSOCKET"

MESSAGE_TYPE = "websocket/message"
"""The `content_type` of one message, whose `url` is its socket's."""

_PATH_PARAMETER = re.compile(r"(;[^;/=]+=)[^;/]*")
_SECRET = re.compile(
    r"[cx]srf|nonce|token|pass(word|wd|code|phrase)|pwd|secret|(api|access|private)[_-]?key|session|saml|otp|密码|credential|jwt",
    re.IGNORECASE,
)
_OPERATION = re.compile(r"@?(op|operation(Name)?|action|method|cmd|command|type|grant_type)", re.IGNORECASE)

_PAGING = {
    "page",
    "paged",
    "size",
    "limit",
    "offset",
    "start",
    "count",
    "rows",
    "skip",
    "current",
    "cursor",
    "time",
    "date",
}
_BESIDE_PAGING = {"no", "num", "number", "index", "per", "max", "end", "begin", "from", "to", "row"}
_HAS_AN_ID = re.compile(r"\d\d|^\d+$")

Fields = list[tuple[str, Any]]


def is_paging(name: str) -> bool:
    """By whole words, since "account" holds "count"."""
    words = set(words_in(re.sub(r"^page(?=[a-z]{2})", "page_", name.rpartition(".")[2])))
    return bool(words & _PAGING) and words <= _PAGING | _BESIDE_PAGING


def tokens_in(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z0-9]+", text))


def is_secret(name: str) -> bool:
    return bool(_SECRET.search(name))


@dataclass(frozen=True)
class WebRequest:
    method: str
    url: str
    body: bytes = b""
    content_type: str = ""
    sent_at: float | None = None
    """Seconds since 1970, by which a clock in the request is known."""
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_a_message(self) -> bool:
        return self.content_type == MESSAGE_TYPE

    @property
    def endpoint(self) -> str:
        return f"{self.method} {self.url.partition('?')[0]}"

    @cached_property
    def fields(self) -> Fields | None:
        """The top-level fields of a JSON object or a form. None for any other body."""
        text = self.body.decode(errors="replace")
        if self.content_type.lower().startswith("multipart/"):
            return _multipart(self.content_type, self.body)
        if text.lstrip().startswith("{"):
            return _json_object(text)
        if re.match(r"[^=&\s\[<\"]+=", text):
            return parse_qsl(text, keep_blank_values=True, errors="backslashreplace")
        return None if text else []

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two requests that ask for the same thing, whatever their tokens, clocks and order of fields."""
        base = _PATH_PARAMETER.sub(lambda it: "" if _SECRET.search(it[1]) else it[0], self._base)
        pairs = sorted((pair.partition("=") for pair in self._query_text.split("&") if pair), key=lambda pair: pair[0])
        query = "&".join("".join(it) for it in pairs if not is_changing(unquote(it[0]), unquote(it[2]), self.sent_at))
        body = self.body.hex() if self._data is None else sorted(map(_canonical, self._data))
        # Where nothing else names an item, what is called a request's id is the item's.
        if isinstance(body, list) and not any(_HAS_AN_ID.search(value) for _, value in self.values):
            given = [*parse_qsl(self._query_text), *_leaves("", dict(self.fields or []))]
            body += sorted(value for name, value in given if is_request_id(name.rpartition(".")[2], value))
        return hashlib.sha256(
            json.dumps([self.method, f"{base}?{query}" if query else base, body]).encode()
        ).hexdigest()[:32]

    @cached_property
    def values(self) -> list[tuple[str, str]]:
        """All that it says, at any depth, less what changes each time. A part of the path is named /0, /1 and so on."""
        path = [(f"/{n}", unquote(part)) for n, part in enumerate(self._base.split("/")[3:]) if part]
        query = steady_fields(list(parse_qsl(self._query_text, keep_blank_values=True)), self.sent_at)
        body = [("", self.body[:2_000].decode(errors="replace"))] if self._data is None else self._data
        return [*path, *(leaf for name, value in [*query, *body] for leaf in _leaves(name, value))]

    def loose_fingerprint(self, shown: set[str]) -> str:
        """Also leaves out each value that looks made up for this one request, unless the page showed its words."""
        values = sorted(
            (name, "" if is_random(value) and not tokens_in(value) <= shown else value) for name, value in self.values
        )
        whole = self.fingerprint if self._data is None else ""
        return hashlib.sha256(
            json.dumps([self.method, self._base.split("/")[2:3], values, whole]).encode()
        ).hexdigest()[:32]

    @property
    def operation(self) -> list[str]:
        """The words of its fields such as `action`, or else those at the end of its path."""
        path = [value for name, value in self.values if name.startswith("/")]
        named = [value for name, value in self.values if OPERATION.fullmatch(name.rpartition(".")[2])]
        return words_in(" ".join(named or path[-2:]))

    @cached_property
    def is_graphql_query(self) -> bool:
        # A server may prefer what the address says to the body.
        is_in_the_address = re.search(
            r"(^|[&;])[^=&]*(query|document|extensions)[^=&]*=|[{]", unquote(self._query_text), re.IGNORECASE
        )
        return self.method == "POST" and not is_in_the_address and graphql.only_reads(self.body)

    def as_read(self, *, exact: bool = True) -> Read:
        """A rule that lets this request through, and as little else as is useful.

        One address may serve many operations, so all values are part of the rule, except numbers that
        page through a list. With `exact` false, only those that name an operation are.
        """
        if self.is_graphql_query:
            return Read(url=f"{self._base}?*", only="queries")
        base, _, query = self.steady_url.partition("?")
        base = _PATH_PARAMETER.sub(lambda it: f"{it[1]}*" if _SECRET.search(it[1]) else it[0], base)
        pairs = [pair.partition("=") for pair in query.split("&") if pair]
        pattern = "&".join(
            name + eq + (value if _is_identifying(name, value, exact) else "*") for name, eq, value in pairs
        )
        body = _identifying(dict(self.fields or []), exact)
        if self.method == WEBSOCKET:  # Its query names a session.
            return Read(method=self.method, url=f"{base}?*" if pairs else base)
        return Read(method=self.method, url=f"{base}?{pattern}" if pairs else base, body=body)

    @property
    def shown_url(self) -> str:
        base, mark, query = self.url.partition("?")
        base = _PATH_PARAMETER.sub(lambda it: it[1] + HIDDEN if _SECRET.search(it[1]) else it[0], base)
        pairs = (pair.partition("=") for pair in query.split("&"))
        return base + mark + "&".join(n + eq + (HIDDEN if eq and _SECRET.search(n) else v) for n, eq, v in pairs)

    @property
    def shown_body(self) -> str:
        """With what looks like a password or a token hidden."""
        text = self.body.decode(errors="replace")
        if self.is_a_message and not text.isprintable() and self._data is None:
            return " ".join(re.findall(r"[^\x00-\x1f\ufffd]{3,}", text))
        if not self.fields:
            return _hide_in_json(text)
        if text.lstrip().startswith("{"):
            return compact_json(_hidden(dict(self.fields)))
        return "&".join(f"{name}={HIDDEN if _SECRET.search(name) else value}" for name, value in self.fields)

    @property
    def _base(self) -> str:
        return self.url.partition("#")[0].partition("?")[0]

    @property
    def _query_text(self) -> str:
        return self.url.partition("#")[0].partition("?")[2]

    @cached_property
    def _data(self) -> Fields | None:
        """The body's fields, less what changes each time. A JSON list is one field with no name."""
        fields = self.fields
        if fields is None and self.body.lstrip().startswith(b"["):
            fields = _json_object(f'{{"":{self.body.decode(errors="replace")}}}')
        if fields is None:
            return None
        return [(name, _unpacked(value, self.sent_at)) for name, value in steady_fields(fields, self.sent_at)]

    @cached_property
    def steady_url(self) -> str:
        """Without the parameters that change each time."""
        pairs = self._query_text.split("&")
        kept = [pair for pair in pairs if pair and not is_changing(*pair.partition("=")[::2], None)]
        return f"{self._base}?{'&'.join(kept)}" if kept else self._base


def _is_identifying(name: str, value: Any, exact: bool) -> bool:
    if _SECRET.search(name) or is_changing(name, value, None):
        return False
    return bool(_OPERATION.fullmatch(name)) or (exact and not (is_paging(name) and str(value).isdigit()))


def _identifying(fields: dict[str, Any], exact: bool) -> dict[str, Any]:
    kept = {name: value for name, value in fields.items() if _is_identifying(name, value, exact)}
    nested = {name: _identifying(value, exact) for name, value in kept.items() if isinstance(value, dict)}
    return {name: value for name, value in (kept | nested).items() if value is not None and _hidden(value) == value}


def _leaves(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(f"{name}.{key}".removeprefix("."), item)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(name, item)
    elif value is not None:
        yield name, as_written(value)


def _unpacked(value: Any, now: float | None) -> Any:
    """A form often carries JSON in one of its fields."""
    is_json = isinstance(value, str) and value.lstrip()[:1] in ("{", "[")
    if is_json and (inner := _json_object(f'{{"value":{value}}}')) and len(inner) == 1:
        steady = without_changing(inner[0][1], now)
        return value if steady == inner[0][1] else steady
    return without_changing(value, now)


def _canonical(pair: tuple[str, Any]) -> str:
    return json.dumps([pair[0], as_written(pair[1])], sort_keys=True)


def _json_object(text: str) -> Fields | None:
    """A key that is given twice stays twice, so that it matches no rule."""
    objects: list[Fields] = []

    def note(pairs: Fields) -> dict[str, Any]:
        objects.append(pairs)
        return dict(pairs)

    try:
        value = json.loads(text, object_pairs_hook=note)
    except (ValueError, RecursionError):
        return None
    return objects[-1] if depth_of(value) <= MAX_DEPTH else None


def _multipart(content_type: str, body: bytes) -> Fields | None:
    message = BytesParser(policy=HTTP).parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    fields: Fields = []
    for part in message.iter_parts():
        data = part.get_payload(decode=True)
        if not isinstance(data, bytes):
            return None
        value = data.decode(errors="backslashreplace")
        if name := part.get_filename():
            value = f"({name}, {len(data)} bytes, {hashlib.sha256(data).hexdigest()[:12]})"
        fields.append((str(part.get_param("name", "", "content-disposition")), value))
    return fields or None


def _hidden(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: HIDDEN if _SECRET.search(name) else _hidden(item) for name, item in value.items()}
    return list(map(_hidden, value)) if isinstance(value, list) else value


def _hide_in_json(text: str) -> str:
    wrapped = _json_object(f'{{"value":{text}}}') if text.lstrip().startswith("[") else None
    return compact_json(_hidden(wrapped[0][1])) if wrapped else text
