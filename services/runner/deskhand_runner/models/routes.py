"""The API for the default model."""

from sqlmodel import col, delete

from deskhand_contracts.models import Model, ModelChoice
from deskhand_runner.models.choices import DEFAULT_MODEL, HOW_TO_SET, choose, seal_choice, shown
from deskhand_runner.runner import API, Runner
from deskhand_runner.tables import PreferenceRow
from deskhand_service.errors import NotFound
from deskhand_service.routes import Routes

route = Routes(API)


@route("GET", "/model")
async def get_default_model(runner: Runner) -> Model:
    choice = await runner.database.read(choose, runner.vault, runner.settings)
    if choice is None:
        raise NotFound(f"No model is set. {HOW_TO_SET}")
    return shown(choice)


@route("PUT", "/model")
async def set_default_model(runner: Runner, body: ModelChoice) -> Model:
    """Takes the place of DESKHAND_MODEL. The key is stored encrypted, and never given out."""
    row = PreferenceRow(name=DEFAULT_MODEL, sealed_value=seal_choice(runner.vault, body))
    await runner.database.write(lambda session: session.merge(row))
    return await get_default_model(runner)


@route("DELETE", "/model")
async def clear_default_model(runner: Runner) -> None:
    """Goes back to DESKHAND_MODEL."""
    await runner.database.write(lambda s: s.exec(delete(PreferenceRow).where(col(PreferenceRow.name) == DEFAULT_MODEL)))
