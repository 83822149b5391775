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
from deskhand_runner.api.access import routes as access
from deskhand_runner.api.access.authenticator import Authenticator
from deskhand_runner.api.conversations import adapting
from deskhand_runner.api.conversations import routes as conversations
from deskhand_runner.api.digital_humans import ledger, live_views, logins, memory, needs, script_test, sites
from deskhand_runner.api.digital_humans import routes as digital_humans
from deskhand_runner.api.halo import apps as halo_apps
from deskhand_runner.api.halo import teams as halo_teams
from deskhand_runner.api.mcp import MCP, McpEndpoint
from deskhand_runner.api.proposals import routes as proposals
from deskhand_runner.api.runs import files as run_files
from deskhand_runner.api.runs import questions
from deskhand_runner.api.runs import routes as runs
from deskhand_runner.api.server import diagnosis, metrics, models, notifications, revision, search, spending
from deskhand_runner.api.store import installing, registry_proxy, sharing
from deskhand_runner.api.teams import host
from deskhand_runner.api.teams import remote as peers
from deskhand_runner.api.teams import routes as teams
from deskhand_runner.api.teams import runs as team_runs
from deskhand_runner.api.triggers import deliveries, due_times, schedule_ticks
from deskhand_runner.api.triggers import routes as triggers
from deskhand_runner.api.workspaces import addons
from deskhand_runner.api.workspaces import files as workspace_files
from deskhand_runner.api.workspaces import routes as workspaces
from deskhand_runner.digital_humans import schedules
from deskhand_runner.platform.access.credentials import Credentials
from deskhand_runner.platform.access.tokens import note_owners_token
from deskhand_runner.platform.context import Runner
from deskhand_runner.platform.key_check import check_key
from deskhand_runner.platform.models.pool import Connections
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.queue import RunQueue
from deskhand_runner.platform.watch import Watch
from deskhand_runner.teams import schedules as team_schedules
from deskhand_runner.teams.limits import team_limits
from deskhand_runner.workers import notification_delivery, update_check
from deskhand_runner.workers.dispatch import dispatch
from deskhand_runner.workers.guest_sync import syncing_with_hosts
from deskhand_runner.workers.heartbeat import BEAT_EVERY, Heartbeat
from deskhand_runner.workers.maintenance import maintain
from deskhand_runner.workers.run import work_on
from deskhand_service.access import SharedKey
from deskhand_service.app import INTERNAL, service_app
from deskhand_service.background import PeriodicTask
from deskhand_service.clock import Clock
from deskhand_service.database import Database, take_turns_starting
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings

MAINTAIN_EVERY = timedelta(seconds=10)

ROUTES = [
    digital_humans.route,
    needs.route,
    script_test.route,
    logins.route,
    live_views.route,
    runs.route,
    run_files.route,
    schedule_ticks.route,
    triggers.route,
    deliveries.route,
    teams.route,
    team_runs.route,
    peers.route,
    conversations.route,
    adapting.route,
    proposals.route,
    questions.route,
    ledger.route,
    sites.route,
    memory.route,
    workspaces.route,
    workspace_files.route,
    addons.route,
    notifications.route,
    search.route,
    sharing.route,
    installing.route,
    registry_proxy.stores,
    registry_proxy.running_a_store,
    spending.route,
    models.route,
    diagnosis.route,
    due_times.route,
    revision.route,
    metrics.route,
    access.route,
    access.auth,
    halo_apps.route,
    halo_teams.route,
    host.route,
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
        dispatcher=PeriodicTask(clock, MAINTAIN_EVERY),
        update_checker=PeriodicTask(clock, update_check.READ_EVERY),
        postman=PeriodicTask(clock, notification_delivery.LOOK_EVERY),
        caller=PeriodicTask(clock, MAINTAIN_EVERY),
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
            await database.write(schedules.sync_all_schedules)
            await database.write(team_schedules.sync_all_schedules)
            limits = await database.read(team_limits, runner.vault)
            async with (
                aclosing(runner.connections),
                runner.queue.open(partial(work_on, runner), limits.turns_at_once),
                runner.dispatcher.doing(partial(dispatch, runner)),
                PeriodicTask(clock, MAINTAIN_EVERY).doing(partial(maintain, runner)),
                runner.update_checker.doing(partial(update_check.check_for_updates, runner)),
                runner.postman.doing(partial(notification_delivery.deliver, runner)),
                syncing_with_hosts(runner),
                PeriodicTask(clock, BEAT_EVERY).doing(heartbeat.beat) if settings.may_have_replicas else nullcontext(),
            ):
                yield

    authenticator = Authenticator(runner)
    authenticators = {
        "/api": authenticator,
        access.SESSION: authenticator,
        MCP: authenticator,
        metrics.METRICS: authenticator,
        INTERNAL: SharedKey(settings.key("service_key")),
    }
    authenticators |= {host.INVITE: host.InviteAuthenticator(runner), host.TEAM: host.PeerAuthenticator(runner)}
    mcp = Route(MCP, McpEndpoint(runner), methods=["POST"])
    app = service_app(
        "runner", runner, ROUTES, database=database, access=authenticators, lifespan=lifespan, others=[mcp]
    )
    runner.own_api.app = app
    return app
