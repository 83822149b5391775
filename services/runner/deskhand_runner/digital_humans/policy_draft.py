"""Drafts a policy from what a rehearsal held. No I/O."""

import re
from collections import Counter
from urllib.parse import unquote_plus

from deskhand_contracts.writes import Write
from deskhand_dhp.policy import Action, Policy
from deskhand_dhp.rules import installed_path
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective

_DEFAULT_CAP = 10
_NAMES_AN_ITEM = re.compile(r"(^|_)(id|key|no|number|url|slug)$|[a-z](Id|ID|Key|No|Number|Url)$")


def draft_policy(row: DigitalHumanRow, writes: list[Write]) -> Policy | None:
    """The owner's policy, with an action for each bundled script that was held. It cannot guess `verify`."""
    bundled = set(map(installed_path, row.scripts))
    reads = effective.policy(row).reads or []
    held = [w for w in writes if w.state == "held" and w.script in bundled and w.requests[0].as_read not in reads]
    caps = [s.key for s in row.spec.config_schema if s.type == "number" and re.search("max|limit", s.key)]
    actions = []
    for script in sorted({write.script or "" for write in held}):
        own = [write for write in held if write.script == script]
        actions.append(
            Action(
                script=script,
                key=_key(own),
                max_per_run=caps[0] if len(caps) == 1 else _DEFAULT_CAP,
                writes=max(Counter((write.run_id, write.call_id) for write in own).values()),
            )
        )
    return row.policy.model_copy(update={"actions": actions}) if actions else None


def _key(writes: list[Write]) -> list[str]:
    """A param that every request carried, and that is named like an id."""

    def is_carried(name: str, write: Write) -> bool:
        value = write.params.get(name)
        return type(value) in (str, int) and str(value) in unquote_plus(str(write.requests[0]))

    names = [name for name in writes[0].params if _NAMES_AN_ITEM.search(name)]
    return [name for name in names if all(is_carried(name, write) for write in writes)][:1]
