"""What Deskhand has learned for a Digital Human, and offers to its owner."""

from pydantic import BaseModel, Field

from deskhand_dhp.policy import Action, Read
from deskhand_sentences.coded import Coded


class ItemChoice(BaseModel):
    field: str | None = Field(description="Null for a part of the address.")
    values: list[str] = Field(description="Those that were seen there.")
    action: Action = Field(description="As it is if the item is there.")


class Offer(BaseModel):
    action: Action = Field(description="As `draft_policy` has it.")
    is_new: bool = Field(True, description="False for an action in force that gains a check, or is widened.")
    examples: list[str] = Field([], description="Titles of items that it was seen with.")
    choices: list[ItemChoice] = Field([], description="If the examples do not show where the item is, pick one.")
    frees: list[str] = Field([], description="The fields that may then have any value.")


class Draft(Coded):
    """What `draft_policy` adds."""

    offers: list[Offer] = []
    reads: list[Read] = []
    notes: list[str] = Field([], description="What could not be learned.")
