"""The runtime's own part of a report: what was written, whatever the decider says. No I/O."""

from collections import Counter

from deskhand_contracts.common import compact_json
from deskhand_contracts.writes import Mode, Write

_LISTED = 200


def account(id: str, mode: Mode | None, writes: list[Write], blocked: list[str]) -> str:
    work = [write for write in writes if not write.is_background]
    counts = ", ".join(f"{count} {state}" for state, count in Counter(write.state for write in work).items())
    lines = [f"**Writes, as Deskhand saw them: {counts}**", *map(_line, work[:_LISTED])] if work else []
    held = [write for write in work if write.state == "held"]
    if held and mode == Mode.REHEARSE:
        lines.append(
            f"\nThis was a rehearsal: nothing was sent, and memory was not changed. To let it act: "
            f"`deskhand mode {id} act`, or `ask` to approve each write."
        )
    if any(not write.action and write.state in ("held", "refused") for write in work):
        lines.append("\nIf one of these only reads: `deskhand allow` with its id.")
    if blocked:
        lines += [f"\n**Blocked origins** (`deskhand allow {id} ORIGIN` opens one)", *(f"- {code(o)}" for o in blocked)]
    return "\n".join(lines).strip()


def describe(write: Write, limit: int = 600) -> str:
    """In Markdown, where whatever came from a page or a model stays text."""
    if write.action and not (write.requests and write.state == "held"):
        return code(f"{write.script} {compact_json(write.params)}", limit)
    return ", ".join(code(str(request), limit) for request in write.requests[:5])


def code(text: str, limit: int = 600) -> str:
    line = " ".join(text.replace("`", "'").split())
    return f"`{line if len(line) <= limit else line[:limit] + '…'}`"


def _line(write: Write) -> str:
    detail = "" if write.state == "verified" else write.detail
    id = "" if write.state in ("verified", "sent") or (write.action and write.state == "held") else f"({write.id})"
    return " ".join(filter(None, [f"- {write.state}: {describe(write)}", detail, id]))
