"""Reads just enough of a GraphQL request to tell a query from a mutation, and one mutation from several. No I/O."""

import json
import re
from typing import Any

_KEYS = {"query", "variables", "operationName", "extensions"}
_TOKEN = re.compile(r'"""(?:\\"""|.)*?"""|"(?:\\.|[^"\\\n\r])*"|#[^\n\r]*|\.\.\.|[$@]?\w+|[^\s,\ufeff]', re.DOTALL)
_QUERY = re.compile(r'\s*(?:#[^\n\r]*\s*)?(query\b[^{]*|fragment\b[^{]*)?\{(?!\s*").*', re.DOTALL)
_MUTATION = re.compile(r"\bmutation\b")


def only_reads(body: bytes) -> bool:
    """Whether the body holds queries and nothing else. Another key could name a stored mutation."""

    def strictly(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is given twice")
        return dict(pairs)

    try:
        parsed = json.loads(body, object_pairs_hook=strictly) if b'"query"' in body else []
    except (ValueError, RecursionError):
        return False
    calls = parsed if isinstance(parsed, list) else [parsed]
    return bool(calls) and all(
        isinstance(it, dict) and it.keys() <= _KEYS and _is_a_query(it.get("query")) for it in calls
    )


def is_a_mutation(text: str) -> bool:
    return "{" in text and bool(_MUTATION.search(text))


def arguments_of_the_only_field(text: str) -> list[tuple[str, str]] | None:
    """Each name with the first token of its value. None unless the text is one mutation that calls one field."""
    tokens = [token for token in _TOKEN.findall(text) if not token.startswith("#")]
    definitions: list[str] = []
    fields: list[str] = []
    arguments: list[tuple[str, str]] = []
    braces = parentheses = 0
    for before, token, after in zip(["}", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if (braces, parentheses, before) == (0, 0, "}"):
            definitions.append(token)
        if token in "()":
            parentheses += 1 if token == "(" else -1
        elif token in "{}" and not parentheses:
            braces += 1 if token == "{" else -1
        elif braces == 1 and definitions[-1] == "mutation":
            if parentheses and token == ":":
                arguments.append((before, after))
            elif not parentheses and ":" not in (token, after) and not token.startswith("@"):
                fields.append(token)
    is_one = [it for it in definitions if it != "fragment"] == ["mutation"] and len(fields) == 1
    return arguments if is_one else None


def _is_a_query(text: object) -> bool:
    return isinstance(text, str) and bool(_QUERY.fullmatch(text)) and not _MUTATION.search(text)
