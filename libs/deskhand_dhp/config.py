"""A Digital Human's settings: the form that its spec declares, and the values that fit it."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import Field, TypeAdapter

from deskhand_dhp.fields import FilledText, Name, Scalar, Section, Text, as_written, web_address
from deskhand_dhp.findings import Finding, did_you_mean
from deskhand_sentences.catalogue import Say

Config = dict[str, Scalar]

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
_BOOLEAN = TypeAdapter(bool)


class Option(Section):
    label: Text
    value: Scalar


class Setting(Section):
    key: Name
    label: FilledText
    type: Literal["string", "text", "number", "boolean", "url", "email", "select", "secret"]
    description: Text | None = None
    required: bool = False
    default: Any = None
    placeholder: Text | None = None
    options: list[Option] = Field(default_factory=list)

    def parse(self, value: object) -> Scalar | None:
        """The value in this setting's type, or None if it is blank. Text, as a form sends it, will do."""
        text = as_written(value)
        if value is not None and not isinstance(text, str):
            raise ValueError(f"must be a single value of type {self.type}")
        if value is None or (not text.strip() and self.type not in ("string", "text")):
            return None
        match self.type:
            case "boolean":
                return _boolean(text)
            case "number":
                return _number(str(value))
            case "select":
                return self._choice(value)
            case "url":
                return web_address(text)
            case "email" if not _EMAIL.fullmatch(text.strip()):
                raise ValueError(Say.NOT_AN_EMAIL_ADDRESS())
        return str(text)

    def _choice(self, value: object) -> Scalar:
        for option in self.options:
            if option.value == value or as_written(option.value) == as_written(value):
                return option.value
        raise ValueError("must be one of: " + ", ".join(as_written(option.value) for option in self.options))


class ConfigError(Exception):
    def __init__(self, errors: list[Finding]) -> None:
        super().__init__("\n".join(map(str, errors)))
        self.errors = errors


def change_config(settings: Iterable[Setting], config: Config, changes: Mapping[str, object]) -> Config:
    """`config` with the changes made. None takes a value back to its default."""
    by_key = {setting.key: setting for setting in settings}
    changed, errors = dict(config), []
    for key, value in changes.items():
        try:
            if key not in by_key:
                known = f"; the settings are: {', '.join(by_key) or 'none'}"
                raise ValueError(f"there is no such setting{did_you_mean(key, by_key) or known}")
            parsed = by_key[key].parse(value)
        except ValueError as error:
            errors.append(Finding(field=key, message=str(error)))
            continue
        if parsed is None:
            changed.pop(key, None)
        else:
            changed[key] = parsed
    if errors:
        raise ConfigError(errors)
    return changed


def effective_config(settings: Iterable[Setting], config: Config) -> Config:
    """The owner's values over the defaults. A value that an update made unfit is passed over, and kept."""
    effective = {}
    for setting in settings:
        value = fitting(setting, config.get(setting.key))
        value = fitting(setting, setting.default) if value is None else value
        if value is not None:
            effective[setting.key] = value
    return effective


def missing_settings(settings: list[Setting], config: Config) -> list[str]:
    values = effective_config(settings, config)
    return [s.key for s in settings if s.required and not str(values.get(s.key, "")).strip()]


def fitting(setting: Setting, value: object) -> Scalar | None:
    try:
        return setting.parse(value)
    except ValueError:
        return None


def _boolean(text: str) -> bool:
    try:
        return _BOOLEAN.validate_python(text.strip())
    except ValueError:
        raise ValueError("must be true or false") from None


def _number(text: str) -> int | float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(Say.NOT_A_NUMBER())
    if text.strip().lstrip("+-").isdecimal():
        return int(text)
    return int(number) if number.is_integer() else number
