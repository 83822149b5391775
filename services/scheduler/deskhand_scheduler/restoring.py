"""What the scheduler's data needs once it has been restored from a backup."""

from sqlmodel import Session, update

from deskhand_scheduler.tables import SourceRow


def forget_folders(session: Session) -> None:
    """Restored files are all new to the file system, and each would start a run."""
    session.exec(update(SourceRow).filter_by(type="file").values(seen=None))
