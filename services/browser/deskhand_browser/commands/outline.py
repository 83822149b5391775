"""A page's tree as a short text outline, in pages, and what differs between two outlines. No I/O."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from deskhand_contracts.common import cut

PAGE_CHARACTERS = 11_500

Node = dict[str, Any] | str
Hide = Callable[[str], str]

# These only wrap other things, and say nothing themselves.
_WRAPPERS = {"box", "cell", "group", "paragraph", "list", "rowgroup", "separator", "img", "canvas", "embed", "video"}
_ONE_LINE = 200
_LONGEST_LABEL = 300
_MOST_GONE = 600
_UID = re.compile(r"\[e\d+\]")


def outline(nodes: Iterable[Node], hide: Hide) -> list[str]:
    """`hide` takes the secrets out of each text, before any is cut."""
    return _shortened([line for node in nodes for line in _lines(node, hide)])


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


def changes(before: list[str], after: list[str]) -> list[str]:
    """The lines that are new, and then those that have gone. One that only changed is given once, as it is now."""
    new, gone = _lacking_in(before, after), _lacking_in(after, before)
    gone = [line for line in gone if line not in before[:1]]  # The heading, which only changes.
    uids_now = set(_UID.findall("\n".join(after)))
    gone = [line.strip() for line in gone if not (uids := set(_UID.findall(line))) or uids - uids_now]
    # A uid that is gone must not be taken for one to use.
    said = " / ".join(_without_what_stays(line, uids_now) for line in gone)
    return [*new, *([f"Gone: {cut(said, _MOST_GONE)}"] if gone else [])]


def _lacking_in(other: list[str], lines: list[str]) -> list[str]:
    there = Counter(line.strip() for line in other)
    lacking = []
    for line in lines:
        there[line.strip()] -= 1
        if there[line.strip()] < 0:
            lacking.append(line)
    return lacking


def _without_what_stays(line: str, uids_now: set[str]) -> str:
    first, *rest = _UID.split(line)
    parts = dict(zip(_UID.findall(line), rest, strict=True))
    gone = [text for uid, text in parts.items() if uid not in uids_now]
    return " ".join("".join([first if len(gone) == len(parts) else "", *gone]).split())


def _lines(node: Node, hide: Hide) -> Iterator[str]:
    if isinstance(node, str):
        yield _plain(hide(node))
        return
    role = node["role"]
    parts = [list(_lines(child, hide)) for child in node.get("children", [])]
    inner = [line for part in parts for line in part]
    says_something = any(node.get(key) for key in ("uid", "name", "states"))
    if role in _WRAPPERS and not says_something:
        yield from _shortened(inner) or ([""] if role == "cell" else [])
        return
    if role == "item" and not says_something and len(inner) == 1 and inner[0].startswith("[e"):
        yield inner[0]
        return
    head = _head(node, hide)
    if role == "row" and parts and all(len(part) == 1 for part in parts):
        yield f"{head}: {' | '.join(inner)}"
    elif len(short := _shortened(inner)) == 1:
        yield f"{head}: {short[0]}"
    elif inner or says_something:
        yield head
        yield from (f" {line}" for line in _glued(inner))


def _head(node: dict[str, Any], hide: Hide) -> str:
    words = [f"[e{node['uid']}]"] if node.get("uid") else []
    words.append(node["role"])
    if node.get("name"):
        words.append(f'"{_plain(hide(node["name"]))}"')
    words += [f"({cut(_plain(hide(state)), _LONGEST_LABEL)})" for state in node.get("states", [])]
    if node.get("url"):
        words.append(f"<{cut(_plain(hide(' '.join(node['url'].split()))), _LONGEST_LABEL)}>")
    return " ".join(words)


def _plain(text: str) -> str:
    """What someone wrote on the page must not pass for a control."""
    return _UID.sub(lambda uid: f"({uid[0][1:-1]})", text)


def _shortened(lines: list[str]) -> list[str]:
    """A few short lines read as well on one, unless it would then be unclear which words go with which control."""
    lines = _glued(lines)
    is_short = sum(map(len, lines)) <= _ONE_LINE and not any(line.startswith(" ") for line in lines)
    if len(lines) > 1 and is_short and sum(bool(_UID.search(line, 1)) for line in lines) <= 1:
        return [" ".join(lines)]
    return lines


def _glued(lines: list[str]) -> list[str]:
    """A separator between two links needs no line of its own."""
    glued: list[str] = []
    for line in filter(None, lines):
        if glued and line in ("|", "·", "/", ",", "."):
            glued[-1] += f" {line}"
        else:
            glued.append(line)
    return glued
