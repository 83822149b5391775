"""The claims table: which write stands for an item or a request, and the one function that claims a new one."""

import hashlib
import re
from datetime import timedelta

from sqlmodel import Session, col, delete, select

from deskhand_contracts.requests import WEBSOCKET
from deskhand_contracts.writes import JournalEntry, Reason, Write
from deskhand_runner.db.tables import ClaimRow, WriteRow
from deskhand_runner.ledger.items import canonical_item, is_named_in
from deskhand_runner.ledger.rules import Facts, Terms, decide, decide_together, holding
from deskhand_runner.ledger.transitions import may_have_acted

# A request that is sent every day has many writes. The oldest may hold an "always", and the newest all else.
_EACH_END = 20


def claim(session: Session, digital_human_id: str, writes: list[Write], terms: Terms) -> list[Write]:
    """One write, or one for each item that a request names.

    The caller has locked the Digital Human, and records the result in the same transaction.
    """
    if not writes[0].action:
        return [decide(write, terms, _facts_of_request(session, digital_human_id, write)) for write in writes]
    rows = select(col(WriteRow.write)).where(WriteRow.run_id == writes[0].run_id, col(WriteRow.is_action).is_(True))
    ids, decided = {write.id for write in writes}, list[Write]()
    earlier = [it for it in session.exec(rows) if _is_of_the_same_action(it, writes[0]) and it.id not in ids]
    for write in writes:
        facts = _facts_of_action(session, digital_human_id, write, [*earlier, *decided])
        decided.append(decide(write, terms, facts))
    return decide_together(writes, decided)


def file_claims(session: Session, digital_human_id: str, write: Write) -> None:
    """A write's claims follow from the write, so they are made anew whenever it changes."""
    session.exec(delete(ClaimRow).where(col(ClaimRow.write_id) == write.id))
    keys = {*_item_keys(write), *_alike_keys(write, is_stored=True)} if write.blocks else set()
    if not (write.released or write.is_background):
        is_declined = write.reason == Reason.DECLINED
        stands = [it for it in write.own_requests if is_declined or (it.may_have_left and may_have_acted(write))]
        keys |= {_request_key(request) for request in stands if is_declined or _is_one_of_a_kind(request)}
    session.add_all(ClaimRow(key=_hashed(digital_human_id, key), write_id=write.id) for key in keys)


def holders_of_item(session: Session, digital_human_id: str, write: Write) -> list[Write]:
    return _holders(session, digital_human_id, _item_keys(write), write)


def is_done(session: Session, digital_human_id: str, write: Write, terms: Terms) -> bool:
    """Whether its item would be refused for an earlier write, or for the owner's no."""
    return bool(holding(holders_of_item(session, digital_human_id, write), write, terms))


def was_sent_for_an_item(
    session: Session, digital_human_id: str, write: Write, request: JournalEntry, pause: timedelta | None
) -> bool:
    """A spelling of the key that the ledger does not know still makes a request that it knows."""
    return any(
        earlier.blocks
        and (pause is None or earlier.state == "unknown" or write.at - earlier.at < pause)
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


def _facts_of_action(session: Session, digital_human_id: str, write: Write, in_this_run: list[Write]) -> Facts:
    # A rehearsal claims nothing, and yet shows what a real run would refuse.
    held = [it for it in in_this_run if it.reason in (Reason.REHEARSAL, Reason.KEPT_BACK)]
    rehearsed = [it for it in held if it.item is not None and it.item == write.item]
    same = [*holders_of_item(session, digital_human_id, write), *rehearsed]
    if write.by_request:
        sent_by_another = _holders(session, digital_human_id, [_request_key(write.requests[0])], write)
        same += [it for it in sent_by_another if it.blocks and it.requests[0].id != write.requests[0].id]
    alike = _holders(session, digital_human_id, _alike_keys(write, is_stored=False), write)
    return Facts(
        same=[it for it in same if not _is_another_part(it, write)],
        alike=[it for it in alike if it.item != write.item],
        calls_made=_items_counted(write, in_this_run) if write.by_request else _calls_counted(write, in_this_run),
    )


def _calls_counted(write: Write, earlier: list[Write]) -> int:
    made = [it for it in earlier if it.state == "unknown" or (it.requests and it.state != "refused")]
    return len({it.call_id.partition(".")[0] for it in made} - {write.call_id.partition(".")[0]})


def _items_counted(write: Write, earlier: list[Write]) -> int:
    """The cap holds for each of an action's requests, and for the items that they name between them."""
    counted = [it for it in earlier if it.by_request and (it.state == "held" or may_have_acted(it))]
    of_this_part = [it for it in counted if it.requests[0].part == write.requests[0].part]
    other_items = {it.named_item for it in counted} - {None, write.item} if write.named_item else set()
    return max(len(of_this_part), len(other_items))


def _is_another_part(earlier: Write, write: Write) -> bool:
    """Of an action that sends several requests for one item. They must all come in one run."""
    if not (earlier.by_request and write.by_request) or earlier.reason == Reason.DECLINED:
        return False
    is_the_same_item = (earlier.run_id, earlier.item) == (write.run_id, write.item)
    return is_the_same_item and earlier.requests[0].part != write.requests[0].part


def _is_of_the_same_action(one: Write, other: Write) -> bool:
    if other.by_script:
        return one.script == other.script
    return one.name == other.name or one.pattern == other.pattern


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


def _names_of(write: Write) -> list[str]:
    """An action is known by its name and by its script or request, so that a change of either forgets nothing."""
    return [name for name in (write.script or write.pattern, write.name) if name and write.item is not None]


def _item_keys(write: Write) -> list[str]:
    return [f"item {name} {write.item}" for name in _names_of(write)]


def _alike_keys(write: Write, *, is_stored: bool) -> list[str]:
    """Many servers read 7abc as 7, so those two are alike. 7abc and 7def are not, since random ids begin so."""
    item = canonical_item(write.item or "")
    spellings = [("alike", item)]
    if write.by_request and (number := re.fullmatch(r"\+?0*(\d+)\D.*", item)):
        spellings.append(("starts" if is_stored else "alike", number[1]))
    elif write.by_request and not is_stored:
        spellings.append(("starts", item))
    return [f"{kind} {name} {spelling}" for name in _names_of(write) for kind, spelling in spellings]


def _request_key(request: JournalEntry) -> str:
    return f"request {request.fingerprint}"


def _hashed(digital_human_id: str, key: str) -> str:
    return hashlib.sha256(f"{digital_human_id} {key}".encode()).hexdigest()
