"""Each target's deliveries. One that has been taken in waits here until it has its run."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from pydantic import JsonValue
from sqlmodel import Session, col, delete, func, select

from deskhand_contracts.scheduler import Source
from deskhand_contracts.triggers import Delivery, DeliveryDetail, DeliveryState
from deskhand_dhp.filters import objection
from deskhand_scheduler.events import sources
from deskhand_scheduler.tables import DeliveryRow, MarkRow, SourceRow, TargetRow
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict, NotFound
from deskhand_service.ids import new_id

MAX_WAITING = 10_000
KEPT_FOR = timedelta(days=30)
MAX_KEPT = 1_000
REMEMBER_KEYS_FOR = timedelta(days=7)


@dataclass
class Arrival:
    payload: JsonValue
    event: str | None = None
    marks: Mapping[str, timedelta] = field(default_factory=dict)
    """What it is known by, and for how long."""
    changed_at_ns: int | None = None
    state: DeliveryState = "waiting"
    reason: str | None = None

    def filtered_by(self, source: Source) -> "Arrival":
        """A filter may take a while, so call this off the event loop and outside any transaction."""
        why = objection(source.filters, self.payload, event=self.event, type=source.type)
        return replace(self, state="filtered", reason=why) if why and not self.reason else self


def has_room(session: Session, source: SourceRow, arrivals: list[Arrival], now: datetime) -> bool:
    """If not, its owner is told."""
    new = sum(it.state == "waiting" and not earlier(session, source.id, it.marks, now) for it in arrivals)
    if not new or _waiting(session, source.target) + new <= MAX_WAITING:
        return True
    problem = f"{MAX_WAITING:,} deliveries wait for a run, so no more are taken in until some have run."
    sources.note_failure(source, problem, is_urgent=True)
    return False


def take_in(session: Session, source: SourceRow, arrival: Arrival, now: datetime) -> DeliveryRow:
    """With the source locked. One that has come before is only counted."""
    if same := earlier(session, source.id, arrival.marks, now):
        same.repeats += 1
        return same
    row = DeliveryRow(
        id=new_id("del"),
        target_id=source.target,
        trigger_id=source.id,
        name=source.source.name,
        type=source.type,
        event=arrival.event,
        at=now,
        state=arrival.state,
        reason=arrival.reason,
        payload=arrival.payload,
        changed_at_ns=[arrival.changed_at_ns] if arrival.changed_at_ns else [],
    )
    session.add(row)
    mark(session, row, arrival.marks, now)
    return row


def earlier(session: Session, trigger_id: str, marks: Mapping[str, timedelta], now: datetime) -> DeliveryRow | None:
    known = select(DeliveryRow).join(MarkRow, col(MarkRow.delivery_id) == DeliveryRow.id)
    hashes = [_hashed(trigger_id, text) for text in marks]
    return session.exec(known.where(col(MarkRow.mark).in_(hashes), MarkRow.until > now)).first() if marks else None


def mark(session: Session, row: DeliveryRow, marks: Mapping[str, timedelta], now: datetime) -> None:
    for text, lasting in marks.items():
        session.merge(MarkRow(mark=_hashed(row.trigger_id, text), delivery_id=row.id, until=now + lasting))


def get(session: Session, id: str, *, lock: bool = False) -> DeliveryRow:
    if (row := session.get(DeliveryRow, id)) is None:
        raise NotFound(f"There is no delivery '{id}'.")
    if lock:
        session.get(TargetRow, row.target_id, with_for_update=True)
        session.refresh(row)
    return row


def replay(session: Session, id: str, key: str | None, now: datetime) -> Delivery:
    """The owner asked for it, so it is not filtered."""
    old, marks = get(session, id, lock=True), {f"replay {id} {key}": REMEMBER_KEYS_FOR} if key else {}
    if done := earlier(session, old.trigger_id, marks, now):
        return view(session, done)
    if old.state in ("waiting", "refused"):
        raise Conflict(
            "It has yet to run." if old.state == "waiting" else "It was refused, so its payload was not kept."
        )
    if _waiting(session, old.target_id) >= MAX_WAITING:
        raise Conflict(f"{MAX_WAITING:,} deliveries wait already.")
    same = old.model_dump(include={"target_id", "trigger_id", "name", "type", "event", "payload"})
    session.add(row := DeliveryRow(**same, id=new_id("del"), at=now, state="waiting", replay_of=old.id))
    mark(session, row, marks, now)
    return view(session, row)


def discard(session: Session, id: str) -> Delivery:
    row = get(session, id, lock=True)
    if row.state not in ("waiting", "discarded"):
        raise Conflict(f"It is {row.state}, and only one that waits can be discarded.")
    row.state, row.reason = "discarded", Say.DISCARDED()
    return view(session, row)


def view(session: Session, row: DeliveryRow) -> Delivery:
    delivery = Delivery.model_validate(row, from_attributes=True)
    if row.state == "waiting":
        delivery.reason = session.get_one(TargetRow, row.target_id).waits_because
    return delivery


def detail(session: Session, row: DeliveryRow) -> DeliveryDetail:
    return DeliveryDetail(**dict(view(session, row)), payload=row.payload)


def delete_expired(session: Session, now: datetime) -> None:
    """Never one that waits, or that might yet come again."""
    session.exec(delete(MarkRow).where(col(MarkRow.until) <= now))
    is_over = col(DeliveryRow.state) != "waiting"
    session.exec(delete(DeliveryRow).where(is_over, col(DeliveryRow.at) < now - KEPT_FOR))
    place = func.row_number().over(partition_by=DeliveryRow.target_id, order_by=col(DeliveryRow.id).desc())
    ranked = select(DeliveryRow.id, place.label("place")).where(is_over).subquery()
    surplus = select(ranked.c.id).where(ranked.c.place > MAX_KEPT, ranked.c.id.not_in(select(MarkRow.delivery_id)))
    session.exec(delete(DeliveryRow).where(col(DeliveryRow.id).in_(surplus)))


def _waiting(session: Session, target: str) -> int:
    return session.exec(
        select(func.count()).select_from(DeliveryRow).filter_by(state="waiting", target_id=target)
    ).one()


def _hashed(trigger_id: str, text: str) -> str:
    return hashlib.sha256(f"{trigger_id} {text}".encode(errors="replace")).hexdigest()
