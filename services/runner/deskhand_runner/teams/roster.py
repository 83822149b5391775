"""Who is in a team, and who may write to whom. No I/O."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import get_args

from deskhand_contracts.boards import Who
from deskhand_contracts.peers import OthersMay
from deskhand_runner.db.tables import MemberRow, TeamRow
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict, Invalid


@dataclass(frozen=True)
class Roster:
    team: TeamRow
    members: list[MemberRow]
    """The lead comes first."""

    @property
    def lead(self) -> MemberRow:
        return self.members[0]

    @property
    def is_managed(self) -> bool:
        return self.team.mode == "managed"

    @property
    def here(self) -> list[tuple[MemberRow, str]]:
        """Those on this computer, each with its Digital Human's id."""
        return [(member, member.digital_human_id) for member in self.members if member.digital_human_id]

    @property
    def elsewhere(self) -> list[MemberRow]:
        return [member for member in self.members if member.digital_human_id is None]

    def limit_through(self, ids: Iterable[str]) -> OthersMay:
        """The narrowest of these members' limits. One that has gone counts as the narrowest of all."""
        members = [self.get(id) for id in ids]
        limits = [it.others_may if it else "read" for it in members if it is None or it.digital_human_id]
        return min(limits, key=get_args(OthersMay).index, default="everything")

    def check_is_hosted(self) -> None:
        if self.team.is_joined:
            raise Conflict(f"'{self.team.name}' is kept on another computer, and only its owner there can do that.")

    def get(self, id: str | None) -> MemberRow | None:
        return next((member for member in self.members if member.id == id), None)

    def named(self, name: str) -> MemberRow | None:
        return next((member for member in self.members if _plain(member.name) == _plain(name)), None)

    def find(self, name_or_id: str) -> MemberRow:
        """An id comes first, since a guest could name its member after one."""
        found = self.get(name_or_id) or self.named(name_or_id) or (self.lead if _plain(name_or_id) == "lead" else None)
        if found is None:
            raise Invalid(f"There is no member '{name_or_id[:200]}'. The team is:\n{self}")
        return found

    def manager_of(self, member: MemberRow) -> MemberRow | None:
        return None if member is self.lead else self.get(member.reports_to) or self.lead

    def managers_of(self, member: MemberRow) -> Iterator[MemberRow]:
        while manager := self.manager_of(member):
            yield (member := manager)

    def contacts_of(self, member: MemberRow) -> list[MemberRow]:
        others = [other for other in self.members if other is not member]
        if self.is_managed:
            return [other for other in others if other is self.manager_of(member) or member is self.manager_of(other)]
        return others

    def check_line(self, member: MemberRow, manager: MemberRow) -> None:
        if member is self.lead:
            raise Invalid("The lead reports to no member.")
        if member is manager or any(above is member for above in self.managers_of(manager)):
            raise Invalid(f"'{member.name}' cannot report to '{manager.name}': the lines would form a circle.")

    def check_name(self, name: str, of: MemberRow | None = None) -> None:
        if (taken := self.named(name)) and taken is not of:
            raise Invalid(Say.NAME_IS_TAKEN(name=name))

    def __str__(self) -> str:
        return "\n".join(map(self._line, self.members))

    def _line(self, member: MemberRow) -> str:
        manager = self.manager_of(member)
        place = " (the lead)" if manager is None else f" (reports to {manager.name})" if self.is_managed else ""
        place += "" if member.digital_human_id else " (on another computer)"
        return f"- {member.name}{place}: {' '.join(member.duty.split()) or 'no duty is set'}"


def who(member: MemberRow) -> Who:
    return Who(id=member.id, name=member.name)


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
