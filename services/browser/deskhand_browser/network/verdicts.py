"""Whether a write may leave. No I/O."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from deskhand_contracts.browser import Grant
from deskhand_contracts.requests import WebRequest


class Verdict(NamedTuple):
    fate: Literal["send", "held", "refused"]
    reason: str | None = None


@dataclass
class Allowance:
    """What is left of a grant."""

    grant: Grant
    in_doubt: set[str]
    """Endpoints where a write of this session got no clear answer. A page's own retry must not pass."""
    used: Counter[str] = field(default_factory=Counter)

    def spend_on(self, request: WebRequest, *, background: bool, by_action: bool) -> Verdict:
        grant, fingerprint = self.grant, request.fingerprint
        if grant.only_actions and not by_action:
            return Verdict("held") if background else Verdict("refused", "only the declared actions may write")
        if by_action:
            if not grant.action_writes:
                return Verdict("held")
            if self.used.total() >= grant.action_writes:
                return Verdict("refused", f"one call of this action may send {grant.action_writes} request(s)")
        elif not grant.everything and (background or self.used[fingerprint] >= grant.requests.count(fingerprint)):
            return Verdict("held")
        if fingerprint in grant.never or request.endpoint in self.in_doubt:
            return Verdict("refused", "the same request may have arrived before, and is not sent again")
        self.used[fingerprint] += 1
        return Verdict("send")
