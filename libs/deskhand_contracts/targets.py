"""Items, the controls that a person would point at, and the steps that were taken with them."""

from typing import Literal

from pydantic import BaseModel, Field


class Item(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """One entry of a list of work."""

    id: str
    text: str = ""
    url: str | None = None


class Target(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """A control, as a person would find it. Exactly one must fit."""

    role: str | None = None
    name: str | None = Field(None, description="All of its words. `*` stands for any.")
    near: str | Item | None = Field(None, description="Words of its row or section, or the item whose row it is in.")
    nth: int | None = Field(None, ge=1, description="Which of several that nothing else tells apart.")

    def __str__(self) -> str:
        near = f"item {self.near.id}" if isinstance(self.near, Item) else f'"{(self.near or "")[:100]}"'
        words = ["the", self.role or "control", self.name and f'"{self.name}"', f"near {near}" if self.near else None]
        return " ".join(filter(None, words))


class Row(BaseModel):
    """The entry of a list that a control was in."""

    ids: dict[str, str] = Field(description="Each value that could be its id, by where that stands in the page.")
    text: str
    under: str = Field("", description="Its list's heading, if the page has several.")
    has_neighbours: bool = True


class ShownStep(BaseModel):
    """A step of a model or of the owner, in terms that outlast its page. Lessons are made of these."""

    id: str = Field(description="As in the `step` of the writes that it sent.")
    do: Literal["open", "click", "double_click", "hover", "fill", "press_key", "handle_dialog", "other"]
    page: str = Field(description="The address at which it was taken, or that it opened.")
    title: str = ""
    target: Target | None = None
    value: str | bool | list[str] | None = None
    link: str | None = None
    row: Row | None = None
    nth_in_row: int = Field(1, description="Among the row's controls of its role.")
    is_password: bool = False
