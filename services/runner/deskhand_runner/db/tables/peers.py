"""Teams across computers. Whoever changes one of these rows locks its team first."""

from datetime import datetime

from sqlalchemy import BigInteger, String
from sqlmodel import Field

from deskhand_contracts.boards import SeatState
from deskhand_contracts.peer_protocol import GuestEvent, HostEvent
from deskhand_runner.db.tables.base import Table
from deskhand_service.columns import CodedRow, Prose, document


class InviteRow(Table, table=True):
    __tablename__ = "runner_invites"

    id: str = Field(primary_key=True)
    team_id: str = Field(foreign_key="runner_teams.id", ondelete="CASCADE", index=True)
    hash: str = Field(unique=True)
    created_at: datetime
    expires_at: datetime


class PeerRow(Table, table=True):
    """A guest, as its host knows it."""

    __tablename__ = "runner_peers"

    id: str = Field(primary_key=True)
    team_id: str = Field(foreign_key="runner_teams.id", ondelete="CASCADE", index=True)
    invite_id: str
    hash: str = Field(unique=True)
    computer: str
    joined_at: datetime
    seen_at: datetime
    is_online: bool = True
    # The numbers of the last event for it, and of the last event of its.
    sent: int = Field(default=0, sa_type=BigInteger)
    taken: int = Field(default=0, sa_type=BigInteger)


class HostRow(Table, CodedRow, table=True):
    """A host, as its guest knows it."""

    __tablename__ = "runner_hosts"

    id: str = Field(primary_key=True)
    # This computer's replica of the team. Null once it has left, until the host has been told so.
    team_id: str | None = Field(default=None, foreign_key="runner_teams.id", ondelete="SET NULL", index=True)
    url: str
    team_id_there: str
    sealed_credential: str
    revision: str = ""
    problem: str | None = Field(default=None, sa_type=Prose)
    # When this computer left, or learned that it was removed.
    ended_at: datetime | None = None
    # The numbers of the last event for it, and of the last event of its.
    sent: int = Field(default=0, sa_type=BigInteger)
    taken: int = Field(default=0, sa_type=BigInteger)


class HostEventRow(Table, table=True):
    """A host's outbox."""

    __tablename__ = "runner_parcels"

    peer_id: str = Field(primary_key=True, foreign_key="runner_peers.id", ondelete="CASCADE")
    number: int = Field(primary_key=True, sa_type=BigInteger)
    event: HostEvent = document(HostEvent)


class GuestEventRow(Table, table=True):
    """A guest's outbox."""

    __tablename__ = "runner_deeds"

    host_id: str = Field(primary_key=True, foreign_key="runner_hosts.id", ondelete="CASCADE")
    number: int = Field(primary_key=True, sa_type=BigInteger)
    event: GuestEvent = document(GuestEvent)


class RemoteParticipantRow(Table, table=True):
    """What is known of the part that a member on another computer has in a run."""

    __tablename__ = "runner_remote_seats"

    run_id: str = Field(primary_key=True, foreign_key="runner_team_runs.id", ondelete="CASCADE")
    member_id: str = Field(primary_key=True)
    member: str
    state: SeatState = Field(default="idle", sa_type=String)
    chain: int = 0
    event_count: int = 0
    has_held_work: bool = False
    has_unresolved_writes: bool = False


class WantedFileRow(Table, table=True):
    """A published file that someone has asked for, and that is still on its author's computer."""

    __tablename__ = "runner_wanted_files"

    peer_id: str = Field(primary_key=True, foreign_key="runner_peers.id", ondelete="CASCADE")
    run_id: str = Field(primary_key=True, foreign_key="runner_team_runs.id", ondelete="CASCADE")
    digest: str = Field(primary_key=True)
