"""Which model a Digital Human uses: its own, else the stored default, else the one in the settings."""

from sqlmodel import Session

from deskhand_contracts.models import Model, ModelChoice
from deskhand_contracts.vendors import VENDORS
from deskhand_dhp.policy import origin_of
from deskhand_runner.db.tables import PreferenceRow
from deskhand_sentences.catalogue import Say
from deskhand_service.encryption import Vault
from deskhand_service.errors import Conflict
from deskhand_service.settings import Settings

DEFAULT_MODEL = "default_model"
HOW_TO_SET = Say.HOW_TO_SET_A_MODEL()


def seal_choice(vault: Vault, choice: ModelChoice) -> str:
    return vault.seal(choice.model_dump_json(exclude={"keep_api_key"}))


def open_choice(vault: Vault, sealed: str) -> ModelChoice:
    return ModelChoice.model_validate_json(vault.open(sealed))


def shown(choice: ModelChoice) -> Model:
    return Model(**choice.model_dump(exclude={"api_key"}), has_api_key=choice.api_key is not None)


def keeping_key(vault: Vault, choice: ModelChoice, sealed_before: str | None) -> ModelChoice:
    """A form cannot show the key, so a choice that leaves it out keeps it. For another server, the owner must say."""
    before = open_choice(vault, sealed_before) if sealed_before else None
    if before is None or before.api_key is None or "api_key" in choice.model_fields_set:
        return choice
    if _server(before) != _server(choice) and not choice.keep_api_key:
        raise Conflict(
            "The stored API key is for another server, so nothing was changed. Give a new key, or say whether "
            "this one is to be kept (keep_api_key, or --keep-key) or forgotten (a null api_key, or --no-key)."
        )
    return choice.model_copy(update={"api_key": before.api_key})


def configured_choice(settings: Settings) -> ModelChoice | None:
    if settings.model is None:
        return None
    return ModelChoice(name=settings.model, base_url=settings.model_base_url, api_key=settings.model_api_key)


def choose(session: Session, vault: Vault, settings: Settings, sealed_own: str | None = None) -> ModelChoice | None:
    stored = session.get(PreferenceRow, DEFAULT_MODEL)
    choice = configured_choice(settings)
    for sealed in filter(None, (stored.sealed_value if stored else None, sealed_own)):
        choice = _completed(open_choice(vault, sealed), choice)
    return choice


def _server(choice: ModelChoice) -> str:
    vendor = choice.name.partition(":")[0]
    url = choice.base_url or VENDORS[vendor].url
    return origin_of(url) if url else vendor


def _completed(choice: ModelChoice, fallback: ModelChoice | None) -> ModelChoice:
    """Naming another model of the same server is enough. A key never goes to a server that it was not for."""
    if fallback is None or choice.name.partition(":")[0] != fallback.name.partition(":")[0]:
        return choice
    if choice.api_key is None and choice.base_url in (None, fallback.base_url):
        return choice.model_copy(update={"base_url": fallback.base_url, "api_key": fallback.api_key})
    return choice
