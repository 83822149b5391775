"""Takes secrets out of text, however a page or a script has encoded them."""

import base64
import html
import json
import re
from collections.abc import Mapping
from functools import lru_cache

from pydantic import JsonValue

HIDDEN = "••••••"
# Anything shorter turns up by chance, and hiding it would spoil ordinary text.
SHORTEST_SECRET = 4


class Redactor:
    def __init__(self, stand_ins: Mapping[str, str]) -> None:
        """`stand_ins` maps each secret to what is shown in its place."""
        secrets = sorted((secret for secret in stand_ins if len(secret) >= SHORTEST_SECRET), key=len, reverse=True)
        self._stand_ins = [stand_ins[secret] for secret in secrets]
        self._pattern = _any_spelling(tuple(secrets))

    def text(self, text: str, stand_in: str | None = None) -> str:
        if not self._stand_ins:
            return text
        return self._pattern.sub(lambda match: stand_in or self._stand_ins[(match.lastindex or 1) - 1], text)

    def value(self, value: JsonValue) -> JsonValue:
        if not self._stand_ins:
            return value
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


@lru_cache(maxsize=64)
def _any_spelling(secrets: tuple[str, ...]) -> re.Pattern[str]:
    """One group for each secret. Encoders differ in which characters they escape, so each may be either way."""
    groups = []
    for secret in secrets:
        whole = base64.b64encode(secret.encode(errors="replace")).decode().rstrip("=")
        groups.append(f"({''.join(map(_character, secret))}|{re.escape(whole)})")
    return re.compile("|".join(groups))


def _character(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    percent = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
    forms = {character, percent, percent.lower(), html.escape(character), json.dumps(character)[1:-1]}
    forms |= {"+"} if character == " " else set()
    return f"(?:{'|'.join(map(re.escape, sorted(forms, key=len, reverse=True)))})"
