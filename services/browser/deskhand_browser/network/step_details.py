"""Keeps what the page said of the latest click, and tells from it what a request is about. No I/O."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, ValidationError

from deskhand_contracts.common import cut
from deskhand_contracts.redaction import HIDDEN, Redactor
from deskhand_contracts.requests import WebRequest, is_secret, tokens_in
from deskhand_contracts.writes import Change, StepDetails
from deskhand_dhp.inspection.invisible import revealed

LONGEST_TITLE = 120
LONGEST_CHANGE = 500

_CONFIRMS = re.compile(r"(yes|ok|okay|confirm|continue|sure)\b.*|[确確][定认認].*|是的?|好的?", re.IGNORECASE)


class Described(BaseModel):
    """As `describeStep` in the page gives it."""

    label: str = ""
    button: str = ""
    is_in_a_dialog: bool = False
    is_in_a_row: bool = False
    near: str = ""
    heading: str = ""
    around: str = ""
    titles: dict[str, str] = {}
    changes: list[Change] = []
    editable: list[str] = []


@dataclass
class LatestClick:
    id: str = ""
    page: str = ""
    described: Described | None = None

    def note(self, id: str, page: str, said: Any) -> None:
        """An OK in a dialog is about the row whose button opened that."""
        try:
            new = Described.model_validate(said) if said else None
        except ValidationError:
            new = None
        if new and (old := self.described) and (new.is_in_a_dialog or _CONFIRMS.fullmatch(new.label)):
            kept = {name: getattr(old, name) for name in ("is_in_a_row", "near", "heading", "titles")}
            label = old.label if _CONFIRMS.fullmatch(new.label) or not new.label else new.label
            changes = [it for it in old.changes if it not in new.changes] + new.changes
            new = new.model_copy(
                update=kept | {"label": label, "changes": changes, "around": f"{old.around} {new.around}"}
            )
        self.id, self.page, self.described = id, page, new

    def details_of(
        self, request: WebRequest, page_words: set[str], hider: Redactor, *, is_trusted: bool
    ) -> StepDetails:
        """A page that the model's code has run in may call a button anything."""

        def plain(text: str, most: int = LONGEST_TITLE) -> str:
            return cut(revealed(hider.text(" ".join(text.split()))), most)

        said = (self.described if is_trusted else None) or Described()
        address = urlsplit(self.page)
        own = {word for _, value in request.values for word in tokens_in(value[:200])}
        in_address = tokens_in(unquote(f"{address.path} {address.query} {address.fragment}"))
        is_the_pages = not said.is_in_a_row and any(re.search(r"\d", word) for word in own & in_address)
        title = said.heading if is_the_pages or not said.near else said.near
        near = tokens_in(" ".join([said.around, title, *said.titles]))
        # Outside a row, a small number is somewhere on any page.
        far = set() if said.is_in_a_row else {word for word in page_words if len(word) > 2 or not self.described}
        return StepDetails(
            id=self.id,
            page=cut(hider.text(WebRequest("GET", self.page).shown_url), 2_000),
            label=plain(said.label, 60),
            title=plain(title),
            titles={plain(value): plain(it) for value, it in said.titles.items() if tokens_in(value) & own},
            changes=[
                Change(
                    label=plain(it.label, 60),
                    value=HIDDEN if is_secret(f"{it.name} {it.label}") else plain(it.value, LONGEST_CHANGE),
                    name=plain(it.name),
                    is_choice=it.is_choice,
                )
                for it in said.changes
            ],
            shown=sorted(word for word in own & (near | far | in_address) if hider.text(word) == word)[:200],
            button=plain(said.button),
            editable=[plain(name) for name in said.editable],
        )
