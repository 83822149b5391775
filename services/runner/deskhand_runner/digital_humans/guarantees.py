"""Which promises the runtime keeps for a Digital Human, given its mode, policy and permissions."""

from collections.abc import Callable, Iterator
from typing import Any

from deskhand_contracts.digital_humans import Guarantee
from deskhand_contracts.writes import Mode
from deskhand_dhp.policy import Action, Policy
from deskhand_runner.digital_humans.permissions import Permissions

NO_ACTIONS = (
    "No actions are declared, so any script or click may write, with no cap. Only an exact repeat of a write is "
    "asked about. Set a policy with actions: `deskhand policy {id}` shows one drafted from what was held."
)
_MODES = {
    Mode.REHEARSE: "No write leaves",
    Mode.ASK: "No write leaves without your yes",
    Mode.ACT: "Writes are held: needs the mode 'rehearse' or 'ask'",
}


def guarantees(mode: Mode, policy: Policy, permissions: Permissions) -> Iterator[Guarantee]:
    def for_each_action(name: Any, promise: str, key: str, has: Callable[[Action], object]) -> Guarantee:
        lacking = [action.script for action in policy.actions or [] if not has(action)]
        if policy.actions is None:
            return Guarantee(name=name, enforced=False, detail=f"{promise}: needs actions with '{key}'")
        detail = f"{promise}: no '{key}' for {', '.join(lacking)}" if lacking else promise
        return Guarantee(name=name, enforced=not lacking, detail=detail)

    reads = ", ".join(f"{read.method} {read.url}" for read in policy.reads or [])
    exception = f", except what is declared a read: {reads}" if reads and mode != Mode.ACT else ""
    yield Guarantee(name="writes_held", enforced=mode != Mode.ACT, detail=_MODES[mode] + exception)
    yield Guarantee(name="no_blind_resend", enforced=True, detail="A write whose answer was lost is not sent again")
    yield for_each_action("only_actions", "Only the declared actions write", "script", lambda _: True)
    yield for_each_action("once_each", "Each item is acted on once", "key", lambda action: action.key)
    yield for_each_action("capped", "A run's writes are capped", "max_per_run", lambda a: a.max_per_run is not None)
    yield for_each_action("verified", "Each write is read back", "verify", lambda action: action.verify)
    gap = ": its shell or an MCP server can reach others" if permissions.have_a_way_out else ""
    gap = ": needs 'origins'" if policy.origins is None else gap
    yield Guarantee(name="origins", enforced=not gap, detail=f"Only the allowed origins are open{gap}")
