"""From two readings of a page, the checks that could prove a write. No I/O."""

import json
import re
from contextlib import suppress

from deskhand_contracts.browser import Mark, PageReading
from deskhand_contracts.links import looks_like_a_write, words_in
from deskhand_contracts.writes import Write
from deskhand_dhp.policy import ITEM, Verify
from deskhand_runner.digital_humans.drafts.addresses import template_of
from deskhand_runner.digital_humans.drafts.examples import is_hidden

MOST_PAGES = 2
MOST_CHECKS = 12

# These are true only for a while, or only of one write.
_PASSING = re.compile(r"\d|\b(now|ago|today|seconds?|minutes?|success\w*|saved)\b|刚刚|今天|成功", re.IGNORECASE)
_STATE = re.compile(r"(\w+ )?\w+ed|done|complete|paid|spam|sent|已\w{1,4}", re.IGNORECASE)
_CONTROL = re.compile(r"(^|> )(a|button|label)\b|button|btn|[#.]menu")


def pages_of_the_item(write: Write, listing: PageReading | None) -> list[str]:
    """Those that a list links to, and that the request's own address begins with."""
    item = write.item or ""
    linked = (template_of(link, item) for link in (listing.links if listing else []) if not looks_like_a_write(link))
    own = template_of((write.url or "").partition("?")[0], item)
    found = [*filter(None, linked), *([own.partition(ITEM)[0] + ITEM] if own and not own.endswith(ITEM) else [])]
    # Another number in it would be this item's alone, and a place on a page is no page of its own.
    general = [it for it in found if not re.search(r"\d", it.partition(ITEM)[2]) and not re.search(r"#[^/!]", it)]
    return [*dict.fromkeys(general)][:MOST_PAGES]


def checks_between(url: str, before: PageReading, after: PageReading, write: Write) -> list[Verify]:
    """The best comes first. Each has yet to be tried."""
    if ITEM not in url and not before.sources:
        return []
    if ITEM not in url and not after.marks:
        return [Verify(url=url, row=before.sources, expect="absent")]
    typed = [it.value for it in write.changes if not it.is_choice]
    new = [it for it in dict.fromkeys(after.marks) if _is_new(it, before.marks) and _would_hold_for_others(it, typed)]
    new.sort(key=lambda it: _rank(it, before.marks, write))
    checks = []
    for mark in new[:MOST_CHECKS]:
        for selector in filter(None, [_in_any_layout(mark, before), mark.selector]):
            with suppress(ValueError):
                checks.append(Verify(url=url, row=before.sources, selector=selector, text=mark.text))
    return checks


def _in_any_layout(mark: Mark, before: PageReading) -> str | None:
    """Where the page no longer has the mark's classes, an element with exactly its words will do."""
    tag = "" if before.sources else mark.tag  # A table may become cards.
    if not mark.text or any(it.text == mark.text and tag in ("", it.tag) for it in before.marks):
        return None
    exactly = f"{tag}:text-is({json.dumps(mark.text, ensure_ascii=False)})"
    return exactly if before.sources else f"{mark.selector}, body:not(:has({mark.selector})) {exactly}"


def _is_new(mark: Mark, before: list[Mark]) -> bool:
    return not any(it.selector == mark.selector and (mark.text or "") in (it.text or "") for it in before)


def _would_hold_for_others(mark: Mark, typed: list[str]) -> bool:
    if is_hidden(f"{mark.selector} {mark.text}") or ITEM in (mark.text or ""):
        return False
    if mark.text is None:
        return True
    is_typed = any(mark.text in it or it in mark.text for it in typed if it)
    return len(mark.text) <= 40 and bool(re.search(r"\w\w", mark.text)) and not (_PASSING.search(mark.text) or is_typed)


def _rank(mark: Mark, before: list[Mark], write: Write) -> tuple[int, ...]:
    """A word such as "Closed" after "Close issue" is what a person would look for."""
    text, stems = mark.text or "", {word[:4] for word in words_in(write.name or "")}
    is_a_state = bool(_STATE.fullmatch(text))
    is_its_word = is_a_state and any(word[:4] in stems for word in words_in(text))
    is_elsewhere = bool(text) and any(text in (it.text or "") for it in before)
    is_a_control = bool(text) and bool(_CONTROL.search(mark.selector or ""))
    is_the_status = is_a_state and bool(re.search("stat(e|us)", mark.selector or ""))
    return not is_the_status, not is_its_word, not is_a_state, bool(text), is_a_control, is_elsewhere, len(text)
