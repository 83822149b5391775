"""The ledger's rows."""

from datetime import datetime

from sqlmodel import Session, col, select

from deskhand_contracts.writes import JournalEntry, Reason, Write
from deskhand_runner.db.tables import WriteRow
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger.claims import file_claims

_RECENT = 300


def put(session: Session, digital_human_id: str, write: Write) -> None:
    row = WriteRow(
        id=write.id,
        digital_human_id=digital_human_id,
        run_id=write.run_id,
        write=write,
        is_background=write.is_background,
        is_action=write.action,
        has_requests=bool(write.requests),
        blocks=write.blocks,
        done_at=write.at if write.is_done else None,
    )
    session.merge(row)
    session.flush()
    file_claims(session, digital_human_id, write)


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


def recent_background(session: Session, digital_human_id: str, limit: int) -> list[Write]:
    rows = select(col(WriteRow.write)).filter_by(digital_human_id=digital_human_id, is_background=True)
    return list(session.exec(rows.order_by(col(WriteRow.id).desc()).limit(limit)))


def unrecorded(
    session: Session, run_id: str, journal: list[JournalEntry], now: datetime, *, is_over: bool
) -> list[Write]:
    """What a closed session's journal adds: late writes, and those of a call that a stop cut short."""
    writes = writes_of(session, run_id)
    claims = [write for write in writes if write.reason == Reason.CLAIMED and write.is_a_request]
    known = {request.id for write in writes if write not in claims for request in write.requests}
    settled = []
    for claim in claims:
        own = [it for it in journal if _is_claimed_by(claim, it) and (claim.by_request or it.id not in known)]
        known |= {entry.id for entry in own}
        # A run that only waits will come back to an action that it has not taken yet.
        settled += [outcomes.after(claim, own)] if own or is_over or not claim.by_script else []
    news = [entry for entry in journal if entry.id not in known]
    # One that was held and then allowed has since been replaced, in its write, by the request that was sent.
    news = [entry for entry in news if entry.may_have_left or not entry.has_verdict]
    return settled + [outcomes.after(outcomes.new_write(it, run_id, it.call_id, now), [it]) for it in news]


def _is_claimed_by(claim: Write, entry: JournalEntry) -> bool:
    if claim.by_script:
        return entry.by_action and f"{entry.call_id}.".startswith(f"{claim.call_id}.")
    return any(entry.id == request.id for request in claim.requests)
