"""Which model a Digital Human uses: its own, else the stored default, else the one in the settings."""

from sqlmodel import Session

from deskhand_contracts.models import Model, ModelChoice
from deskhand_runner.tables import PreferenceRow
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings

DEFAULT_MODEL = "default_model"
HOW_TO_SET = "Set one under Model in the console, with `deskhand model PROVIDER:NAME`, or as DESKHAND_MODEL."


def seal_choice(vault: Vault, choice: ModelChoice) -> str:
    return vault.seal(choice.model_dump_json())


def open_choice(vault: Vault, sealed: str) -> ModelChoice:
    return ModelChoice.model_validate_json(vault.open(sealed))


def shown(choice: ModelChoice) -> Model:
    return Model(**choice.model_dump(exclude={"api_key"}), has_api_key=choice.api_key is not None)


def keeping_key(vault: Vault, choice: ModelChoice, sealed_before: str | None) -> ModelChoice:
    """A form cannot show the key, so a choice for the same server that leaves it out keeps it."""
    before = open_choice(vault, sealed_before) if sealed_before else None
    if before and "api_key" not in choice.model_fields_set and _server(before) == _server(choice):
        return choice.model_copy(update={"api_key": before.api_key})
    return choice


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


def _server(choice: ModelChoice) -> tuple[str, str | None]:
    return choice.name.partition(":")[0], choice.base_url


def _completed(choice: ModelChoice, fallback: ModelChoice | None) -> ModelChoice:
    """Naming another model of the same server is enough. A key never goes to a server that it was not for."""
    if fallback is None or choice.name.partition(":")[0] != fallback.name.partition(":")[0]:
        return choice
    if choice.api_key is None and choice.base_url in (None, fallback.base_url):
        return choice.model_copy(update={"base_url": fallback.base_url, "api_key": fallback.api_key})
    return choice
