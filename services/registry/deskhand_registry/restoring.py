"""What the registry's data needs once it has been restored without its secret key."""

from sqlmodel import Session, col, select

from deskhand_registry.tables import StoreRow


def drop_tokens(session: Session) -> list[str]:
    """Returns what is lost, in words."""
    stores = session.exec(select(StoreRow).where(col(StoreRow.sealed_token).is_not(None))).all()
    for store in stores:
        store.sealed_token = None
    return [f"the token of the store {store.name}" for store in stores]
