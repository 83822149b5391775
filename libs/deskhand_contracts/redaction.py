"""Takes secrets out of text, however a page or a script has encoded them."""

import base64
import html
import json
import re
from collections.abc import Mapping
from urllib.parse import quote, quote_plus

from pydantic import JsonValue

HIDDEN = "••••••"
# Anything shorter turns up by chance, and hiding it would spoil ordinary text.
SHORTEST_SECRET = 4


class Redactor:
    def __init__(self, stand_ins: Mapping[str, str]) -> None:
        """`stand_ins` maps each secret to what is shown in its place."""
        self._stand_ins = {
            spelling: stand_in
            for secret, stand_in in stand_ins.items()
            if len(secret) >= SHORTEST_SECRET
            for spelling in _spellings(secret)
        }
        self._pattern = re.compile("|".join(map(re.escape, sorted(self._stand_ins, key=len, reverse=True))))

    def text(self, text: str, stand_in: str | None = None) -> str:
        if not self._stand_ins:
            return text
        return self._pattern.sub(lambda match: stand_in or self._stand_ins[match[0]], text)

    def value(self, value: JsonValue) -> JsonValue:
        if not self._stand_ins:
            return value
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def _spellings(secret: str) -> set[str]:
    data = secret.encode(errors="replace")
    return {
        secret,
        quote(data, safe=""),
        quote(data, safe="!'()*"),
        quote_plus(data),
        quote_plus(data, safe="*").replace("~", "%7E"),
        html.escape(secret),
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        base64.b64encode(data).decode().rstrip("="),
    }
