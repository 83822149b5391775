"""Playwright's accessibility tree as a short text outline, in pages. No I/O."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from deskhand_contracts.redaction import HIDDEN

PAGE_CHARACTERS = 11_500

Node = dict[str, Any] | str

_CONTROLS = {
    *("button", "checkbox", "combobox", "link", "listbox", "menuitem", "menuitemcheckbox", "menuitemradio"),
    *("option", "radio", "searchbox", "slider", "spinbutton", "switch", "tab", "textbox", "treeitem"),
}
# These only wrap other things, and say nothing themselves.
_WRAPPERS = {
    *("generic", "group", "none", "presentation", "paragraph", "list", "rowgroup", "separator", "img"),
    *("strong", "emphasis", "code", "time", "superscript", "subscript", "insertion", "term", "definition"),
}
_CELLS = {"cell", "gridcell", "columnheader", "rowheader"}
_STATES = ("checked", "selected", "disabled", "expanded", "pressed", "invalid")
_ONE_LINE = 200


def outline(nodes: Iterable[Node], passwords: Collection[str], *, verbose: bool = False) -> list[str]:
    return [line for node in nodes for line in _lines(node, passwords, verbose, inside_control=False)]


def paged(lines: Iterable[str]) -> list[str]:
    pages: list[list[str]] = [[]]
    size = 0
    for line in lines:
        for start in range(0, len(line), PAGE_CHARACTERS):
            piece = line[start : start + PAGE_CHARACTERS]
            if size + len(piece) > PAGE_CHARACTERS:
                pages.append([])
                size = 0
            pages[-1].append(piece)
            size += len(piece) + 1
    return ["\n".join(page) for page in pages]


def has_typed_text(nodes: Iterable[Node]) -> bool:
    return any(
        (node.get("role") == "textbox" and ("text" in node or "children" in node))
        or has_typed_text(node.get("children", []))
        for node in nodes
        if isinstance(node, dict)
    )


def _lines(node: Node, passwords: Collection[str], verbose: bool, inside_control: bool) -> Iterator[str]:
    if isinstance(node, str):
        yield _hide(node, passwords)
        return
    role = node.get("role", "generic")
    # The pointer cursor is inherited, so only the outermost element that has it is the control.
    is_control = role in _CONTROLS or (node.get("cursor") == "pointer" and not inside_control)
    children = [node["text"]] if node.get("text") else node.get("children", [])
    parts = [list(_lines(child, passwords, verbose, inside_control or is_control)) for child in children]
    inner = [line for part in parts for line in part]
    name = _hide(node.get("name", ""), passwords)
    if role in _CELLS and not is_control and not verbose:
        yield from _shortened(inner or [name])
        return
    if role in _WRAPPERS and not (is_control or name or verbose):
        yield from _shortened(inner)
        return
    head = _head(node, name, show_uid=is_control or verbose, verbose=verbose)
    if role == "row" and not verbose and all(len(part) == 1 for part in parts):
        yield f"{head}: {' | '.join(inner)}"
    elif len(short := _shortened(inner)) == 1 and not (verbose and node.get("children")):
        yield f"{head}: {short[0]}"
    elif inner or is_control or name or verbose:
        yield head
        yield from (f" {line}" for line in inner)


def _head(node: dict[str, Any], name: str, *, show_uid: bool, verbose: bool) -> str:
    role = node.get("role", "generic")
    words = [{"generic": "box", "listitem": "item", "heading": f"h{node.get('level', '')}"}.get(role, role)]
    if show_uid and "ref" in node:
        words.insert(0, f"[{node['ref']}]")
    if name and role != "row":
        words.append(f'"{name}"')
    if node.get("placeholder"):
        words.append(f"(hint: {node['placeholder']})")
    words += [f"({s})" if node[s] is True else f"({s}: {node[s]})" for s in _STATES if node.get(s)]
    if node.get("url") and (verbose or not name):
        words.append(f"<{node['url'][:300]}>")
    return " ".join(words)


def _shortened(lines: list[str]) -> list[str]:
    """A few short lines read as well on one."""
    if len(lines) > 1 and sum(map(len, lines)) <= _ONE_LINE and not any(s.startswith(" ") for s in lines):
        return [" ".join(lines)]
    return lines


def _hide(text: str, passwords: Collection[str]) -> str:
    """A password shows as its field's text, and inside the names of the elements around that field."""
    for password in passwords:
        if text == password or len(password) >= 4:
            text = text.replace(password, HIDDEN)
    return text
