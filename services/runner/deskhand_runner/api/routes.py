"""Every table of routes, in the order of the API reference."""

from deskhand_runner.api import archive, conversations, halo
from deskhand_runner.api.access import routes as access
from deskhand_runner.api.digital_humans import ledger, live_views, logins, memory, names, needs, script_test, sites
from deskhand_runner.api.digital_humans import routes as digital_humans
from deskhand_runner.api.lessons import routes as lessons
from deskhand_runner.api.proposals import routes as proposals
from deskhand_runner.api.runs import questions, undecided
from deskhand_runner.api.runs import routes as runs
from deskhand_runner.api.server import diagnosis, metrics, models, notifications, revision, search, spending
from deskhand_runner.api.store import installing, registry_proxy, sharing
from deskhand_runner.api.teams import host
from deskhand_runner.api.teams import remote as peers
from deskhand_runner.api.teams import routes as teams
from deskhand_runner.api.teams import runs as team_runs
from deskhand_runner.api.triggers import deliveries, due_times
from deskhand_runner.api.triggers import routes as triggers
from deskhand_runner.api.workspaces import addons
from deskhand_runner.api.workspaces import routes as workspaces

ROUTES = [
    digital_humans.route,
    names.route,
    needs.route,
    script_test.route,
    logins.route,
    live_views.route,
    lessons.route,
    runs.route,
    triggers.route,
    deliveries.route,
    teams.route,
    team_runs.route,
    peers.route,
    conversations.route,
    proposals.route,
    questions.route,
    undecided.route,
    ledger.route,
    sites.route,
    archive.route,
    memory.route,
    workspaces.route,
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
    halo.apps,
    halo.teams,
    host.route,
]
