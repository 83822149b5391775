"""Matches an address against a pattern, in which `*` stands for any text and `{item}` for an id. No I/O."""

import re
from functools import lru_cache
from posixpath import normpath
from urllib.parse import unquote

from deskhand_contracts.requests import WebRequest
from deskhand_dhp.policy import ITEM

_ESCAPES = re.compile(r"(?:%[0-9a-fA-F]{2})+")
_PARAMETER = re.compile(r"(?<=[?&*])([^=&*?/;]+)=(.*?)(?=&|$|\*[^=&*]+=)")


def match_address(pattern: str, request: WebRequest) -> list[str] | None:
    """What stands for each `{item}` in the path. Tokens in the query, and its order, make no difference."""
    pattern = _decoded(pattern)
    for url in (
        _in_the_order_of(pattern, _decoded(request.steady_url)),
        *map(_decoded, (request.steady_url, request.url)),
    ):
        # `name=*` stands for one value, and not for more parameters after it.
        has_more = "=*" in pattern and not pattern.endswith("&*") and url.count("&") != pattern.count("&")
        if not has_more and (found := _regex(pattern).fullmatch(url)):
            return [unquote(item) for item in found.groups()]
    return None


def may_lead_to(pattern: str, url: str) -> bool:
    """Whether some server could take the address for the pattern's, leaving the query aside."""
    base = re.split(r"\?|(?<=\*)[^=&*/;]+=", pattern)[0].replace(ITEM, "\0")
    wanted = _resolved(base).replace("\0", ITEM)
    # Servers pass over what follows a script's name, and take an ending for the format of their answer.
    endings = ("", "/*") if re.search(r"/.*\.\w+$", wanted) else ("", ".*")
    address = _resolved(re.split(r"[?#]", url)[0])
    return any(_regex(wanted + ending).fullmatch(address) for ending in endings)


def parameters_in(pattern: str) -> list[tuple[str, str]]:
    """Those that the pattern names, each with its value as the pattern has it."""
    return [(unquote(name), unquote(value.replace("+", " "))) for name, value in _PARAMETER.findall(pattern)]


def match_text(pattern: str, text: str) -> list[str] | None:
    """For a field's value. Around an id that is only part of it, `*` is itself."""
    if pattern == ITEM:
        return [text]
    found = re.fullmatch(r"([^\s/\"'(){}]+?)".join(map(re.escape, pattern.split(ITEM))), text)
    return list(found.groups()) if found else None


@lru_cache(maxsize=1_000)
def _regex(pattern: str) -> re.Pattern[str]:
    """Each piece between two stars is taken where it first fits, so that no address can make this slow."""
    any_more = f"(?:{re.escape(pattern[-2])}.*)?" if pattern.endswith(("?*", "&*")) else ""
    path, mark, query = (pattern[:-2] if any_more else pattern).partition("?")
    first, *pieces = (path + mark + query.replace(ITEM, "\0")).split("*")
    middle = "".join(f"(?>.*?{_piece(piece)})" for piece in pieces[:-1])
    return re.compile(_piece(first) + middle + (f".*{_piece(pieces[-1])}" if pieces else "") + any_more, re.DOTALL)


def _piece(text: str) -> str:
    """An id ends where the text after it begins, or else with its segment."""
    *parts, last = (re.escape(part).replace("\0", "[^&]*") for part in text.split(ITEM))
    return "([^/?]+?)".join(parts) + ("" if not parts else "([^/?]+?)" if last else "([^/?]+)") + last


def _decoded(url: str) -> str:
    """Without the escapes that change nothing, so that two spellings of an address are one."""

    def decode(text: str, kept: str) -> str:
        def plain(escapes: re.Match[str]) -> str:
            return "".join(
                f"%{ord(it):02X}" if it in kept else it for it in unquote(escapes[0], errors="backslashreplace")
            )

        return _ESCAPES.sub(plain, text)

    path, mark, query = url.partition("#")[0].partition("?")
    return decode(path, "/?#;%*{") + mark + decode(query.replace("+", " "), "&=#%+*{")


def _in_the_order_of(pattern: str, url: str) -> str:
    """The pattern's parameters come first, and one that lists items comes once."""
    named = dict(_PARAMETER.findall(pattern))
    base, _, query = url.partition("?")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    first = [
        it for name, value in named.items() for it in [p for p in pairs if p[0] == name][: 1 if ITEM in value else None]
    ]
    query = "&".join(map("".join, [*first, *(pair for pair in pairs if pair[0] not in named)]))
    return f"{base}?{query}" if query else base


def _resolved(address: str) -> str:
    while (decoded := unquote(address)) != address:
        address = decoded
    host, _, path = re.sub(r"^\w+://", "", address.casefold().replace("\\", "/")).partition("/")
    return host.rstrip(".") + normpath("/" + re.sub(r";[^/]*", "", path).lstrip("/")).rstrip("/")
