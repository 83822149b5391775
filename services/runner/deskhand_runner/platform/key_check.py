"""Refuses to start with another secret key than the one that the stored data was encrypted with."""

from sqlmodel import Session

from deskhand_runner.db.tables import PreferenceRow
from deskhand_service.encryption import Vault

_NAME = "key_check"


def check_key(session: Session, vault: Vault) -> None:
    """Otherwise new data would go under the new key, and no one key could read it all."""
    if row := session.get(PreferenceRow, _NAME):
        vault.open(row.sealed_value)
    else:
        session.add(PreferenceRow(name=_NAME, sealed_value=vault.seal(_NAME)))
