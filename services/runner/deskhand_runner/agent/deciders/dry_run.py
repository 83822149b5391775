"""What a lesson's routine does, found by running it on made-up items. So it stays true when the routine is edited."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from deskhand_runner.agent.deciders.sandbox import CrowdedOut, RoutineFailed, Sandbox
from deskhand_runner.digital_humans.lessons.sentences import A_WRITTEN_TEXT, AND_THEN, ITS_ADDRESS, ITS_ID, sentence_for

MOST_CALLS = 500
MOST_CHOICES = 20

_ITEM = {"id": ITS_ID, "text": "", "url": ITS_ADDRESS}


@dataclass
class Outline:
    opening: list[str] = field(default_factory=list)
    choices: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The steps of each."""
    reads_pages: bool = False
    asks_the_model: bool = False
    types_texts: bool = False


@lru_cache(maxsize=100)
def outline_of(source: str) -> Outline | None:
    """None if it is no lesson: it does not go through `run.handleItems`."""
    if "handleItems" not in source:
        return None
    outline = Outline()
    with suppress(RoutineFailed, CrowdedOut, LookupError, TypeError, AttributeError):
        for place in range(MOST_CHOICES):
            if place >= len(choices := _try_out(source, place, outline)) - 1:
                return outline if choices else None
    return None


def _try_out(source: str, place: int, outline: Outline) -> list[str]:
    """With one item, for which the choice in that place is made. It gives all the choices."""
    given = {"config": {}, "memory": {}, "trigger": {"type": "manual"}, "mode": "rehearse", "now": "2000-01-01T00:00Z"}
    sandbox, choices = Sandbox(10), list[str]()
    calls = sandbox.tell("start", {"source": source, "seed": 1, "run": given})["calls"]
    for tool, args, item in calls:
        value: Any = None
        if tool == "report_items" or len(calls) > MOST_CALLS:
            break
        if tool == "items_to_do":
            choices = [*map(str, args["choices"])]
            value = {"ids": args["ids"], "failedBefore": [], "room": dict.fromkeys(choices, 1), "rule": {"by": "model"}}
        elif tool == "decide":
            outline.asks_the_model, outline.types_texts = True, bool(args.get("fields"))
            value = {"choice": choices[place], **dict.fromkeys(args.get("fields", []), A_WRITTEN_TEXT)}
        elif tool == "browser_read_item":
            outline.reads_pages, value = True, _ITEM
        elif item and tool != "item_outcome":
            outline.choices[AND_THEN.join(item["actions"])].append(sentence_for(tool, args))
        elif not choices:
            outline.opening += [sentence_for(tool, args)] if place == 0 else []
            value = [_ITEM] if tool == "browser_items" else None
        calls += sandbox.tell("settle", {"ok": True, "value": value})["calls"]
    return choices
