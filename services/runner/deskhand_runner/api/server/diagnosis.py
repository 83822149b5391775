"""Tries the browser, a model and the database, for `deskhand doctor` and the console, and says how to mend them."""

import asyncio
from contextlib import aclosing, closing, suppress
from importlib import import_module

from sqlalchemy.exc import DBAPIError

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.common import Diagnosis, Page
from deskhand_contracts.models import ModelChoice
from deskhand_contracts.vendors import VENDORS
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.choices import HOW_TO_SET, choose, configured_choice
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.app import API
from deskhand_service.clock import Clock
from deskhand_service.database import Database, diagnose_database
from deskhand_service.encryption import Vault
from deskhand_service.errors import Conflict
from deskhand_service.routes import Routes
from deskhand_service.settings import Settings

route = Routes(API, "Server")

SECONDS = 240

_REMEDIES = {
    400: Say.CHECK_THE_NAME(),
    401: Say.CHECK_THE_KEY(),
    402: Say.CHECK_THE_BALANCE(),
    403: Say.CHECK_THE_KEY(),
    404: Say.CHECK_THE_ADDRESS(),
    429: Say.CHECK_THE_QUOTA(),
}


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


async def diagnose_model(choice: ModelChoice | None, settings: Settings, clock: Clock) -> Diagnosis:
    if choice is None:
        detail = "No model is set, so only packages with a routine can run"
        return Diagnosis(subject="model", ok=True, detail=detail, remedy=HOW_TO_SET)
    await asyncio.to_thread(import_module, "deskhand_runner.api.server.model_probe")
    from deskhand_runner.api.server.model_probe import NoToolCall, try_a_tool_call
    from deskhand_runner.platform.models.connection import Connection
    from deskhand_runner.platform.models.failures import ModelFailed, TooLong, Truncated

    try:
        async with aclosing(await Connection.open(choice, settings, clock)) as connection, asyncio.timeout(SECONDS):
            await try_a_tool_call(connection, choice.context_tokens or settings.model_context_tokens)
    except Conflict as refusal:
        return _failed(refusal, _REMEDIES[404])
    except NoToolCall as failure:
        return _failed(failure, Say.NEEDS_TOOL_CALLS())
    except (TooLong, Truncated) as failure:
        return _failed(failure, Say.NEEDS_MORE_CONTEXT())
    except ModelFailed as failure:
        return _failed(failure, _remedy_for(failure.status, choice))
    except TimeoutError:
        return _failed(f"{choice.name} took over {SECONDS // 60} minutes", Say.CHECK_THE_SERVER())
    return Diagnosis(subject="model", ok=True, detail=f"{choice.name} answers, and calls tools")


def _remedy_for(status: int | None, choice: ModelChoice) -> str:
    china_url = VENDORS[choice.name.partition(":")[0]].china_url
    if status == 401 and china_url and not choice.base_url:
        return joined(Say.CHECK_THE_KEY(), Say.KEY_FROM_CHINA(url=china_url))
    return _REMEDIES.get(status or 0, Say.CHECK_THE_SERVER())


def _failed(detail: Exception | str, remedy: str) -> Diagnosis:
    return Diagnosis(subject="model", ok=False, detail=str(detail), remedy=remedy)
