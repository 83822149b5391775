"""A spec's own words in the reader's language."""

from collections.abc import Mapping
from typing import TypeVar

from deskhand_dhp.fields import as_written
from deskhand_dhp.spec import Spec

Words = TypeVar("Words")


def translated(spec: Spec, locale: str) -> Spec:
    if (words := in_locale(spec.i18n, locale)) is None:
        return spec
    spec = spec.model_copy(deep=True)
    spec.display_name = words.name or spec.display_name
    spec.description = words.description or spec.description
    for setting in spec.config_schema:
        if own := words.config_schema.get(setting.key):
            setting.label = own.label or setting.label
            setting.description = own.description or setting.description
            setting.placeholder = own.placeholder or setting.placeholder
            for option in setting.options:
                option.label = own.options.get(as_written(option.value), option.label)
    for login in spec.browser_login:
        if login.url in words.browser_login:
            login.label = words.browser_login[login.url].label or login.label
    return spec


def in_locale(translations: Mapping[str, Words], locale: str) -> Words | None:
    """The exact locale, else one of the same language."""
    wanted = _tags(locale)
    same_language = [name for name in translations if _tags(name)[0] == wanted[0]]
    return translations[max(same_language, key=lambda name: _tags(name) == wanted)] if same_language else None


def _tags(locale: str) -> list[str]:
    return locale.lower().replace("_", "-").split("-")
