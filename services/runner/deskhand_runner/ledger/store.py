"""The ledger's rows."""

import hashlib
from contextlib import suppress
from datetime import datetime

from sqlmodel import Session, col, select

from deskhand_contracts.writes import JournalEntry, Write
from deskhand_dhp.policy import Action
from deskhand_dhp.rules import installed_path, same_script
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger.items import NoKey, item_of, key_values
from deskhand_runner.tables import WriteRow

_RECENT = 300
_ADOPTED = 5_000


class Claimed(Exception):
    """Another run of the same Digital Human has just claimed this item."""


def put(session: Session, digital_human_id: str, write: Write) -> None:
    """The claim's column is unique, so two runs cannot both hold one item."""
    is_claim = write.blocks and write.item is not None
    if is_claim and (holder := holder_of(session, digital_human_id, write.subject)) and holder.id != write.id:
        raise Claimed
    row = WriteRow(
        id=write.id,
        digital_human_id=digital_human_id,
        run_id=write.run_id,
        write=write,
        is_background=write.is_background,
        is_action=write.action,
        has_requests=bool(write.requests),
        blocks=write.blocks,
        claim=_claim(digital_human_id, write.subject) if is_claim else None,
    )
    session.merge(row)


def holder_of(session: Session, digital_human_id: str, subject: str) -> Write | None:
    return session.exec(select(col(WriteRow.write)).where(WriteRow.claim == _claim(digital_human_id, subject))).first()


def writes_of(session: Session, run_id: str) -> list[Write]:
    return list(session.exec(select(col(WriteRow.write)).where(WriteRow.run_id == run_id).order_by(col(WriteRow.id))))


def recent(session: Session, digital_human_id: str, *, actions: bool, limit: int = _RECENT) -> list[Write]:
    rows = select(col(WriteRow.write)).where(
        WriteRow.digital_human_id == digital_human_id,
        WriteRow.is_action == actions,
        col(WriteRow.is_background).is_(False),
        col(WriteRow.has_requests).is_(True),
    )
    return list(session.exec(rows.order_by(col(WriteRow.id).desc()).limit(limit)))


def never_again(session: Session, digital_human_id: str) -> list[str]:
    """The fingerprints of requests that may have arrived, and that no item's key stands for."""
    rows = select(col(WriteRow.write)).where(
        WriteRow.digital_human_id == digital_human_id, col(WriteRow.blocks).is_(True), col(WriteRow.claim).is_(None)
    )
    return [request.fingerprint for write in session.exec(rows) for request in write.requests if request.may_have_left]


def adopt(session: Session, digital_human_id: str, actions: list[Action]) -> None:
    """What a script sent before it was declared an action counts towards "once each" too."""
    for write in recent(session, digital_human_id, actions=False, limit=_ADOPTED):
        action = next((action for action in actions if same_script(action.script, write.script)), None)
        if action and write.state in ("sent", "unknown"):
            with suppress(NoKey):
                item = item_of(key_values(action, write.params, None))
                claim = write.but(action=True, script=installed_path(action.script), item=item, blocks=True)
                if item and not holder_of(session, digital_human_id, claim.subject):
                    put(session, digital_human_id, claim)


def unrecorded(
    session: Session, run_id: str, journal: list[JournalEntry], now: datetime, *, is_over: bool
) -> list[Write]:
    """What a closed session's journal adds: late writes, and those of a call that a stop cut short."""
    writes = writes_of(session, run_id)
    known = {request.id for write in writes for request in write.requests}
    known |= {write.id.replace("w_", "req_") for write in writes}
    news = [entry for entry in journal if entry.id not in known]
    settled = []
    for claim in writes:
        if claim.state == "unknown" and not claim.requests:
            own = [entry for entry in news if entry.by_action and f"{entry.call_id}.".startswith(f"{claim.call_id}.")]
            news = [entry for entry in news if entry not in own]
            # A run that only waits will come back to a claim that it has not acted on yet.
            settled += [outcomes.after(claim, own)] if own or is_over else []
    return settled + [outcomes.write_of(entry, run_id, entry.call_id, now) for entry in news]


def _claim(digital_human_id: str, subject: str) -> str:
    return hashlib.sha256(f"{digital_human_id} {subject}".encode()).hexdigest()
