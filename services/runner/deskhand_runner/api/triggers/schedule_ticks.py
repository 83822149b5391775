"""Where the scheduler says that something is due."""

from contextlib import suppress

from deskhand_contracts.scheduler import ScheduleTick
from deskhand_runner.platform.context import Context
from deskhand_runner.runs import starting as runs
from deskhand_runner.teams import starting as teams
from deskhand_service.app import INTERNAL
from deskhand_service.errors import NotFound
from deskhand_service.routes import Routes

route = Routes(INTERNAL)


@route("POST", "/ticks")
async def receive_tick(context: Context, body: ScheduleTick) -> None:
    kind, now = body.target.partition("_")[0], context.local_time()
    with suppress(NotFound):  # It was deleted after the tick left.
        if kind == "chk":
            await context.db.write(teams.post_check, now, body)
        else:
            await context.db.write((teams if kind == "team" else runs).start_on_schedule, context.vault, now, body)
