"""The ledger's rows."""

from contextlib import suppress
from datetime import datetime

from sqlmodel import Session, col, select

from deskhand_contracts.writes import JournalEntry, Reason, Write
from deskhand_dhp.policy import Action
from deskhand_dhp.rules import installed_path, same_script
from deskhand_runner.db.tables import WriteRow
from deskhand_runner.ledger import outcomes, transitions
from deskhand_runner.ledger.claims import file_claims, holders_of_item
from deskhand_runner.ledger.items import NoKey, item_of, key_values

_RECENT = 300
_ADOPTED = 5_000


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


def adopt(session: Session, digital_human_id: str, actions: list[Action]) -> None:
    """What a script sent before it was declared an action counts towards "once each" too, and so do its old names."""
    for write in recent(session, digital_human_id, actions=False, limit=_ADOPTED):
        action = next((action for action in actions if same_script(action.script, write.script)), None)
        if action and write.state in ("sent", "unknown"):
            with suppress(NoKey):
                if item := item_of(key_values(action, write.params, write.page)):
                    _put_adopted(session, digital_human_id, write, action, item)
    held = select(col(WriteRow.write)).filter_by(digital_human_id=digital_human_id, is_action=True, blocks=True)
    for write in session.exec(held).all():
        for action in actions:
            is_same = [same_script(action.script, write.script), action.name == write.name]
            if write.item and not all(is_same) and (is_same[0] or (is_same[1] and action.name)):
                _put_adopted(session, digital_human_id, write, action, write.item)


def _put_adopted(session: Session, digital_human_id: str, write: Write, action: Action, item: str) -> None:
    """Of several writes for one item only one holds it, so that the owner has one to release."""
    script = installed_path(action.script)
    holding = transitions.adopted(write, script, action.name, item, holds_the_item=True)
    holds = not write.released and not holders_of_item(session, digital_human_id, holding)
    put(session, digital_human_id, transitions.adopted(write, script, action.name, item, holds_the_item=holds))


def unrecorded(
    session: Session, run_id: str, journal: list[JournalEntry], now: datetime, *, is_over: bool
) -> list[Write]:
    """What a closed session's journal adds: late writes, and those of a call that a stop cut short."""
    writes = writes_of(session, run_id)
    claims = [write for write in writes if write.reason == Reason.CLAIMED and write.is_a_request]
    known = {request.id for write in writes if write not in claims for request in write.requests}
    news = [entry for entry in journal if entry.id not in known]
    settled = []
    for claim in claims:
        own = [entry for entry in news if _is_claimed_by(claim, entry)]
        news = [entry for entry in news if entry not in own]
        # A run that only waits will come back to an action that it has not taken yet.
        settled += [outcomes.after(claim, own)] if own or is_over or not claim.action else []
    # One that was held and then allowed has since been replaced, in its write, by the request that was sent.
    news = [entry for entry in news if entry.may_have_left or not entry.has_verdict]
    return settled + [outcomes.after(outcomes.new_write(it, run_id, it.call_id, now), [it]) for it in news]


def _is_claimed_by(claim: Write, entry: JournalEntry) -> bool:
    if claim.action:
        return entry.by_action and f"{entry.call_id}.".startswith(f"{claim.call_id}.")
    return entry.id == claim.requests[0].id
