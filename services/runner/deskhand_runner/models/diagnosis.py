"""Tries a model, for `deskhand doctor`."""

import asyncio
from importlib import import_module

from deskhand_contracts.common import Diagnosis
from deskhand_contracts.models import ModelChoice
from deskhand_runner.models.choices import HOW_TO_SET
from deskhand_service.clock import Clock
from deskhand_service.settings import Settings

_KEY = "Check the API key."
_REMEDIES = {
    401: _KEY,
    403: _KEY,
    404: "Check the model's name, and its base URL, which often ends in /v1.",
    429: "The provider is limiting this key. Check the account's quota.",
}
_SERVER = "Check that the model's server is running, and that the base URL is its address."


async def diagnose_model(choice: ModelChoice | None, settings: Settings, clock: Clock) -> Diagnosis:
    if choice is None:
        detail = "No model is set, so only packages with a routine can run"
        return Diagnosis(subject="model", ok=True, detail=detail, remedy=HOW_TO_SET)
    await asyncio.to_thread(import_module, "deskhand_runner.models.connection")
    from pydantic_ai.messages import ModelRequest

    from deskhand_runner.models.connection import Connection, ModelFailed

    connection = await Connection.open(choice, settings, clock)
    try:
        async with asyncio.timeout(60):
            await connection.ask([ModelRequest.user_text_prompt("Reply with the word OK.")], [], retries=())
    except ModelFailed as failure:
        return Diagnosis(
            subject="model", ok=False, detail=str(failure), remedy=_REMEDIES.get(failure.status or 0, _SERVER)
        )
    except TimeoutError:
        return Diagnosis(subject="model", ok=False, detail=f"{choice.name} took over a minute", remedy=_SERVER)
    finally:
        await connection.close()
    return Diagnosis(subject="model", ok=True, detail=f"{choice.name} answers")
