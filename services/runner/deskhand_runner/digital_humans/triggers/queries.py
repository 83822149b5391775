"""The triggers' rows: one for each subscription of a package that is no schedule, and those that the owner adds."""

import secrets
from collections.abc import Container
from itertools import count
from typing import cast, get_args

from sqlmodel import Session, col, select

from deskhand_contracts.triggers import EventType
from deskhand_dhp.spec import Spec, Subscription
from deskhand_runner.db.tables import DigitalHumanRow, TriggerRow
from deskhand_service.encryption import Vault
from deskhand_service.ids import new_id


def triggers_of(session: Session, target_id: str) -> list[TriggerRow]:
    return list(session.exec(select(TriggerRow).filter_by(target_id=target_id).order_by(col(TriggerRow.id))))


def subscriptions_of(spec: Spec) -> dict[str, Subscription]:
    """By name. One with no id is named after its type, so that an update that adds a schedule changes no name."""
    found: dict[str, Subscription] = {}
    for subscription in spec.subscriptions:
        if (kind := subscription.source.type) in get_args(EventType):
            found[subscription.id or free_name(kind, found)] = subscription
    return found


def free_name(type: str, taken: Container[str]) -> str:
    return next(name for n in count(1) if (name := f"{type}-{n}" if n > 1 else type) not in taken)


def new_secret(vault: Vault) -> str:
    return vault.seal(secrets.token_hex(24))


def add(session: Session, vault: Vault, target_id: str, type: EventType, name: str, *, is_packaged: bool) -> TriggerRow:
    row = TriggerRow(
        id=new_id("trg"),
        target_id=target_id,
        type=type,
        name=name,
        is_packaged=is_packaged,
        sealed_secret=new_secret(vault),
    )
    session.add(row)
    return row


def follow_package(session: Session, vault: Vault, row: DigitalHumanRow) -> None:
    """A subscription that an update keeps also keeps its secret, and what the owner has set on it."""
    wanted = {(name, cast(EventType, it.source.type)) for name, it in subscriptions_of(row.spec).items()}
    had = {(it.name, it.type): it for it in triggers_of(session, row.id) if it.is_packaged}
    for gone in had.keys() - wanted:
        session.delete(had[gone])
    for name, type in sorted(wanted - had.keys()):
        add(session, vault, row.id, type, name, is_packaged=True)
