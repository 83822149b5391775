"""A tool's call in a few plain words, for the owner. No I/O."""

from collections.abc import Mapping

from pydantic import JsonValue

from deskhand_contracts.common import cut
from deskhand_sentences.catalogue import Say

_PLAIN = {
    "browser_snapshot": Say.CALL_READ_THE_PAGE,
    "browser_screenshot": Say.CALL_READ_THE_PAGE,
    "browser_items": Say.STEP_READ_THE_LIST,
    "browser_click": Say.CALL_CLICK,
    "browser_fill": Say.CALL_FILL,
    "browser_read_item": Say.CALL_READ_THE_PAGE,
    "browser_evaluate": Say.CALL_OWN_CODE,
    "browser_wait_for": Say.CALL_WAIT,
    "browser_download": Say.CALL_DOWNLOAD,
    "report_to_user": Say.CALL_REPORT,
    "memory_update": Say.CALL_REMEMBER,
    "decide": Say.CALL_DECIDE,
    "Bash": Say.CALL_COMMAND,
    "team_complete": Say.CALL_REPORT,
}
_WITH_A_SUBJECT = {
    "browser_navigate": (Say.CALL_OPEN, "url"),
    "browser_new_page": (Say.CALL_OPEN, "url"),
    "WebFetch": (Say.CALL_OPEN, "url"),
    "web_search": (Say.CALL_SEARCH, "query"),
    "Read": (Say.CALL_READ_A_FILE, "file_path"),
    "Write": (Say.CALL_WRITE_A_FILE, "file_path"),
    "browser_run": (Say.CALL_SCRIPT, "file"),
    "team_send": (Say.CALL_WRITE_TO, "to"),
}
_BY_PREFIX = {"browser_": Say.CALL_IN_THE_BROWSER, "team_": Say.CALL_WITH_THE_TEAM, "memory_": Say.CALL_RECALL}


def sentence_for_a_call(tool: str, args: Mapping[str, JsonValue]) -> str:
    target = args.get("target")
    if tool == "browser_click" and isinstance(target, dict) and (name := str(target.get("name") or "").strip("*")):
        return Say.STEP_CLICK(name=cut(name, 100))
    say, key = _WITH_A_SUBJECT.get(tool, (None, ""))
    if say and isinstance(subject := args.get(key), str):
        is_a_file = key.startswith("file")
        return say(what=cut(subject.removesuffix("/index.js").rpartition("/")[2] if is_a_file else subject, 150))
    say = _PLAIN.get(tool) or next((it for prefix, it in _BY_PREFIX.items() if tool.startswith(prefix)), None)
    return say() if say else Say.STEP_CALL(tool=cut(tool.replace("_", " ").strip(), 60))
