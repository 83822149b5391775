"""Which promises the runtime keeps for a Digital Human, given its mode, policy and permissions."""

from collections.abc import Callable, Iterator
from typing import Any

from deskhand_contracts.digital_humans import Guarantee
from deskhand_contracts.writes import Mode
from deskhand_dhp.policy import Action, Policy
from deskhand_runner.digital_humans.permissions import Permissions
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined

NO_ACTIONS = (
    "No actions are declared, so any script or click may write, with no cap. Only an exact repeat of a write is "
    "asked about. Set a policy with actions: `deskhand policy {id}` shows the draft, once there is one."
)
_MODES = {
    Mode.REHEARSE: "No write leaves",
    Mode.ASK: "No write leaves without your yes",
    Mode.ACT: joined("Writes are held", Say.NEEDS_A_STRICTER_MODE(), by=": "),
}


def _acts_once(action: Action) -> bool:
    return action.names_an_item and action.again_after is None


def guarantees(mode: Mode, policy: Policy, permissions: Permissions) -> Iterator[Guarantee]:
    def for_each_action(name: Any, promise: str, key: str, has: Callable[[Action], object]) -> Guarantee:
        lacking = [action.script or action.label for action in policy.actions or [] if not has(action)]
        if policy.actions is None:
            return Guarantee(
                name=name, enforced=False, detail=joined(promise, Say.NEEDS_ACTIONS_WITH(key=key), by=": ")
            )
        names, are_scripts = ", ".join(lacking), all(action.script for action in policy.actions)
        lack = Say.ACTIONS_LACK(key=key, actions=names) if are_scripts else Say.NOT_FOR(actions=names)
        detail = joined(promise, lack, by=": ") if lacking else promise
        return Guarantee(name=name, enforced=not lacking, detail=detail)

    reads = ", ".join(f"{read.method} {read.url}" for read in policy.reads or [])
    exception = f", except what is declared a read: {reads}" if reads and mode != Mode.ACT else ""
    yield Guarantee(name="writes_held", enforced=mode != Mode.ACT, detail=joined(_MODES[mode], exception, by=""))
    yield Guarantee(name="no_blind_resend", enforced=True, detail="A write whose answer was lost is not sent again")
    yield for_each_action("only_actions", "Only the declared actions write", "script", lambda _: True)
    yield for_each_action("once_each", "Each item is acted on once", "key", _acts_once)
    yield for_each_action("capped", "A run's writes are capped", "max_per_run", lambda a: a.max_per_run is not None)
    yield for_each_action("verified", "Each write is read back", "verify", lambda action: action.verify)
    gap = Say.HAS_A_WAY_OUT() if permissions.have_a_way_out else ""
    gap = Say.NEEDS_ORIGINS() if policy.origins is None else gap
    yield Guarantee(name="origins", enforced=not gap, detail=joined("Only the allowed origins are open", gap, by=": "))
