"""When things are next due, as the scheduler has it."""

from typing import TypeVar

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.scheduler import DueTimes, Schedule, SchedulerClient
from deskhand_contracts.teams import Team
from deskhand_dhp.findings import Finding
from deskhand_service.app import API
from deskhand_service.routes import Routes

route = Routes(API, "Server")

View = TypeVar("View", DigitalHuman, Team)


@route("GET", "/due-times")
async def preview_due_times(scheduler: SchedulerClient, query: Schedule, tied_to: str | None) -> DueTimes:
    """When a schedule would next be due, if it were set now."""
    return await scheduler.preview(query)


async def with_due_times(scheduler: SchedulerClient, view: View) -> View:
    try:
        due = await scheduler.due_times(view.id)
    except (Unreachable, ServiceError) as error:
        view.next_due = None
        view.warnings.append(Finding(message=f"{error}, so nothing runs on schedule."))
    else:
        view.next_due = due.next
        if not (due.next or due.warnings):
            view.warnings.append(Finding(message="The scheduler has not heard of this schedule yet."))
        view.warnings += [Finding(message=warning) for warning in due.warnings]
    return view
