"""Writes exchanges down with each secret taken out, wherever it stands. No I/O."""

import re
from typing import Any

from deskhand_browser.live.recording.exchange import Exchange, structure_in
from deskhand_browser.live.recording.secrets import SECRET_NAME, Secrets
from deskhand_contracts.common import compact_json, cut, well_formed
from deskhand_contracts.recordings import RecordedRequest, SentToken
from deskhand_contracts.redaction import HIDDEN, Redactor
from deskhand_contracts.requests import WebRequest

MAX_TEXT = 2_000

_LONGEST = 200
_XML_TEXT = re.compile(r"(<[^<>/][^<>]{0,200}>)[^<]+")
_JWT = re.compile(r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")


def scrubbed(secrets: Secrets, exchanges: list[Exchange]) -> list[RecordedRequest]:
    known = secrets.values.copy()
    # A pattern of the whole of a long one, such as a view state, would take long to build. Its start gives it away.
    redactor = Redactor({secret[:_LONGEST]: HIDDEN for secret in known})
    long_ones = [secret for secret in known if len(secret) > _LONGEST]

    def clean(text: str) -> str:
        for secret in long_ones:
            text = text.replace(secret, HIDDEN)
        text = _JWT.sub(HIDDEN, redactor.text(str(well_formed(text))))
        return cut(text, MAX_TEXT)

    return [
        RecordedRequest(
            kind=it.kind,
            method=it.request.method,
            url=clean(_address(it.request.url)),
            page=clean(_address(it.page)),
            headers={name: clean(_header(name, value)) for name, value in it.chosen_headers.items()},
            body=clean(_body(it.request)),
            tokens=[
                SentToken(name=clean(name), sent_in=place, source=clean(secrets.sources.get(value, "")) or None)
                for place, name, value in it.sent()
                if value and (SECRET_NAME.search(name) or value in secrets.values)
            ],
            status=it.status,
            answer=clean(_answer(it)),
        )
        for it in exchanges
    ]


def _header(name: str, value: str) -> str:
    scheme = re.match(r"[A-Za-z]{1,12} ", value) if name == "authorization" else None
    return f"{scheme[0] if scheme else ''}{HIDDEN}" if SECRET_NAME.search(name) else value


def _address(url: str) -> str:
    url = re.sub(r"//[^/?#]*@", "//", url, count=1)
    return re.sub(r"([?&;#])([^=&;#?]+)=[^&;#]*", lambda it: _hidden_parameter(*it.group(0, 1, 2)), url)


def _hidden_parameter(whole: str, mark: str, name: str) -> str:
    return f"{mark}{name}={HIDDEN}" if SECRET_NAME.search(name) else whole


def _body(request: WebRequest) -> str:
    text = request.body.decode(errors="replace")
    if (parsed := structure_in(text)) is not None:
        return compact_json(_sample(parsed, 20))
    if request.fields is not None:
        return "&".join(f"{name}={_sample({name: value}, 20)[name]}" for name, value in request.fields)
    return _XML_TEXT.sub(lambda it: it[1] + HIDDEN if SECRET_NAME.search(it[1]) else it[0], text[: 10 * MAX_TEXT])


def _answer(it: Exchange) -> str:
    if location := dict(it.answer_headers).get("location"):
        return f"A redirect to {_address(location)}"
    if (parsed := structure_in(it.answer)) is not None:
        return compact_json(_sample(parsed, 2))
    title = re.search(r"<title>([^<]{1,300})", it.answer, re.IGNORECASE)
    return f"The page {' '.join(title[1].split())}" if title else f"{len(it.answer)} characters of text"


def _sample(value: Any, most: int) -> Any:
    """Its shape, with the first items of each list."""
    if isinstance(value, dict):
        return {
            name: HIDDEN if SECRET_NAME.search(name) and not isinstance(item, bool) else _sample(item, most)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_sample(item, most) for item in value[:most]] + (
            [f"… {len(value) - most} more"] if len(value) > most else []
        )
    nested = structure_in(value) if isinstance(value, str) and value.startswith("{") else None
    return value if nested is None else compact_json(_sample(nested, most))
