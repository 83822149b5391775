"""What was sent before an action was declared, renamed or changed counts towards "once each" too."""

from contextlib import suppress

from sqlmodel import Session, col, select

from deskhand_contracts.request_patterns import Sent, action_of
from deskhand_contracts.writes import Write
from deskhand_dhp.policy import Action
from deskhand_dhp.rules import same_script
from deskhand_runner.db.tables import WriteRow
from deskhand_runner.ledger import transitions
from deskhand_runner.ledger.claims import holders_of_item
from deskhand_runner.ledger.items import NoKey, item_of, items_of, key_values
from deskhand_runner.ledger.queries import put, recent
from deskhand_service.ids import new_id

_ADOPTED = 5_000


def adopt(session: Session, digital_human_id: str, actions: list[Action]) -> None:
    for write in recent(session, digital_human_id, actions=False, limit=_ADOPTED):
        if write.state in ("sent", "unknown") and write.is_a_request:
            _adopt_by_what_it_sent(session, digital_human_id, write, actions)
    held = select(col(WriteRow.write)).filter_by(digital_human_id=digital_human_id, is_action=True, blocks=True)
    for write in session.exec(held).all():
        own = next((action for action in actions if _is_known_as(write, action)), None)
        if own and all(getattr(write, key) == it for key, it in transitions.identity_of(own).items()):
            continue
        # A new pattern may have its item in another place.
        is_read_anew = (write.by_request or not own) and write.requests
        if is_read_anew and _adopt_by_what_it_sent(session, digital_human_id, write, actions):
            continue
        if own and write.item:
            _put(session, digital_human_id, write, own, write.item)


def _is_known_as(write: Write, action: Action) -> bool:
    is_by_pattern = write.by_request and write.pattern == transitions.identity_of(action)["pattern"]
    return is_by_pattern or same_script(action.script, write.script) or bool(action.name and action.name == write.name)


def _adopt_by_what_it_sent(session: Session, digital_human_id: str, write: Write, actions: list[Action]) -> bool:
    if action := next((action for action in actions if same_script(action.script, write.script)), None):
        with suppress(NoKey):
            if item := item_of(key_values(action, write.params, write.page)):
                _put(session, digital_human_id, write, action, item)
                return True
    elif (match := action_of(Sent(write.requests[0].as_request()), actions)) and not match.fault:
        entry = write.requests[0].model_copy(update={"action": match.action, "part": match.part, "items": match.items})
        action = next(action for action in actions if action.request and action.name == match.action)
        items = [write.item] if write.by_request and write.item in entry.items else items_of(entry)
        for place, item in enumerate(items):
            own = transitions.with_request(write, entry).model_copy(update={"id": new_id("w") if place else write.id})
            _put(session, digital_human_id, own, action, item)
        return True
    return False


def _put(session: Session, digital_human_id: str, write: Write, action: Action, item: str) -> None:
    """Of several writes for one item only one holds it, so that the owner has one to release."""
    holding = transitions.adopted(write, action, item, holds_the_item=True)
    is_free = (write.action and write.blocks) or not holders_of_item(session, digital_human_id, holding)
    put(
        session,
        digital_human_id,
        transitions.adopted(write, action, item, holds_the_item=is_free and not write.released),
    )
