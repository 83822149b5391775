"""The items that runs leave for the owner to decide. A decision starts a run, so it is carried out under the guards."""

from datetime import datetime

from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from deskhand_contracts.runs import LEAVE_IT, UndecidedItem
from deskhand_runner.db.tables import DigitalHumanRow, UndecidedRow
from deskhand_runner.platform.notifications.messages import alert
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict, Invalid


def replace(session: Session, now: datetime, who: DigitalHumanRow, items: list[UndecidedItem]) -> None:
    """What the owner has chosen for an item holds while the item stays the same."""
    had = {row.id: row for row in session.exec(select(UndecidedRow).filter_by(digital_human_id=who.id))}
    waiting = {id for id, row in had.items() if row.choice not in (None, LEAVE_IT)}
    if changed := [item.id for item in items if item.id in waiting and had[item.id].item != item]:
        alert(session, now, who, Say.TITLE_QUESTION, Say.DECIDE_AGAIN(ids=", ".join(changed)))
    for place, item in enumerate({item.id: item for item in items}.values()):
        row = had.pop(item.id, None) or UndecidedRow(digital_human_id=who.id, id=item.id, item=item)
        row.item, row.place, row.choice = item, place, row.choice if row.item == item else None
        session.add(row)
    for id in had.keys() - waiting:  # The run that was going knew nothing of a choice that waits.
        session.delete(had[id])


def choose(session: Session, digital_human_id: str, decided: dict[str, str]) -> None:
    for id, choice in decided.items():
        if (row := session.get(UndecidedRow, (digital_human_id, id))) is None:
            raise Conflict(Say.DECIDED_ALREADY(id=id))
        if choice not in (choices := [*row.item.choices, LEAVE_IT]):
            raise Invalid(f"'{choice}' is not one of the choices for {id}: {', '.join(choices)}.")
        row.choice = choice


def chosen() -> SelectOfScalar[UndecidedRow]:
    """Those that wait for a run."""
    return select(UndecidedRow).where(col(UndecidedRow.choice) != LEAVE_IT).order_by(col(UndecidedRow.place))
