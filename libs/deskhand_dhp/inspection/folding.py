"""Works out the strings and names in a script's syntax tree, where they follow from its constants."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

UNKNOWN = "…"

_MAX_DEPTH = 30
_MAX_CHARACTERS = 500
_MAX_FOLLOWED_NODES = 2_000
_CODE_POINT = re.compile(r"\\[xu]\{?([0-9a-fA-F]{1,5})\}?")
_WRAPPERS = ("parenthesized_expression", "template_substitution", "await_expression", "sequence_expression")


def walk(root: Node) -> Iterator[Node]:
    """In the order of the source, and without recursion, since a script may be nested deeply."""
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.children)


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


class Folder:
    def __init__(self, source: bytes, nodes: list[Node]) -> None:
        self._source = source
        self._given: dict[str, list[Node]] = defaultdict(list)
        """Every value that a name is given, in whatever scope."""
        self._texts: dict[int, str] = {}
        for node in nodes:
            if node.type in ("variable_declarator", "assignment_expression", "augmented_assignment_expression"):
                name, value = field(node, "name") or field(node, "left"), field(node, "value") or field(node, "right")
                if name and value and name.type == "identifier":
                    self._given[self.source_of(name)].append(value)

    def source_of(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def text_of(self, node: Node | None, depth: int = 0) -> str:
        """The string that an expression gives, with UNKNOWN for each part that depends on the run."""
        if node is None or depth > _MAX_DEPTH:
            return UNKNOWN
        if node.id not in self._texts:
            self._texts[node.id] = re.sub(f"{UNKNOWN}+", UNKNOWN, self._fold(node, depth + 1))[:_MAX_CHARACTERS]
        return self._texts[node.id]

    def name_of(self, node: Node | None) -> str:
        """`fetch`, for `fetch`, `window.fetch`, `self["fe" + "tch"]`, or a constant that holds one of them."""
        for one in (self._resolved(node), node):
            match one and one.type:
                case "member_expression":
                    return self.name_of(field(one, "property"))
                case "subscript_expression":
                    return self.text_of(field(one, "index"))
                case "identifier" | "property_identifier" | "import" | "shorthand_property_identifier_pattern" if one:
                    return self.source_of(one)
        return UNKNOWN if node else ""

    def property_of(self, node: Node | None, name: str) -> Node | None:
        literal = self._resolved(node)
        for part in literal.named_children if literal and literal.type == "object" else []:
            if self.source_of(field(part, "key") or part).strip("\"'") == name:
                return field(part, "value") or part
        return None

    def is_plain_object(self, node: Node) -> bool:
        literal = self._resolved(node) or node
        return literal.type == "object" and all(part.type != "spread_element" for part in literal.named_children)

    def names_behind(self, node: Node | None) -> set[str]:
        """The names in an expression, and in the values that those are given."""
        names: set[str] = set()
        waiting, left = [node] if node else [], _MAX_FOLLOWED_NODES
        while waiting and left > 0:
            for inner in islice(walk(waiting.pop()), left):
                left -= 1
                if inner.type.endswith("identifier") and (name := self.source_of(inner)) not in names:
                    names.add(name)
                    waiting += self._given.get(name, [])
        return names

    def _resolved(self, node: Node | None) -> Node | None:
        """Looks through brackets, and through names that are given one value only."""
        for _ in range(_MAX_DEPTH):
            if node and node.type in _WRAPPERS and node.named_children:
                node = node.named_children[-1]
            elif node and node.type in ("identifier", "shorthand_property_identifier"):
                values = self._given.get(self.source_of(node), [])
                if len(values) != 1:
                    break
                node = values[0]
        return node

    def _fold(self, node: Node, depth: int) -> str:
        node = self._resolved(node) or node
        match node.type:
            case "string" | "template_string":
                return "".join(self.text_of(part, depth) for part in node.named_children)
            case "string_fragment" | "number":
                return self.source_of(node)
            case "escape_sequence":
                code = _CODE_POINT.fullmatch(escape := self.source_of(node))
                return chr(int(code[1], 16)).encode(errors="replace").decode() if code else escape[1:]
            case "binary_expression" if (operator := field(node, "operator")) and operator.type == "+":
                return self.text_of(field(node, "left"), depth) + self.text_of(field(node, "right"), depth)
            case "new_expression" if (named := field(node, "constructor")) and self.source_of(named) == "URL":
                parts = field(node, "arguments")
                return "".join(self.text_of(part, depth) for part in reversed(parts.named_children if parts else []))
        return UNKNOWN
