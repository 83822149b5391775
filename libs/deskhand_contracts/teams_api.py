"""The part of the public API's client that is about teams."""

import shlex

from deskhand_contracts.access import IssuedToken, NewToken
from deskhand_contracts.boards import Board, Message, NewMessage, Output
from deskhand_contracts.client import PublicClient, segment
from deskhand_contracts.common import Page
from deskhand_contracts.peers import Invitation, Invite, InviteLink, IssuedInvite, JoinTeam, NewInvite
from deskhand_contracts.runs import Run, RunRequest
from deskhand_contracts.teams import (
    Goal,
    Member,
    MemberChange,
    NewMember,
    NewTeam,
    ProposedMembers,
    Team,
    TeamChange,
    TeamLimits,
)


class TeamsClient(PublicClient):
    async def teams(self) -> list[Team]:
        return await self._all(Team, "/teams")

    async def team(self, id: str) -> Team:
        return await self._ask(Team, "GET", _own(id))

    async def propose_members(self, goal: str) -> ProposedMembers:
        return await self._ask(ProposedMembers, "POST", "/team-proposals", Goal(goal=goal))

    async def create_team(self, wanted: NewTeam) -> Team:
        return await self._ask(Team, "POST", "/teams", wanted)

    async def change_team(self, id: str, change: TeamChange) -> Team:
        return await self._ask(Team, "PATCH", _own(id), change)

    async def dissolve_team(self, id: str) -> None:
        await self._send("DELETE", _own(id))

    async def add_member(self, id: str, wanted: NewMember) -> Member:
        return await self._ask(Member, "POST", f"{_own(id)}/members", wanted)

    async def change_member(self, id: str, member_id: str, change: MemberChange) -> Member:
        return await self._ask(Member, "PATCH", f"{_own(id)}/members/{segment(member_id)}", change)

    async def remove_member(self, id: str, member_id: str) -> None:
        await self._send("DELETE", f"{_own(id)}/members/{segment(member_id)}")

    async def invite(self, id: str, wanted: NewInvite) -> IssuedInvite:
        return await self._ask(IssuedInvite, "POST", f"{_own(id)}/invites", wanted)

    async def invites(self, id: str) -> list[Invite]:
        return await self._all(Invite, f"{_own(id)}/invites")

    async def revoke_invite(self, id: str, invite_id: str) -> None:
        await self._send("DELETE", f"{_own(id)}/invites/{segment(invite_id)}")

    async def remove_peer(self, id: str, peer_id: str) -> None:
        await self._send("DELETE", f"{_own(id)}/peers/{segment(peer_id)}")

    async def read_invitation(self, link: str) -> Invitation:
        return await self._ask(Invitation, "POST", "/invitations", InviteLink(link=link))

    async def join_team(self, wanted: JoinTeam) -> Team:
        return await self._ask(Team, "POST", "/joined-teams", wanted)

    async def stop_check(self, id: str, check_id: str) -> None:
        await self._send("DELETE", f"{_own(id)}/checks/{segment(check_id)}")

    async def team_limits(self) -> TeamLimits:
        return await self._ask(TeamLimits, "GET", "/team-limits")

    async def change_team_limits(self, change: TeamLimits) -> TeamLimits:
        return await self._ask(TeamLimits, "PATCH", "/team-limits", change)

    async def start_team_run(self, id: str, request: RunRequest | None = None) -> Run:
        return await self._ask(Run, "POST", f"{_own(id)}/runs", request)

    async def pause_team(self, id: str) -> None:
        await self._send("POST", f"{_own(id)}/pause")

    async def team_runs(self, id: str, limit: int = 20, after: str | None = None) -> Page[Run]:
        return await self._ask(Page[Run], "GET", f"{_own(id)}/runs", limit=limit, after=after)

    async def board(self, run_id: str) -> Board:
        return await self._ask(Board, "GET", f"{_run(run_id)}/board")

    async def messages(self, run_id: str, limit: int = 50, after: str | None = None) -> Page[Message]:
        return await self._ask(Page[Message], "GET", f"{_run(run_id)}/messages", limit=limit, after=after)

    async def write_to_member(self, run_id: str, message: NewMessage) -> Message:
        return await self._ask(Message, "POST", f"{_run(run_id)}/messages", message)

    async def outputs(self, run_id: str, limit: int = 50, after: str | None = None) -> Page[Output]:
        return await self._ask(Page[Output], "GET", f"{_run(run_id)}/outputs", limit=limit, after=after)

    async def output_file(self, run_id: str, output_id: str) -> tuple[str, bytes]:
        """A file name and its content."""
        return await self._download(f"{_run(run_id)}/outputs/{segment(output_id)}/file")

    async def add_trigger(self, team: Team, server_url: str) -> tuple[IssuedToken, str]:
        """A new token for this team alone, and the curl command that starts the team with it."""
        wanted = NewToken(name=f"HTTP trigger of {team.name}", scopes=["run", "read"], tied_to=team.id)
        issued = await self._ask(IssuedToken, "POST", "/tokens", wanted)
        url = f"{server_url.rstrip('/')}{self.prefix}{_own(team.id)}/runs"
        headers = ["-H", f"Authorization: Bearer {issued.token}", "-H", "Content-Type: application/json"]
        return issued, shlex.join(["curl", "-X", "POST", url, *headers, "-d", '{"input": ""}'])


def _own(id: str) -> str:
    return f"/teams/{segment(id)}"


def _run(id: str) -> str:
    return f"/runs/{segment(id)}"
