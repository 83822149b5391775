"""What the scheduler's data needs once it has been restored from a backup."""

import secrets

from sqlmodel import Session, update

from deskhand_scheduler.tables import SourceRow
from deskhand_service.encryption import Vault


def delete_folders(session: Session) -> None:
    """Restored files are all new to the file system, and each would start a run."""
    session.exec(update(SourceRow).filter_by(type="file").values(seen=None))


def close_hooks(session: Session, vault: Vault) -> None:
    """For when the secret key is lost. No sender can sign for a hook until the runner has told of its new secret."""
    session.exec(update(SourceRow).filter_by(type="webhook").values(sealed_secret=vault.seal(secrets.token_hex(24))))
