"""The claims table: which write stands for an item or a request, and the one function that claims a new one."""

import hashlib

from sqlmodel import Session, col, delete, select

from deskhand_contracts.requests import WEBSOCKET
from deskhand_contracts.writes import JournalEntry, Reason, Write
from deskhand_runner.db.tables import ClaimRow, WriteRow
from deskhand_runner.ledger.items import canonical_item, is_named_in
from deskhand_runner.ledger.rules import Facts, Terms, decide
from deskhand_runner.ledger.transitions import may_have_acted

# A request that is sent every day has many writes. The oldest may hold an "always", and the newest all else.
_EACH_END = 20


def claim(session: Session, digital_human_id: str, write: Write, terms: Terms) -> Write:
    """The caller has locked the Digital Human, and records the result in the same transaction."""
    facts = _facts_of_action if write.action else _facts_of_request
    return decide(write, terms, facts(session, digital_human_id, write))


def file_claims(session: Session, digital_human_id: str, write: Write) -> None:
    """A write's claims follow from the write, so they are made anew whenever it changes."""
    session.exec(delete(ClaimRow).where(col(ClaimRow.write_id) == write.id))
    keys = {*_item_keys(write), *_alike_keys(write)} if write.blocks else set()
    if not (write.released or write.is_background):
        is_declined = write.reason == Reason.DECLINED
        stands = [it for it in write.requests if is_declined or (it.may_have_left and may_have_acted(write))]
        keys |= {_request_key(request) for request in stands if is_declined or _is_one_of_a_kind(request)}
    session.add_all(ClaimRow(key=_hashed(digital_human_id, key), write_id=write.id) for key in keys)


def holders_of_item(session: Session, digital_human_id: str, write: Write) -> list[Write]:
    return _holders(session, digital_human_id, _item_keys(write), write)


def was_sent_for_an_item(session: Session, digital_human_id: str, write: Write, request: JournalEntry) -> bool:
    """A spelling of the key that the ledger does not know still makes a request that it knows."""
    return any(
        earlier.blocks
        and (earlier.item is None or (len(earlier.requests) == 1 and is_named_in(earlier.item, earlier.requests[0])))
        for earlier in _holders(session, digital_human_id, [_request_key(request)], write)
    )


def blocked_requests(session: Session, digital_human_id: str) -> list[Write]:
    """Those that are in doubt or were declined, and that no item's key stands for."""
    rows = select(col(WriteRow.write)).where(
        WriteRow.digital_human_id == digital_human_id,
        col(WriteRow.blocks).is_(True),
        col(WriteRow.is_action).is_(False),
    )
    return [write for write in session.exec(rows.order_by(col(WriteRow.id).desc())) if write.requests]


def _facts_of_action(session: Session, digital_human_id: str, write: Write) -> Facts:
    rows = select(col(WriteRow.write)).where(WriteRow.run_id == write.run_id, col(WriteRow.is_action).is_(True))
    earlier = [it for it in session.exec(rows) if it.script == write.script and it.id != write.id]
    # A rehearsal claims nothing, and yet shows what a real run would refuse.
    rehearsed = [it for it in earlier if it.state == "held" and it.item is not None and it.item == write.item]
    calls = {
        it.call_id.partition(".")[0]
        for it in earlier
        if it.state == "unknown" or (it.requests and it.state != "refused")
    }
    return Facts(
        same=[*holders_of_item(session, digital_human_id, write), *rehearsed],
        alike=_holders(session, digital_human_id, _alike_keys(write), write),
        calls_made=len(calls - {write.call_id.partition(".")[0]}),
    )


def _facts_of_request(session: Session, digital_human_id: str, write: Write) -> Facts:
    [request] = write.requests
    blocked = blocked_requests(session, digital_human_id) if write.is_a_request else []
    return Facts(
        same=_holders(session, digital_human_id, [_request_key(request)], write),
        alike=[it for it in blocked if it.requests[0].endpoint == request.endpoint and it.id != write.id],
        follows_a_new_write=_follows_a_new_write(session, digital_human_id, write),
    )


def _follows_a_new_write(session: Session, digital_human_id: str, write: Write) -> bool:
    """A list that is always fetched again must not take whatever follows it past "never twice"."""
    if not (leader_id := write.requests[0].follows):
        return False
    latest = select(col(WriteRow.write)).where(WriteRow.run_id == write.run_id).order_by(col(WriteRow.id).desc())
    leader = next((it for it in session.exec(latest) if it.requests and it.requests[0].id == leader_id), None)
    if leader is None or leader.always or leader.requests[0].is_query:
        return False
    return not any(it.always for it in _holders(session, digital_human_id, [_request_key(leader.requests[0])], leader))


def _holders(session: Session, digital_human_id: str, keys: list[str], other_than: Write) -> list[Write]:
    rows = (
        select(col(WriteRow.write))
        .join(ClaimRow)
        .where(col(ClaimRow.key).in_([_hashed(digital_human_id, key) for key in keys]), WriteRow.id != other_than.id)
        .limit(_EACH_END)
    )
    found = list(session.exec(rows.order_by(col(ClaimRow.write_id).desc())))
    if len(found) == _EACH_END:
        found += session.exec(rows.order_by(col(ClaimRow.write_id)))
    return found


def _is_one_of_a_kind(request: JournalEntry) -> bool:
    """Opening a WebSocket is no act. A binary message may be the same for every item, which only the site knows."""
    return request.method != WEBSOCKET or request.body.startswith(("{", "[")) or request.body[:1].isdigit()


def _item_keys(write: Write) -> list[str]:
    """By the script and by the name, so that a change of either forgets nothing."""
    return [f"item {action} {write.item}" for action in (write.script, write.name) if action and write.item is not None]


def _alike_keys(write: Write) -> list[str]:
    item = write.item
    return [
        f"alike {action} {canonical_item(item)}" for action in (write.script, write.name) if action and item is not None
    ]


def _request_key(request: JournalEntry) -> str:
    return f"request {request.fingerprint}"


def _hashed(digital_human_id: str, key: str) -> str:
    return hashlib.sha256(f"{digital_human_id} {key}".encode()).hexdigest()
