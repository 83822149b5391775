"""The runtime's own part of a report: what was written, whatever the decider says. No I/O."""

import re
from collections import Counter
from shlex import quote

from deskhand_contracts.common import compact_json
from deskhand_contracts.writes import Mode, Reason, Write
from deskhand_dhp.inspection.invisible import revealed
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined

_LISTED = 200
_OFFERED = 10
_SIGNATURE = "as Deskhand saw them"
_COUNTS = {
    "held": Say.COUNT_HELD,
    "refused": Say.COUNT_REFUSED,
    "sent": Say.COUNT_SENT,
    "verified": Say.COUNT_VERIFIED,
    "failed": Say.COUNT_FAILED,
    "unknown": Say.COUNT_UNKNOWN,
}


def unsigned(words: str) -> str:
    """The heading is the runtime's signature, and a decider must not be able to forge it."""
    plain, count = re.subn(r"as\W+Deskhand\W+saw\W+them", "as the decider claims", words, flags=re.IGNORECASE)
    return plain if count else words


def headline(writes: list[Write], *, expected: bool) -> str:
    """`expected`: it has actions and says that it succeeded, so that writing nothing is worth a line too."""
    states = Counter(write.state for write in writes if not write.is_background)
    counts = joined(*(_COUNTS[state](count=count) for state, count in states.items()), by=", ")
    return Say.WRITES_COUNTED(counts=counts or Say.NO_WRITES()) if counts or expected else ""


def account(id: str, mode: str | None, writes: list[Write], blocked: list[str], passed_as_reads: list[str]) -> str:
    work = [write for write in writes if not write.is_background]
    lines = [f"**The writes one by one, {_SIGNATURE}**", *map(_line, work[:_LISTED])] if work else []
    if mode == Mode.REHEARSE and any(write.state == "held" for write in work):
        lines.append(
            "\nThis was a rehearsal: the held writes were not sent, so their callers saw a failure, and memory was "
            f"not changed. To let it act: `deskhand mode {id} act`, or `ask` to approve each write."
        )
    if any(write.reason == Reason.NEW_KIND for write in work):
        lines.append(f"\nSome writes are none of its actions. To allow them: `deskhand policy {id}`")
    if offered := [write for write in writes if write.state in ("held", "refused") and write.seems_to_read]:
        lines.append("\n**Held, although they seem only to read.** If one does, this lets it leave in every mode:")
        lines += [f"- `deskhand allow {write.id}` for {describe(write, 200)}" for write in offered[:_OFFERED]]
    if passed_as_reads and mode != Mode.ACT:
        lines += ["\n**Sent, because they are declared reads**", *(f"- {code(it)}" for it in passed_as_reads)]
    if blocked:
        lines.append("\n**Blocked origins**")
        lines += [
            f"- {code(origin)}, which this opens: {code(f'deskhand allow {id} {quote(origin)}')}" for origin in blocked
        ]
    return "\n".join(lines).strip()


def describe(write: Write, limit: int = 600) -> str:
    """In Markdown, where whatever came from a page or a model stays text."""
    return f"{code(write.headline)}, by {sent_by(write, limit)}" if write.headline else sent_by(write, limit)


def sent_by(write: Write, limit: int) -> str:
    if write.by_script and not (write.requests and write.state == "held"):
        return code(f"{write.script} {compact_json(write.params)}", limit)
    return ", ".join(code(str(request), limit) for request in write.requests[:5])


def code(text: str, limit: int = 600) -> str:
    line = " ".join(text.replace("`", "'").split())
    return f"`{line if len(line) <= limit else line[:limit] + '…'}`"


def block(text: str) -> str:
    """Whole, and with its lines, in a fence that nothing in it can close."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}\n{revealed(text.strip())}\n{fence}"


def _line(write: Write) -> str:
    detail = "" if write.state == "verified" else write.detail
    id = f"({write.id})" if write.blocks and write.state not in ("verified", "sent") else ""
    return " ".join(filter(None, [f"- {write.state}: {describe(write)}", detail, id]))
