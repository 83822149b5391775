"""The console's wiring."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from deskhand_console.headers import SafetyHeaders
from deskhand_console.pages import (
    access,
    actions,
    activity,
    archive,
    conversations,
    create,
    editor,
    files,
    home,
    ledger,
    lessons,
    logins,
    memory,
    models,
    notifications,
    permissions,
    proposals,
    questions,
    reference,
    runs,
    setup,
    sign_in,
    triggers,
    updates,
    workspaces,
)
from deskhand_console.pages.settings import advanced, budget, schedule, task
from deskhand_console.pages.store import browsing, publishing, reviewing, updating
from deskhand_console.pages.store import settings as store_settings
from deskhand_console.pages.teams import listing as teams
from deskhand_console.pages.teams import peers, workbench
from deskhand_console.pages.teams import settings as team_settings
from deskhand_console.visit import Console, Sample
from deskhand_service.clock import Clock

PAGES = [
    page
    for subject in (
        sign_in,
        home,
        create,
        activity,
        actions,
        lessons,
        setup,
        archive,
        task,
        budget,
        advanced,
        permissions,
        schedule,
        triggers,
        notifications,
        logins,
        memory,
        ledger,
        files,
        editor,
        runs,
        questions,
        conversations,
        proposals,
        teams,
        peers,
        workbench,
        team_settings,
        browsing,
        updating,
        publishing,
        reviewing,
        store_settings,
        models,
        workspaces,
        access,
        reference,
        updates,
    )
    for page in subject.page
]


def create_app(api: ASGIApp, clock: Clock, sample: Sample, live_url: str | None = None) -> ASGIApp:
    """`api` is the public API. The console has no token of its own: it passes on each visitor's session."""
    console = Console(api, clock, sample)
    app = Starlette(
        routes=[
            *(Route(page.path, page.served_by(console), methods=[page.method]) for page in PAGES),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        middleware=[Middleware(SafetyHeaders, live_url)],
        exception_handlers={404: sign_in.NOT_FOUND.as_error_handler(console)},
    )
    app.router.redirect_slashes = False
    return app
