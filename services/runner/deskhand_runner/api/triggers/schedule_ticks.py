"""Where the scheduler says that something is due."""

from contextlib import suppress

from deskhand_contracts.scheduler import ScheduleTick
from deskhand_runner.platform.context import Runner
from deskhand_runner.runs import starting as runs
from deskhand_runner.teams import starting as teams
from deskhand_service.app import INTERNAL
from deskhand_service.errors import NotFound
from deskhand_service.routes import Routes

route = Routes(INTERNAL)


@route("POST", "/ticks")
async def receive_tick(runner: Runner, body: ScheduleTick) -> None:
    kind, now = body.target.partition("_")[0], runner.local_time()
    with suppress(NotFound):  # It was deleted after the tick left.
        if kind == "chk":
            await runner.commit(teams.post_check, now, body)
        else:
            await runner.commit((teams if kind == "team" else runs).start_on_schedule, runner.vault, now, body)
