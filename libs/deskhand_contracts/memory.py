"""What a Digital Human remembers from run to run."""

from pydantic import BaseModel, Field, JsonValue, NonNegativeInt

from deskhand_contracts.common import Input


class Memory(BaseModel):
    fields: dict[str, JsonValue] = {}
    notes: str = ""


class MemoryChange(Input):
    """Change memory. All parts apply at once, or none does."""

    set: dict[str, JsonValue] = {}
    append: dict[str, JsonValue] = Field({}, description="List field: items to add")
    increment: dict[str, int | float] = Field({}, description="Number field: amount to add")
    remove: list[str] | dict[str, list[JsonValue]] = Field(
        [], description="Fields to delete, or list field: items to take out"
    )
    keep_last: dict[str, NonNegativeInt] = Field({}, description="List field: length to trim to")
    notes: str | None = Field(None, description="Replaces the free notes")
