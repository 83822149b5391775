"""A guest's copy of a team, brought up to date from its host's update. Its own members then work as in any team."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import urlsplit

from sqlmodel import Session, select

from deskhand_contracts import peer_protocol as protocol
from deskhand_contracts.runs import UNFINISHED, Status, Trigger
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import CheckRow, HostRow, MemberRow, OutputRow, TaskRow, TeamRunRow
from deskhand_runner.platform.notifications import messages
from deskhand_runner.teams import checks, mail, members
from deskhand_runner.teams.limits import team_limits
from deskhand_runner.teams.queries import roster_of
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.remote import participants
from deskhand_runner.teams.remote.host_client import HostUnreachable
from deskhand_runner.teams.roster import Roster
from deskhand_sentences.catalogue import Say
from deskhand_service.encryption import Vault

DISMISSED = Say.DISMISSED()

Row = TypeVar("Row", MemberRow, TeamRunRow, TaskRow, OutputRow, CheckRow)


@dataclass(frozen=True)
class TeamReplica:
    session: Session
    now: datetime
    host: HostRow
    roster: Roster

    @classmethod
    def of(cls, session: Session, now: datetime, host_id: str) -> "TeamReplica":
        """Raises `NotFound` once this computer has left."""
        team_id = session.exec(select(HostRow.team_id).filter_by(id=host_id)).first()
        roster = roster_of(session, team_id or "", lock=True)
        return cls(session, now, get(session, HostRow, host_id, lock=True), roster)

    def apply_update(self, vault: Vault, asked: protocol.HostUpdateQuery, update: protocol.HostUpdate) -> None:
        host = self.host
        if (host.taken, host.revision) != (asked.taken, asked.revision) or host.ended_at:
            return  # Another replica of the runner was quicker, and may have had later update.
        host.revision, host.problem = update.revision, None
        self.copy(vault, update.team)
        for event in update.parcels:
            if event.number > host.taken:
                host.taken = event.number
                self._unpack(event)

    def copy(self, vault: Vault, shared: protocol.SharedTeam) -> None:
        team = self.roster.team
        team.name, team.goal, team.mode = shared.name, shared.goal, shared.mode
        self._copy_members(shared.members)
        # Until the host has taken all this computer's events, its board would undo them.
        is_caught_up = shared.taken >= self.host.sent
        for run in shared.runs:
            self._copy_run(vault, run, is_caught_up)
        if (going := self._going()) and all(run.id != going.run.id for run in shared.runs):
            going.end("runtime", Status.STOPPED, Say.ENDED_WHILE_AWAY())

    def note_error(self, problem: str) -> None:
        self.host.problem, self.host.revision = problem, ""
        for member in self.roster.elsewhere:
            member.is_online = False

    def note_dismissal(self) -> None:
        if self.host.ended_at is None:
            self.host.ended_at = self.now
            self.note_error(DISMISSED)
            if going := self._going():
                going.end("runtime", Status.STOPPED, DISMISSED)
            messages.alert(self.session, self.now, self.roster.team, Say.TITLE_TEAM_ENDED, DISMISSED)

    def _copy_members(self, shared: list[protocol.SharedMember]) -> None:
        roster, known = self.roster, {member.id: member for member in self.roster.members}
        own = {member.id for member, _ in roster.here}
        if shared[0].is_yours or shared[0].id in own:
            raise HostUnreachable("The host has made a member of this computer the lead, which the protocol forbids.")
        roster.members.clear()
        for it in {it.id: it for it in shared if it.id in own or not it.is_yours}.values():
            row = known.pop(it.id, None) or self._row(MemberRow, it.id, team_id=roster.team.id)
            row.sqlmodel_update(it.model_dump(include={"name", "duty", "reports_to", "accepts_checks"}))
            if it.id not in own:
                row.computer, row.is_online = it.computer or urlsplit(self.host.url).netloc, it.is_online
            self.session.add(row)
            roster.members.append(row)
        roster.team.lead_id = shared[0].id
        for gone in known.values():
            self.session.delete(gone)
            if (going := self._going()) and not going.is_over:
                members.leave_run(going, gone, "has left the team")

    def _copy_run(self, vault: Vault, shared: protocol.SharedRun, is_caught_up: bool) -> None:
        run = self._row(TeamRunRow, shared.id, team_id=self.roster.team.id)
        if run not in self.session:
            if going := self._going():
                going.end("runtime", Status.STOPPED, Say.ENDED_WHILE_AWAY())
            run.status, run.trigger, run.lead_id = Status.RUNNING, Trigger(type="host"), self.roster.lead.id
            run.limits, run.day = team_limits(self.session, vault), self.now.date()
            run.created_at, run.deadline_at = shared.created_at, shared.deadline_at
            self.session.add(run)
            self.session.flush()
        recorder = TeamRecorder(self.session, self.roster, run, self.now)
        if recorder.is_over:
            return
        run.messages_sent, run.has_held_work = shared.messages_sent, shared.has_held_work
        for member in self.roster.elsewhere:
            if member.id in shared.seats:
                participants.participant_of(self.session, run.id, member).state = shared.seats[member.id]
        if is_caught_up:
            self._copy_checks(shared)
        if shared.status not in UNFINISHED:
            reason = None if shared.status == Status.SUCCEEDED else "So it ended on its host, whose owner can see why."
            recorder.end("runtime", shared.status, reason)

    def _copy_checks(self, shared: protocol.SharedRun) -> None:
        for row in checks.active(self.session, shared.id):
            row.is_active = False
        for check in shared.checks:
            row = self._row(CheckRow, check.id, run_id=shared.id)
            row.check, row.is_active = check, True
            self.session.add(row)

    def _unpack(self, event: protocol.HostEvent) -> None:
        run = self.session.get(TeamRunRow, event.run_id)
        if run is None or run.team_id != self.roster.team.id:
            return
        if event.task:
            (task := self._row(TaskRow, event.task.id, run_id=run.id)).task = event.task
            self.session.add(task)
        if event.output and (output := self._row(OutputRow, event.output.id, run_id=run.id)) not in self.session:
            output.output = event.output
            self.session.add(output)
        if event.mail and run.ending is None:
            self._deliver(TeamRecorder(self.session, self.roster, run, self.now), event.mail)

    def _deliver(self, recorder: TeamRecorder, it: protocol.Mail) -> None:
        if (to := self.roster.get(it.recipient_id)) is None or to.digital_human_id is None:
            return
        # From a member of this computer, it carries that one's limit, which the host is not asked to keep.
        part = recorder.part_of(sender) if (sender := self.roster.get(it.sender_id)) else None
        through = part.through if part else []
        row = recorder.post(to, it.kind, it.text, mail.Sender(it.sender_id, it.sender, through=through))
        row.at, row.id_at_the_host = it.at, it.id
        recorder.review()

    def _going(self) -> TeamRecorder | None:
        return TeamRecorder.going(self.session, self.roster, self.now)

    def _row(self, table: type[Row], id: str, **belonging: Any) -> Row:
        """The host chooses the ids, and must not reach another team's rows with one."""
        row = self.session.get(table, id) or table(id=id, **belonging)
        if any(getattr(row, name) != value for name, value in belonging.items()):
            raise HostUnreachable(f"The host has used the id '{id}', which is taken on this computer.")
        return row
