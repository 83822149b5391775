"""POST /hooks/<path>: signed deliveries, as Halo, GitHub, Gitea and GitLab send them."""

import asyncio
import hashlib
import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import parse_qs

from pydantic import BaseModel, JsonValue
from sqlmodel import Session, select
from starlette.requests import HTTPConnection

from deskhand_contracts.common import MAX_DEPTH, ErrorShape, compact_json, depth_of, well_formed
from deskhand_contracts.triggers import HOOKS
from deskhand_scheduler.context import Scheduler
from deskhand_scheduler.events import queue, sources
from deskhand_scheduler.events.queue import Arrival
from deskhand_scheduler.tables import SourceRow
from deskhand_sentences.catalogue import Say
from deskhand_service.access import Access, is_same
from deskhand_service.errors import NotFound, Refusal, Throttled, Unauthorized
from deskhand_service.routes import Endpoint, Routes, Upload

MAX_PAYLOAD_BYTES = 256 * 1024
SAME_WITHIN = timedelta(seconds=60)

_SIGNATURES = ("X-Hub-Signature-256", "X-Signature-256", "X-Webhook-Signature", "X-Gitea-Signature")
_EVENTS = ("X-GitHub-Event", "X-Gitea-Event", "X-Gitlab-Event")
_DELIVERY_IDS = ("X-GitHub-Delivery", "X-Gitea-Delivery", "Idempotency-Key")

route = Routes(HOOKS, "Webhooks", ErrorShape)


class NotJson(Refusal):
    status = 415


class Received(BaseModel):
    ok: bool = True
    received: bool = True


@dataclass(frozen=True)
class NotesLargeBodies(Access):
    """Those are refused before any handler is called, and the owner should see that too."""

    scheduler: Scheduler

    async def admit(self, request: HTTPConnection, endpoint: Endpoint) -> None:
        if int(request.headers.get("Content-Length", 0)) > MAX_PAYLOAD_BYTES:
            database, why = self.scheduler.database, f"The body is larger than {MAX_PAYLOAD_BYTES >> 10} KB."
            hooks = await database.read(_hooks_at, request.path_params["path"])
            await database.write(_note_refusal, hooks, why, self.scheduler.clock.now())


@route("POST", "/{path:path}", max_body_bytes=MAX_PAYLOAD_BYTES)
async def receive(scheduler: Scheduler, path: str, upload: Upload, headers: Mapping[str, str]) -> Received:
    """The reply comes once the delivery is stored. Of hooks that share a path, it goes to each whose secret fits."""
    database, now = scheduler.database, scheduler.clock.now()
    if not (hooks := await database.read(_hooks_at, path)):
        raise NotFound("No hook has this path.")
    signed = [
        hook for hook in hooks if _is_signed(scheduler.vault.open(hook.sealed_secret or ""), upload.data, headers)
    ]
    try:
        text = _json_in(upload)
        if not signed:
            raise Unauthorized(Say.BAD_SIGNATURE(header=_SIGNATURES[0]))
        arrival = _arrival(_parsed(text), upload.data, headers)
    except Refusal as refusal:
        await database.write(_note_refusal, signed or hooks, str(refusal), now)
        raise
    arrivals = await asyncio.to_thread(lambda: [(hook, arrival.filtered_by(hook.source)) for hook in signed])
    has_room = await database.write(_take_in, arrivals, now)
    scheduler.dispatcher.wake()
    if not has_room:
        raise Throttled("Too many deliveries wait for a run. Send this one again later.", SAME_WITHIN)
    return Received()


def _hooks_at(session: Session, path: str) -> list[SourceRow]:
    return list(session.exec(select(SourceRow).filter_by(hook_path=path.strip("/")).order_by(SourceRow.target)))


def _is_signed(secret: str, body: bytes, headers: Mapping[str, str]) -> bool:
    if is_same(headers.get("X-Gitlab-Token", ""), secret) and secret:  # GitLab sends the secret itself.
        return True
    expected = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return any(is_same(headers.get(name, "").strip().lower().removeprefix("sha256="), expected) for name in _SIGNATURES)


def _json_in(upload: Upload) -> bytes:
    kind = upload.content_type.partition(";")[0].strip().lower()
    if kind == "application/json" or kind.endswith("+json"):
        return upload.data
    # This is what GitHub sends unless it is told otherwise.
    if kind == "application/x-www-form-urlencoded" and upload.data.startswith(b"payload="):
        return parse_qs(upload.data.decode(errors="replace"), keep_blank_values=True)["payload"][0].encode()
    raise NotJson("Send JSON, with 'Content-Type: application/json'.")


def _parsed(text: bytes) -> JsonValue:
    try:
        payload = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The body is not JSON ({type(error).__name__}).") from None
    if depth_of(payload) > MAX_DEPTH:
        raise Refusal(f"The body is nested more than {MAX_DEPTH} levels deep.")
    return well_formed(payload)


def _arrival(payload: JsonValue, body: bytes, headers: Mapping[str, str]) -> Arrival:
    ids = {f"id {headers[name]}": queue.REMEMBER_KEYS_FOR for name in _DELIVERY_IDS if headers.get(name)}
    # Two events can have one body, so the body tells a repeat only where the sender gives no id.
    marks = ids or {f"body {hashlib.sha256(body).hexdigest()}": SAME_WITHIN}
    if isinstance(payload, dict) and payload.get("dedupKey") not in (None, ""):
        marks[f"key {compact_json(payload['dedupKey'])}"] = SAME_WITHIN
    event = next((headers[name][:100] for name in _EVENTS if name in headers), None)
    if event == "ping":
        return Arrival(payload, event, marks, state="ignored", reason="It only tests the hook, and the hook works.")
    return Arrival(payload, event, marks)


def _take_in(session: Session, arrivals: list[tuple[SourceRow, Arrival]], now: datetime) -> bool:
    """For all the hooks or for none, since a sender that is refused sends to all again."""
    # A hook that has just been changed is still the one that the sender signed for.
    current = [(sources.locked(session, hook) or hook, arrival) for hook, arrival in arrivals]
    if not all(queue.has_room(session, hook, [arrival], now) for hook, arrival in current):
        return False
    for hook, arrival in current:
        if queue.take_in(session, hook, arrival, now).state == "waiting":
            sources.note_success(hook, now)
    return True


def _note_refusal(session: Session, hooks: list[SourceRow], why: str, now: datetime) -> None:
    """Anyone can send these, so those with one cause share one entry for each hour."""
    for hook in hooks:
        if row := sources.locked(session, hook):
            refused = Arrival(None, marks={why: timedelta(hours=1)}, state="refused", reason=why)
            queue.take_in(session, row, refused, now)
