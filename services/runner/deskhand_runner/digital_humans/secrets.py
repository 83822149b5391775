"""Secret settings. Everything but the browser sees a placeholder in their place."""

from collections.abc import Mapping

from pydantic import JsonValue

from deskhand_contracts.redaction import Redactor
from deskhand_dhp.config import Config


def placeholder(key: str) -> str:
    return f"{{{{secret.{key}}}}}"


def without_placeholders(text: str) -> str:
    """For words from a page or a model that a routine passes on to the browser."""
    return text.replace("{{secret.", "{{ secret.")


class Secrets:
    def __init__(self, config: Config, keys: list[str], others: Mapping[str, str]) -> None:
        """`others` are only ever taken out: each secret, and what is shown in its place."""
        self._values = {placeholder(key): str(config[key]) for key in keys if config.get(key, "") != ""}
        self.stand_ins: Mapping[str, str] = {value: stand_in for stand_in, value in self._values.items()}
        self.redactor = Redactor({**others, **self.stand_ins})

    def hidden_in(self, config: Config) -> Config:
        return {key: placeholder(key) if placeholder(key) in self._values else value for key, value in config.items()}

    def are_in(self, value: JsonValue) -> bool:
        return bool(self._values) and self.put_in(value) != value

    def put_in(self, value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {key: self.put_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.put_in, value))
        for stand_in, secret in self._values.items():
            value = value.replace(stand_in, secret) if isinstance(value, str) else value
        return value
