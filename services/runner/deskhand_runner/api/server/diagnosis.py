"""What `deskhand doctor` asks of the runner."""

import asyncio
from contextlib import closing, suppress

from sqlalchemy.exc import DBAPIError

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.common import Diagnosis, Page
from deskhand_runner.api.server.model_diagnosis import diagnose_model
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.choices import choose, configured_choice
from deskhand_service.app import API
from deskhand_service.clock import Clock
from deskhand_service.database import Database, diagnose_database
from deskhand_service.encryption import Vault
from deskhand_service.routes import Routes
from deskhand_service.settings import Settings

route = Routes(API, "Server")


@route("POST", "/diagnosis")
async def diagnose(context: Context, browser: BrowserClient) -> Page[Diagnosis]:
    """Tries the browser, the default model and the database. The model is sent two requests of a run's size."""
    try:
        found = await browser.diagnose()
    except (Unreachable, ServiceError) as error:
        remedy = "Start `deskhand serve browser`, and check DESKHAND_BROWSER_URL and DESKHAND_SERVICE_KEY."
        found = Diagnosis(subject="browser", ok=False, detail=str(error), remedy=remedy)
    return Page(items=[found, *await diagnose_runner(context.settings, context.clock)])


async def diagnose_runner(settings: Settings, clock: Clock) -> list[Diagnosis]:
    url = settings.database_for("runner")
    choice = configured_choice(settings)
    # A database that is new or broken holds no stored model.
    with suppress(DBAPIError), closing(Database(url)) as database:
        choice = await database.read(choose, Vault(settings.key("secret_key")), settings)
    return [await diagnose_model(choice, settings, clock), await asyncio.to_thread(diagnose_database, url)]
