"""What is left of a Digital Human or a team after it is deleted."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from deskhand_contracts.boards import Who


class Archived(BaseModel):
    id: str = Field(description="The one that it had. Its runs, and a Digital Human's ledger, are where they were.")
    kind: Literal["digital_human", "team"]
    name: str
    archived_at: datetime
    runs: int
    writes: int = Field(description="In its ledger or, for a team, in those of `members`.")
    members: list[Who] = Field(description="The Digital Humans that were built for a team, and are erased with it.")
