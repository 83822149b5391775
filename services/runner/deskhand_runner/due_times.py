"""The API for trying a schedule out."""

from deskhand_contracts.scheduler import DueTimes, Schedule
from deskhand_runner.runner import API, Runner
from deskhand_service.routes import Routes

route = Routes(API, "Server")


@route("GET", "/due-times")
async def preview_due_times(runner: Runner, query: Schedule, tied_to: str | None) -> DueTimes:
    """When a schedule would next be due, if it were set now."""
    return await runner.scheduler.preview(query)
