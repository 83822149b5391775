"""Sends one notification to one channel, as plain text that fits it.

The three chat robots are not left to apprise. They answer a refusal with HTTP 200, which it takes for success;
their limits are in bytes, where it counts characters; and it cannot sign for Feishu.
"""

import asyncio
import base64
import hmac
import logging
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import httpx

from deskhand_contracts.common import compact_json
from deskhand_contracts.redaction import HIDDEN, Redactor
from deskhand_runner.platform.notifications.addresses import Address
from deskhand_service.settings import Settings
from deskhand_service.web import transport_to

SECONDS_A_TRY = 30
SECONDS_TO_CONNECT = 10
SECONDS_TO_ANSWER = 25
UNANSWERED = "It gave no answer in time, so the message may or may not have arrived."
_READ_TIMED_OUT = re.compile(r"read timed out|closed: .*timed out", re.IGNORECASE)
# These count bytes, where apprise counts characters. Bark's limit is for its whole push.
_BYTES_OF_ROOM = {"ntfy": 4000, "Bark": 3500}

# Bytes of text. DingTalk's and Feishu's limit is 20,000 for the whole request.
_ROBOTS_ROOM = {"wecom": 2048, "dingtalk": 19_000, "feishu": 19_000}
# Even in plain text, the robots make mentions and links of these.
_MARKUP = re.compile(r"<(?=@|/?at?\b)", re.IGNORECASE)
_EVERYONE = re.compile(r"@(?=(everyone|here|channel|all)\b(?![.-]\w))", re.IGNORECASE)


class Message(NamedTuple):
    id: str
    kind: str
    title: str
    text: str
    link: str

    def within(self, room: int, size: Callable[[str], int], *, with_title: bool) -> str:
        """The words are cut, and never the link."""
        words = f"{self.title}\n\n{self.text}" if with_title else self.text
        while words and (over := size(f"{words}\n\n{self.link}") - room) > 0:
            words = words[: -max(over // 6, 1) - 1]
            words += "…" if words else ""
        return f"{words}\n\n{self.link}".strip()


async def send(
    settings: Settings, address: Address, message: Message, now: datetime, files: Mapping[str, bytes] | None = None
) -> str | None:
    """What went wrong, with no secret in it. None if the channel took it. `files` are for an email."""
    try:
        async with asyncio.timeout(SECONDS_A_TRY):
            if address.is_for_apprise:
                problem = await asyncio.to_thread(_through_apprise, address, message, files or {})
            else:
                problem = await _post(settings, address, message, now)
    except (TimeoutError, httpx.ReadTimeout):
        problem = UNANSWERED
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        problem = f"It cannot be reached: {error or type(error).__name__}"
    secrets = {address.secret, *re.findall(r"[^/:@?&=]{8,}", address.url)} - {address.place}
    return problem and Redactor(dict.fromkeys(secrets, HIDDEN)).text(problem)[:500]


async def _post(settings: Settings, address: Address, message: Message, now: datetime) -> str | None:
    url, headers = httpx.URL(address.url), {"Content-Type": "application/json; charset=utf-8"}
    if address.kind == "webhook":
        body = compact_json(message._asdict()).encode()
        if address.secret:
            headers["X-Hub-Signature-256"] = f"sha256={hmac.new(address.secret.encode(), body, 'sha256').hexdigest()}"
    else:
        query, fields = _for_a_robot(address, message, now)
        url, body = url.copy_merge_params(query), compact_json(fields).encode()
    timeout = httpx.Timeout(SECONDS_A_TRY, connect=SECONDS_TO_CONNECT)
    async with httpx.AsyncClient(transport=transport_to(address.url, settings), timeout=timeout) as http:
        response = await http.post(url, content=body, headers=headers)
    if not response.is_success:
        return f"It answered HTTP {response.status_code}. {response.text[:200]}".strip()
    is_taken = address.kind == "webhook" or re.search(r'"(errcode|code|StatusCode)"\s*:\s*0\b', response.text)
    return None if is_taken else f"It refused the message: {response.text[:300]}"


def _for_a_robot(address: Address, message: Message, now: datetime) -> tuple[dict[str, str], dict[str, Any]]:
    """The query and the body."""
    inert = message._replace(title=_inert(message.title), text=_inert(message.text))
    text = inert.within(_ROBOTS_ROOM[address.kind], _bytes_in, with_title=True)
    secret = address.secret
    if address.kind == "feishu":
        at = str(int(now.timestamp()))
        signed = {"timestamp": at, "sign": _signature(f"{at}\n{secret}", "")} if secret else {}
        return {}, {**signed, "msg_type": "text", "content": {"text": text}}
    at = str(int(now.timestamp() * 1000))
    is_signed = secret and address.kind == "dingtalk"
    signed = {"timestamp": at, "sign": _signature(secret, f"{at}\n{secret}")} if is_signed else {}
    return signed, {"msgtype": "text", "text": {"content": text}}


def _signature(key: str, text: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


def _through_apprise(address: Address, message: Message, files: Mapping[str, bytes]) -> str | None:
    import apprise  # Its plugins take a while to load.
    from apprise.attachment.memory import AttachMemory

    apprise.logger.setLevel(logging.DEBUG)  # Only at this level does it say why a server refused.
    apprise.logger.propagate = False
    service = apprise.Apprise.instantiate(address.url, apprise.AppriseAsset(app_id="Deskhand", app_desc="Deskhand"))
    if service is None:
        return "apprise does not know this address any more."
    if address.kind == "email" and address.secret:
        service.password = address.secret  # In the address, apprise would decode it twice.
    # Its own are a few seconds. A mail server has the first of the two for everything.
    service.socket_connect_timeout = SECONDS_TO_ANSWER if address.kind == "email" else SECONDS_TO_CONNECT
    service.socket_read_timeout = SECONDS_TO_ANSWER
    if address.kind == "other":
        message = message._replace(title=_inert(message.title), text=_inert(message.text))
    title = message.title[: max(service.title_maxlen, 0)]
    # Some services count the title in.
    body = message.within(service.body_maxlen - len(title) - 2, len, with_title=not title)
    if room := _BYTES_OF_ROOM.get(str(service.service_name)):
        body = message.within(room - _bytes_in(title), _bytes_in, with_title=not title)
    attached = [AttachMemory(content=data, name=name) for name, data in files.items()]  # type: ignore[no-untyped-call]
    result = apprise.Apprise(service).notify(
        body, title, attach=attached or None, body_format=apprise.NotifyFormat.TEXT, log_level=logging.DEBUG
    )
    said = [it.message for it in result.logs() if it.level in ("WARNING", "ERROR") or "Exception" in it.message]
    if result:
        return None
    return UNANSWERED if any(map(_READ_TIMED_OUT.search, said)) else " ".join(said) or "It was not accepted."


def _inert(text: str) -> str:
    return _EVERYONE.sub("＠", _MARKUP.sub("‹", text))


def _bytes_in(text: str) -> int:
    return len(compact_json(text).encode())
