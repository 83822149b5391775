"""Who may write to whom, and set which checks. The team tools ask, and so does a host for a guest's members."""

from sqlmodel import Session, select

from deskhand_contracts.boards import Check
from deskhand_runner.db.tables import MemberRow, MessageRow
from deskhand_runner.teams import checks
from deskhand_runner.teams.roster import Roster
from deskhand_service.errors import Invalid


def check_may_write(session: Session, roster: Roster, run_id: str, me: MemberRow, to: MemberRow) -> None:
    if to is me:
        raise Invalid("That is you. To come back to something later, use team_schedule.")
    contacts = roster.contacts_of(me)
    if to not in contacts and not (me is roster.lead and _has_asked(session, run_id, to)):
        raise Invalid(
            "Refused: this team is managed, so messages follow the reporting lines. "
            f"You can write to: {', '.join(member.name for member in contacts)}."
        )


def check_may_set(session: Session, roster: Roster, run_id: str, me: MemberRow, on: MemberRow) -> None:
    if on is not me:
        check_may_write(session, roster, run_id, me, on)
        if not on.accepts_checks:
            raise Invalid(f"Refused: the owner does not let teammates set a periodic check on {on.name}.")
    if checks.was_stopped_by_the_owner(session, run_id, me.id, on.id):
        raise Invalid(f"Refused: the owner has stopped a check of yours on {on.name}, and that is final.")
    if len(checks.active(session, run_id)) >= checks.MOST_A_RUN:
        raise Invalid(f"A run has at most {checks.MOST_A_RUN} periodic checks. Stop one first.")


def may_stop(roster: Roster, me: MemberRow, check: Check) -> bool:
    return me is roster.lead or me.id in (check.setter.id, check.member.id)


def _has_asked(session: Session, run_id: str, member: MemberRow) -> bool:
    """A question goes straight to the lead, so its answer may come straight back."""
    asked = select(MessageRow.id).filter_by(run_id=run_id, sender_id=member.id, kind="question")
    return session.exec(asked.limit(1)).first() is not None
