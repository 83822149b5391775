"""The runner's wiring."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing, nullcontext
from datetime import timedelta
from functools import partial
from pathlib import Path

from sqlmodel import Session
from starlette.applications import Starlette
from starlette.routing import Route

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.registry import RegistryClient
from deskhand_contracts.scheduler import SchedulerClient
from deskhand_runner import diagnosis, due_times, firings, metrics, updates
from deskhand_runner.access import routes as access
from deskhand_runner.access.credentials import Credentials
from deskhand_runner.access.door import Door
from deskhand_runner.access.tokens import note_owners_token
from deskhand_runner.addons import routes as addons
from deskhand_runner.conversations import adapting
from deskhand_runner.conversations import routes as conversations
from deskhand_runner.digital_humans import live_views, logins, needs, schedules, site_routes, trials
from deskhand_runner.digital_humans import routes as digital_humans
from deskhand_runner.digital_humans.packages import Packages
from deskhand_runner.halo import apps as halo_apps
from deskhand_runner.halo import teams as halo_teams
from deskhand_runner.key_check import check_key
from deskhand_runner.ledger import routes as ledger
from deskhand_runner.memory import routes as memory
from deskhand_runner.models import routes as models
from deskhand_runner.models.pool import Connections
from deskhand_runner.notifications import postman
from deskhand_runner.notifications import routes as notifications
from deskhand_runner.operating.mcp_endpoint import MCP, McpEndpoint
from deskhand_runner.peers import host_routes
from deskhand_runner.peers import routes as peers
from deskhand_runner.peers.calling import keeping_in_touch
from deskhand_runner.proposals import routes as proposals
from deskhand_runner.runner import Runner
from deskhand_runner.runs import file_routes as run_files
from deskhand_runner.runs import questions
from deskhand_runner.runs import routes as runs
from deskhand_runner.runs.dispatch import dispatch
from deskhand_runner.runs.durable import RunQueue
from deskhand_runner.runs.heartbeat import BEAT_EVERY, Heartbeat
from deskhand_runner.runs.upkeep import tidy
from deskhand_runner.runs.watch import Watch
from deskhand_runner.runs.worker import work_on
from deskhand_runner.search import routes as search
from deskhand_runner.spending import routes as spending
from deskhand_runner.store import installing, news, passed_on, sharing
from deskhand_runner.teams import routes as teams
from deskhand_runner.teams import run_routes as team_runs
from deskhand_runner.teams import schedules as team_schedules
from deskhand_runner.teams.limits import team_limits
from deskhand_runner.triggers import handovers
from deskhand_runner.triggers import routes as triggers
from deskhand_runner.workspaces import file_routes as workspace_files
from deskhand_runner.workspaces import routes as workspaces
from deskhand_service.access import SharedKey
from deskhand_service.app import INTERNAL, service_app
from deskhand_service.background import Chore
from deskhand_service.clock import Clock
from deskhand_service.database import Database, take_turns_starting
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings

UPKEEP_EVERY = timedelta(seconds=10)

ROUTES = [
    digital_humans.route,
    needs.route,
    trials.route,
    logins.route,
    live_views.route,
    runs.route,
    run_files.route,
    firings.route,
    triggers.route,
    handovers.route,
    teams.route,
    team_runs.route,
    peers.route,
    conversations.route,
    adapting.route,
    proposals.route,
    questions.route,
    ledger.route,
    site_routes.route,
    memory.route,
    workspaces.route,
    workspace_files.route,
    addons.route,
    notifications.route,
    search.route,
    sharing.route,
    installing.route,
    passed_on.stores,
    passed_on.running_a_store,
    spending.route,
    models.route,
    diagnosis.route,
    due_times.route,
    updates.route,
    metrics.route,
    access.route,
    access.auth,
    halo_apps.route,
    halo_teams.route,
    host_routes.route,
]
ENDPOINTS = [endpoint for table in ROUTES for endpoint in table]


def create_app(
    settings: Settings,
    clock: Clock,
    browser: BrowserClient,
    scheduler: SchedulerClient,
    registry: RegistryClient,
) -> Starlette:
    database = Database(settings.database_for("runner"))
    database.migrate("runner", Path(__file__).parent / "migrations")
    runner = Runner(
        settings=settings,
        clock=clock,
        database=database,
        vault=Vault(settings.key("secret_key")),
        browser=browser,
        scheduler=scheduler,
        registry=registry,
        packages=Packages(registry),
        credentials=Credentials(database, clock, settings.key("token")),
        watch=Watch(database),
        queue=RunQueue(settings),
        dispatcher=Chore(clock, UPKEEP_EVERY),
        news_reader=Chore(clock, news.READ_EVERY),
        postman=Chore(clock, postman.LOOK_EVERY),
        caller=Chore(clock, UPKEEP_EVERY),
        connections=Connections(settings, clock),
    )
    heartbeat = Heartbeat(database, runner.queue)

    def check_secrets(session: Session) -> None:
        take_turns_starting(session.connection())
        check_key(session, runner.vault)
        note_owners_token(session, runner.vault, settings.key("token"))

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        with closing(database):
            await database.write(check_secrets)
            await database.write(schedules.announce_all)
            await database.write(team_schedules.announce_all)
            limits = await database.read(team_limits, runner.vault)
            async with (
                aclosing(runner.connections),
                runner.queue.open(partial(work_on, runner), limits.turns_at_once),
                runner.dispatcher.doing(partial(dispatch, runner)),
                Chore(clock, UPKEEP_EVERY).doing(partial(tidy, runner)),
                runner.news_reader.doing(partial(news.read_news, runner)),
                runner.postman.doing(partial(postman.deliver, runner)),
                keeping_in_touch(runner),
                Chore(clock, BEAT_EVERY).doing(heartbeat.beat) if settings.may_have_replicas else nullcontext(),
            ):
                yield

    door = Door(runner)
    doors = {
        "/api": door,
        access.SESSION: door,
        MCP: door,
        metrics.METRICS: door,
        INTERNAL: SharedKey(settings.key("service_key")),
    }
    doors |= {host_routes.INVITE: host_routes.InviteDoor(runner), host_routes.TEAM: host_routes.PeerDoor(runner)}
    mcp = Route(MCP, McpEndpoint(runner), methods=["POST"])
    app = service_app("runner", runner, ROUTES, database=database, access=doors, lifespan=lifespan, others=[mcp])
    runner.own_api.app = app
    return app
