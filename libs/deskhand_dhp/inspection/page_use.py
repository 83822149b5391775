"""Whether a script only sends requests, so that it can neither change a page nor be misled by an old one."""

import re
from functools import lru_cache

from tree_sitter import Node, Parser

from deskhand_dhp.inspection.folding import field, walk
from deskhand_dhp.inspection.javascript import JAVASCRIPT

# Reading a longer one would cost more than loading a page.
_LONGEST_SCRIPT = 20_000
_BUILT_IN = {
    *("Array", "Boolean", "Date", "Error", "JSON", "Map", "Math", "Number", "Object", "Promise", "RegExp", "Set"),
    *("String", "Infinity", "NaN", "isNaN", "parseFloat", "parseInt", "atob", "btoa", "console"),
    *("decodeURIComponent", "encodeURI", "encodeURIComponent", "TextDecoder", "TextEncoder", "DOMParser"),
    *("fetch", "AbortController", "AbortSignal", "Blob", "FormData", "Headers", "URL", "URLSearchParams"),
    "await",  # tree-sitter takes `await (…).json()` for a call of a function with this name.
}
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_SCOPES = (
    *("arrow_function", "function_expression", "function_declaration", "method_definition"),
    *("program", "statement_block", "for_statement", "for_in_statement", "catch_clause"),
)
_PATTERNS = ("object_pattern", "array_pattern", "rest_pattern")
# For each kind of node, the field that it gives a value to.
_IN_A_PATTERN = {"pair_pattern": "value", "assignment_pattern": "left", "object_assignment_pattern": "left"}
_DECLARES = {
    "variable_declarator": "name",
    "function_declaration": "name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
}
_READS_A_TOKEN = re.compile(
    r"""document\.querySelector\((['"])(?P<selector>(?:(?!\1)[^\\])*([cx]srf|token|nonce)(?:(?!\1)[^\\])*)\1\)"""
    r"""\??\.(content|value|getAttribute)\b(?!\s*\W{0,2}(?<![=!])=[^=])""",
    re.IGNORECASE,
)


@lru_cache(maxsize=256)
def tokens_read_by(script: str) -> tuple[str, ...] | None:
    """The selectors of the anti-forgery tokens that it reads. None if it may do anything else with its page.

    The script's author is trusted, and whoever chooses its params is not. Whatever is unclear gives None.
    """
    if len(script) > _LONGEST_SCRIPT:
        return None
    source = script.encode()
    root = Parser(JAVASCRIPT).parse(source).root_node
    nodes = list(walk(root))
    if root.has_error or any(map(_may_reach_the_page, nodes)):
        return None
    names = [node for node in nodes if node.type in _NAMES]
    declared = {(scope.id, name.text) for name in names if (scope := _scope_that_declares(name))}
    selectors = []
    for name in names:
        if any((scope.id, name.text) in declared for scope in _scopes_around(name)):
            continue
        if token := _READS_A_TOKEN.match(source[name.start_byte : name.start_byte + 500].decode(errors="ignore")):
            selectors.append(token["selector"])
        elif (name.text or b"").decode() not in _BUILT_IN:
            return None
    return tuple(dict.fromkeys(selectors))


def _may_reach_the_page(node: Node) -> bool:
    """With `object[key](code)`, params could name the constructor of functions."""
    if node.type == "call_expression" and (called := field(node, "function")):
        return called.type == "subscript_expression"
    return node.type in ("this", "import", "with_statement") or (not node.children and node.text == b"constructor")


def _scope_that_declares(name: Node) -> Node | None:
    declarer = _declarer_of(name)
    if declarer is None or (declarer.type == "for_in_statement" and not field(declarer, "kind")):
        return None
    return _scopes_around(declarer if declarer.type == "function_declaration" else name)[0]


def _declarer_of(node: Node) -> Node | None:
    """It may declare the name directly, or through a pattern such as `{ id }`."""
    while (parent := node.parent) is not None:
        if parent.type == "formal_parameters" or field(parent, _DECLARES.get(parent.type, "")) == node:
            return parent
        if parent.type not in _PATTERNS and field(parent, _IN_A_PATTERN.get(parent.type, "")) != node:
            break
        node = parent
    return None


def _scopes_around(node: Node) -> list[Node]:
    found, parent = [], node.parent
    while parent is not None:
        found += [parent] if parent.type in _SCOPES else []
        parent = parent.parent
    return found
