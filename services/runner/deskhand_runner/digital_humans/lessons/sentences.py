"""A routine's call in plain words. No I/O."""

from collections.abc import Mapping

from pydantic import JsonValue

from deskhand_contracts.common import cut
from deskhand_dhp.policy import ItemRule
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined

AND_THEN = " + "
"""Between the names of several actions that are one choice."""
ITS_ADDRESS, ITS_ID, A_WRITTEN_TEXT = "\0address", "‹id›", "\0text"
"""What stands for an item's own values while a routine is only being described."""


def sentence_for(tool: str, args: Mapping[str, JsonValue]) -> str:
    target = args.get("target") if isinstance(args.get("target"), dict) else {}
    name = str(target.get("name") or "").replace("*", "…") if isinstance(target, dict) else ""
    is_in_the_row = isinstance(target, dict) and isinstance(target.get("near"), dict)
    if tool == "browser_click" and is_in_the_row and name in ("", "…"):
        return Say.STEP_CLICK_THE_ROW()
    sentence = _sentence(tool, args, cut(name, 100))
    return Say.STEP_IN_ITS_ROW(step=sentence) if is_in_the_row else sentence


def how_it_chooses(rule: ItemRule, choices: list[str], *, reads_pages: bool) -> str:
    quoted = ", ".join(f"“{choice}”" for choice in choices)
    if rule.by == "all":
        return Say.RULE_ALL(choices=quoted)
    by_words = [
        Say.RULE_WORDS(words=", ".join(f"“{it}”" for it in rule.words[choice]), choice=choice)
        for choice in choices
        if rule.words.get(choice)
    ]
    chooses = [*by_words, Say.RULE_LEAVES_THE_REST() if by_words else Say.RULE_HAS_NO_WORDS()]
    return joined(
        Say.STEP_READ_EACH_PAGE() if reads_pages else None,
        *([Say.RULE_MODEL(choices=quoted)] if rule.by == "model" else chooses),
    )


def _sentence(tool: str, args: Mapping[str, JsonValue], name: str) -> str:
    value, url = args.get("value"), str(args.get("url") or "")
    match tool:
        case "browser_items" if args.get("find"):
            return Say.STEP_FIND()
        case "browser_items":
            reads = Say.STEP_READ_THE_LIST_AT(url=url) if url else Say.STEP_READ_THE_LIST()
            return joined(reads, Say.STEP_UNDER(heading=args["under"]) if args.get("under") else None)
        case "browser_navigate":
            return Say.STEP_OPEN_THE_ITEM() if url == ITS_ADDRESS else Say.STEP_OPEN(url=url)
        case "browser_click":
            return (Say.STEP_DOUBLE_CLICK if args.get("dblClick") else Say.STEP_CLICK)(name=name)
        case "browser_hover":
            return Say.STEP_HOVER(name=name)
        case "browser_fill" if isinstance(value, bool):
            return (Say.STEP_TICK if value else Say.STEP_UNTICK)(name=name)
        case "browser_fill" if value == A_WRITTEN_TEXT:
            return Say.STEP_TYPE_A_WRITTEN_TEXT(name=name)
        case "browser_fill":
            return Say.STEP_FILL(
                name=name, value=cut(", ".join(map(str, value)) if isinstance(value, list) else str(value), 300)
            )
        case "browser_press_key":
            return Say.STEP_PRESS(key=args.get("key"))
        case "browser_handle_dialog":
            return Say.STEP_ACCEPT() if args.get("accept") else Say.STEP_DISMISS()
    return Say.STEP_CALL(tool=tool)
