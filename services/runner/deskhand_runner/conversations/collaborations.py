"""Temporary collaborations: teams of new members, in whose one run a conversation takes the lead's place."""

from datetime import datetime

from sqlmodel import Session, select

from deskhand_contracts.runs import Trigger
from deskhand_contracts.teams import NewTeam
from deskhand_dhp.policy import Policy
from deskhand_runner.conversations.lifetime import dissolve_unless_kept
from deskhand_runner.db import idempotency
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationRow, DigitalHumanRow
from deskhand_runner.platform.packages import Packages
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams import checks, create
from deskhand_runner.teams.queries import latest_collaboration
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.starting import add_run
from deskhand_service.errors import Invalid


async def start(packages: Packages, runs: Runs, conversation_id: str, wanted: NewTeam, idempotency_key: str) -> str:
    """The id of the team. One that has finished, and is not kept, makes way for it."""
    context = runs.context

    def begin(session: Session, roster: Roster) -> None:
        roster.team.is_kept = roster.lead.accepts_checks = False
        speaker = get(session, DigitalHumanRow, get(session, ConversationRow, conversation_id).speaker_id)
        for row in session.exec(select(DigitalHumanRow).filter_by(team_id=roster.team.id)):
            # What the conversation sees when signed in must not leave through a member.
            row.policy, row.allowed_origins = Policy(origins=speaker.policy.origins), speaker.allowed_origins
            row.is_listed = False
        run = add_run(session, context.vault, roster, context.local_time(), Trigger(type="message"))
        run.conversation_id = conversation_id

    names = [" ".join((member.name or "").casefold().split()) for member in wanted.members]
    if len({*names, create.lead_name(wanted.name).casefold()}) <= len(names):
        raise Invalid("Give each member a name of its own.")
    if await context.db.read(idempotency.made, "team", idempotency_key) is None:
        if not await context.db.write(end_if_idle, context.clock.now(), conversation_id):
            raise Invalid("This conversation's collaboration is still at work. Wait, or end it with team_complete.")
        await dissolve_unless_kept(context, runs, conversation_id)
    return await create.create(context, packages, wanted, idempotency_key, begin)


def going(session: Session, now: datetime, conversation_id: str) -> TeamRecorder | None:
    run = latest_collaboration(session, conversation_id)
    recorder = TeamRecorder.of(session, run.id, now) if run else None
    return recorder if recorder and not recorder.is_over else None


def end_if_idle(session: Session, now: datetime, conversation_id: str, *, only_if_kept: bool = False) -> bool:
    """Whether it is over now."""
    if (team := going(session, now, conversation_id)) is None:
        return True
    if (team.roster.team.is_kept or not only_if_kept) and not checks.active(session, team.run.id):
        team.end_if_idle()
    return team.is_over
