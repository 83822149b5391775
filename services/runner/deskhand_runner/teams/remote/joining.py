"""A guest joins a team."""

import hmac
import socket
from urllib.parse import urlsplit

from sqlmodel import Session, col, select

from deskhand_contracts.peer_protocol import Joined, Joining, Newcomer
from deskhand_contracts.peers import JOIN, Invitation, JoinTeam
from deskhand_contracts.runs import UNFINISHED, Status
from deskhand_contracts.teams import NewTeam, TeamBudget, TeamRunLimits
from deskhand_dhp.fields import web_address
from deskhand_runner.db.rows import get
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import DigitalHumanRow, HostRow, MemberRow, TeamRow, TeamRunRow
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams import create, deleting, members
from deskhand_runner.teams.queries import parts_of
from deskhand_runner.teams.remote.host_client import HostUnreachable, calling
from deskhand_runner.teams.remote.team_replica import TeamReplica
from deskhand_runner.teams.roster import Roster
from deskhand_sentences.catalogue import Say
from deskhand_service.database import emit
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.ids import new_id

_OWN_SAY = {"digital_human_id", "others_may"}


async def read_invitation(context: Context, link: str) -> Invitation:
    url, code = _parts_of_link(link)
    async with calling(context.settings, url, code) as host:
        return Invitation(host=url, **(await host.preview()).model_dump())


async def join(context: Context, runs: Runs, wanted: JoinTeam) -> str:
    """The id of the team's replica."""
    url, code = _parts_of_link(wanted.link)
    newcomers = await context.db.read(_newcomers, wanted)
    # The same request makes the same credential, so trying again after a lost reply leaves the host no stray members.
    purpose = " ".join(["peer", code, *sorted(member.digital_human_id for member in wanted.members)])
    credential = hmac.new(context.settings.key("secret_key").encode(), purpose.encode(), "sha256").hexdigest()
    computer = wanted.computer or socket.gethostname()[:60]
    async with calling(context.settings, url, code) as host:
        team_id_there = (await host.preview()).team_id
        for ended in await context.db.read(_ended_replicas, team_id_there):
            await deleting.dissolve(context, runs, ended)
        # Or the farewell from an earlier time in this team, if it is still to be said, would end this one.
        await context.db.write(_forget_farewell, context, credential)
        joined = await host.join(Joining(computer=computer, credential=credential, members=newcomers))
    row = HostRow(
        id=new_id("host"), url=url, team_id_there=team_id_there, sealed_credential=context.vault.seal(credential)
    )
    return await context.db.write(_add_replica, context, wanted, row, joined)


def _parts_of_link(link: str) -> tuple[str, str]:
    """The host's address, and the code."""
    address, _, code = link.strip().partition("#")
    try:
        parts = urlsplit(web_address(address))
    except ValueError:
        parts = None
    if not (parts and parts.path.rstrip("/").endswith(JOIN) and code.isascii() and code.isalnum()):
        raise Invalid(f"That is not a whole invite link. One looks like https://HOST{JOIN}#CODE.")
    if parts.username is not None:
        raise Invalid("An invite link has no user name or password in it.")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix(JOIN)}", code


def _newcomers(session: Session, wanted: JoinTeam) -> list[Newcomer]:
    rows = [get(session, DigitalHumanRow, member.digital_human_id) for member in wanted.members]
    for row in rows:
        members.check_is_free(row, None)
        if sum(other is row for other in rows) > 1:
            raise Invalid(f"'{row.name}' can be in a team only once.")
    return [Newcomer(name=it.name or row.name[:60], duty=it.duty) for it, row in zip(wanted.members, rows, strict=True)]


def _ended_replicas(session: Session, team_id_there: str) -> list[str]:
    if session.get(TeamRow, team_id_there):
        raise Conflict("That team is this Deskhand's own. Add members in its settings.")
    hosts = select(HostRow).filter_by(team_id_there=team_id_there).where(col(HostRow.team_id).is_not(None))
    if any(host.ended_at is None for host in session.exec(hosts)):
        raise Conflict(Say.JOINED_ALREADY())
    return [host.team_id for host in session.exec(hosts) if host.team_id]


def _forget_farewell(session: Session, context: Context, credential: str) -> None:
    for host in session.exec(select(HostRow).where(col(HostRow.team_id).is_(None))).all():
        if context.vault.open(host.sealed_credential) == credential:
            session.delete(host)


def _add_replica(session: Session, context: Context, wanted: JoinTeam, host: HostRow, joined: Joined) -> str:
    ids, now = joined.member_ids, context.local_time()
    if len({*ids}) != len(ids) or len(ids) != len(wanted.members) or any(session.get(MemberRow, id) for id in ids):
        raise HostUnreachable(f"{host.url} does not answer as a Deskhand would.")
    team = TeamRow(
        **joined.team.model_dump(include={"name", "goal", "mode"}),
        id=new_id("team"),
        workspace_id=get(session, DigitalHumanRow, wanted.members[0].digital_human_id).workspace_id,
        created_at=now,
        is_joined=True,
        escalation="owner",
        scheduled=False,
        schedule=create.HOURLY,
        budget=TeamBudget(per_run=TeamRunLimits(tokens=None)),
        deadline_hours=NewTeam.model_fields["deadline_hours"].default,
    )
    session.add(team)
    session.flush()
    host.team_id = team.id
    session.add(host)
    emit(session, Signal.TEAM_JOINED)
    own = [
        MemberRow(id=id, team_id=team.id, name="", duty="", accepts_checks=True, **it.model_dump(include=_OWN_SAY))
        for id, it in zip(ids, wanted.members, strict=True)
    ]
    session.add_all(own)
    session.flush()
    _bring_back_runs(session, team, host.team_id_there, joined)
    TeamReplica(session, now, host, Roster(team, own)).copy(context.vault, joined.team)
    return team.id


def _bring_back_runs(session: Session, team: TeamRow, team_id_there: str, joined: Joined) -> None:
    """From the archive, if this computer was in the team before. One that still goes on at the host does so here."""
    going = {run.id for run in joined.team.runs if run.status in UNFINISHED}
    for earlier in session.exec(select(TeamRow).filter_by(id_at_the_host=team_id_there)).all():
        for run in session.exec(select(TeamRunRow).filter_by(team_id=earlier.id)).all():
            run.team_id = team.id
            if run.id in going:
                run.status, run.reason, run.ending, run.ended_at = Status.RUNNING, None, None, None
                for part in parts_of(session, run.id):
                    part.has_staged_memory = False  # It was dealt with when the run ended here.
        session.flush()
        session.delete(earlier)
