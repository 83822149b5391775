"""A policy and its draft, as the rows of one form."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup, escape

from deskhand_console.formats import fingerprint
from deskhand_console.language import catalogue, current_language
from deskhand_console.wording import translated
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.drafts import Draft, Offer
from deskhand_contracts.policy_sentences import how_often
from deskhand_dhp.package import write_policy
from deskhand_dhp.policy import Action, Policy, Read
from deskhand_sentences.catalogue import Say

_PAUSES = ("1h", "1d", "7d", "30d", "0s")


class Row(NamedTuple):
    action: Action
    offer: Offer | None

    @property
    def choices(self) -> list[Action]:
        return [choice.action for choice in self.offer.choices] if self.offer else []


@dataclass(frozen=True)
class PolicyForm:
    it: DigitalHuman
    with_its_draft: bool = True

    @property
    def draft(self) -> Draft | None:
        return self.it.draft if self.with_its_draft else None

    @cached_property
    def shown(self) -> Policy:
        return self.it.effective_policy.under((self.draft and self.it.draft_policy) or Policy())

    @property
    def rows(self) -> list[Row]:
        offers = self.draft.offers if self.draft else []
        return [
            Row(it, next((offer for offer in offers if offer.action == it), None)) for it in self.shown.actions or []
        ]

    @property
    def reads(self) -> list[Read]:
        return self.shown.reads or []

    @property
    def fingerprint(self) -> str:
        return fingerprint([write_policy(self.shown), [len(row.choices) for row in self.rows]])

    def cap_of(self, action: Action) -> object:
        cap = action.max_per_run
        return self.it.config.get(cap, 0) if isinstance(cap, str) else cap

    def pauses_for(self, row: Row) -> list[tuple[str, str]]:
        """The options of its dropdown. An action whose item nothing names has only the one."""
        action = next(iter(row.choices), row.action)
        pauses = [None, *_PAUSES] if action.names_an_item or action.request else [None]
        return [(it or "", translated(how_often(action, it))) for it in dict.fromkeys([*pauses, action.again_after])]

    @staticmethod
    def sentence(**controls: object) -> Markup:
        """The command's own sentence, with controls in place of its values."""
        text = Say.MAY_DO.value
        return escape(catalogue(current_language.get()).get(text, text)).format(**controls)

    def policy_with(self, actions: list[Action], reads: list[Read]) -> Policy:
        """What the owner has left as it is stays the package's, so that an update can change it."""
        now, edits = self.it.effective_policy, {}
        if self.rows and actions != now.actions:
            edits["actions"] = actions
        return self.it.policy.model_copy(update=edits | ({"reads": reads} if reads != (now.reads or []) else {}))
