"""What the browser service's data needs once it has been restored without its secret key."""

from sqlmodel import Session, col, delete, select

from deskhand_browser.storage.tables import CredentialsRow, ProfileRow, SavedStepsRow


def drop_logins(session: Session) -> list[str]:
    """Returns the ids of those that an owner had signed in, or given credentials."""
    signed_in = session.exec(select(ProfileRow.id).where(col(ProfileRow.signed_in_at).is_not(None))).all()
    with_credentials = session.exec(select(CredentialsRow.profile)).all()
    session.exec(delete(CredentialsRow))
    session.exec(delete(ProfileRow))
    session.exec(delete(SavedStepsRow))
    return [*signed_in, *with_credentials]
