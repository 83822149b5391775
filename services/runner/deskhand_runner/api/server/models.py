"""The API for the default model."""

from sqlmodel import Session, col, delete

from deskhand_contracts.common import Diagnosis
from deskhand_contracts.models import Model, ModelChoice, ModelTest
from deskhand_runner.api.server.diagnosis import diagnose_model
from deskhand_runner.db.tables import PreferenceRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.choices import DEFAULT_MODEL, HOW_TO_SET, choose, keeping_key, seal_choice, shown
from deskhand_sentences.catalogue import Say
from deskhand_service.app import API
from deskhand_service.errors import NotFound
from deskhand_service.routes import Routes

route = Routes(API, "Models")


@route("GET", "/model")
async def get_default_model(context: Context) -> Model:
    """The model that a Digital Human uses unless it has its own. 404 if none is set."""
    return shown(await _chosen(context))


@route("PUT", "/model")
async def set_default_model(context: Context, body: ModelChoice) -> Model:
    """Takes the place of DESKHAND_MODEL. The key is stored encrypted, and never given out."""

    def store(session: Session) -> None:
        before = session.get(PreferenceRow, DEFAULT_MODEL)
        choice = keeping_key(context.vault, body, before.sealed_value if before else None)
        session.merge(PreferenceRow(name=DEFAULT_MODEL, sealed_value=seal_choice(context.vault, choice)))

    await context.db.write(store)
    return await get_default_model(context)


@route("DELETE", "/model")
async def clear_default_model(context: Context) -> None:
    """Goes back to DESKHAND_MODEL."""
    await context.db.write(lambda s: s.exec(delete(PreferenceRow).where(col(PreferenceRow.name) == DEFAULT_MODEL)))


@route("POST", "/model/test")
async def test_model(context: Context, body: ModelTest) -> Diagnosis:
    """Has the default model, or the one that a Digital Human uses, call a tool and take its result."""
    own = (await context.digital_human(body.digital_human_id)).sealed_model if body.digital_human_id else None
    return await diagnose_model(await _chosen(context, own), context.settings, context.clock)


async def _chosen(context: Context, sealed_own: str | None = None) -> ModelChoice:
    if choice := await context.db.read(choose, context.vault, context.settings, sealed_own):
        return choice
    raise NotFound(Say.NO_MODEL(how=HOW_TO_SET))
