"""Setting and stopping periodic checks."""

from datetime import UTC, datetime, timedelta
from math import ceil

from pydantic import AliasChoices, BaseModel, Field, JsonValue

from deskhand_contracts.boards import Check, MessageText
from deskhand_contracts.events import Call, Event, Scheduled, Unscheduled
from deskhand_contracts.scheduler import Schedule
from deskhand_dhp.timing import LONGEST, SHORTEST, Cron, Interval, parse_interval
from deskhand_runner.agent.tools.team.member import MemberTools
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import TeamRunRow
from deskhand_runner.platform.tools import Tool, ToolError, returned
from deskhand_runner.teams import checks, rules
from deskhand_runner.teams.roster import who
from deskhand_service.ids import new_id


class SetCheck(BaseModel, coerce_numbers_to_str=True):
    """Have a teammate, or yourself, woken with an instruction on a rhythm or once. The run stays open meanwhile.
    Give one of every, cron and once."""

    to: str | None = Field(None, description="By default, you")
    instruction: MessageText
    every: Interval | None = Field(None, description="Such as 30m")
    cron: Cron | None = None
    once: str | None = Field(None, max_length=100, description="A delay such as 10m, or an ISO time")


class StopCheck(BaseModel):
    """Stop a periodic check, or without checkId all that you have set on a member."""

    to: str | None = None
    check_id: str | None = Field(None, validation_alias=AliasChoices("checkId", "check_id"))


class CheckTools(MemberTools):
    def tools(self) -> list[Tool]:
        return [Tool("team_schedule", SetCheck, self._set), Tool("team_unschedule", StopCheck, self._stop)]

    async def _set(self, call: Call, args: SetCheck) -> list[Event]:
        if sum(bool(way) for way in (args.every, args.cron, args.once)) != 1:
            raise ToolError("Give one of 'every', 'cron' and 'once'.")
        roster, me = await self.caller()
        member = roster.find(args.to) if args.to else me
        await self.read(rules.check_may_set, roster, self.team_run_id, me, member)
        now = self.context.local_time()
        delay = _delay(args.once, now) if args.once else None
        check = Check(
            id=new_id("chk"),
            setter=who(me),
            member=who(member),
            instruction=args.instruction,
            # To the scheduler, a check that is made once is an interval that stops at its first tick.
            schedule=Schedule(every=f"{ceil(delay.total_seconds())}s" if delay else args.every, cron=args.cron),
            once_at=now + delay if delay else None,
        )
        deadline = (await self.read(get, TeamRunRow, self.team_run_id)).deadline_at.astimezone(now.tzinfo)
        facts: JsonValue = {"checkId": check.id, "on": member.name, "endsWithTheRunBy": f"{deadline:%Y-%m-%d %H:%M}"}
        return [*returned(call, facts), Scheduled(check=check)]

    async def _stop(self, call: Call, args: StopCheck) -> list[Event]:
        roster, me = await self.caller()
        active = [row.check for row in await self.read(checks.active, self.team_run_id)]
        own = [check for check in active if rules.may_stop(roster, me, check)]
        if args.check_id:
            found = [check for check in own if check.id == args.check_id.strip()]
        else:
            member = roster.find(args.to) if args.to else me
            found = [check for check in own if check.member.id == member.id]
        if not found:
            listing = ", ".join(f"{check.id} on {check.member.name}" for check in own) or "none"
            raise ToolError(f"There is no such check. Those that you can stop are: {listing}.")
        return [*returned(call, f"Stopped {len(found)}."), *(Unscheduled(check_id=check.id) for check in found)]


def _delay(once: str, now: datetime) -> timedelta:
    try:
        if once.strip()[-1:].islower():
            return parse_interval(once)
        at = datetime.fromtimestamp(int(once) / 1000, now.tzinfo) if once.isdecimal() else datetime.fromisoformat(once)
        delay = at.replace(tzinfo=at.tzinfo or now.tzinfo).astimezone(UTC) - now
    except (ValueError, OverflowError, OSError):
        raise ToolError("'once' is a delay of 10s or more, such as 10m, or a time such as 2027-01-04T15:00.") from None
    if not timedelta() < delay <= LONGEST:
        raise ToolError(f"'once' must lie ahead. It is now {now:%Y-%m-%dT%H:%M:%S}.")
    return max(delay, SHORTEST)
