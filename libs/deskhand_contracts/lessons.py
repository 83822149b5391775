"""Lessons: routines that Deskhand has learned from a run, or from the owner."""

from typing import Literal

from pydantic import BaseModel, Field

from deskhand_contracts.common import Id, Input
from deskhand_dhp.policy import Action, ItemRule
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import Coded


class NewLesson(Input):
    run_id: Id | None = Field(None, description="A model's run, or a demonstration. By default, the latest that wrote.")
    item_rule: ItemRule | None = Field(None, description="By default the model, if one is set.")


class LessonChoice(Coded):
    name: str
    steps: list[str]


class Lesson(Coded):
    """A lesson's routine, in plain words."""

    steps: list[str] = Field(description="Up to the choice for an item.")
    choices: list[LessonChoice]
    item_rule: ItemRule
    needs_a_model: bool = Field(description="Its steps type a text that is written for each item.")

    def fault_of(self, rule: ItemRule) -> str | None:
        names = [choice.name for choice in self.choices]
        if rule.by != "model" and self.needs_a_model:
            return Say.TEXTS_NEED_A_MODEL()
        if rule.by == "all" and len(names) > 1:
            return Say.ALL_NEEDS_ONE_ACTION()
        return next((Say.NO_SUCH_ACTION(name=name) for name in rule.words if name not in names), None)


class Saving(BaseModel):
    """What the run that teaches a lesson cost."""

    run_id: str
    items: int
    model_requests: int
    tokens: int


class ProposedLesson(Lesson):
    actions: list[Action] = Field(description="All that are in force once it is confirmed.")
    items_listed: int | None = Field(description="In the list now. Null if it only mends a step.")
    saving: Saving


class LessonStatus(BaseModel):
    lesson: Lesson | None = Field(description="Null unless its routine is one.")
    offer: Saving | None = Field(description="Set if a lesson could be learned from the run.")
    reads_instructions: Literal["always", "sometimes", "never"] = Field(
        description="Whether a model is given its `system_prompt`. A routine itself never reads that."
    )


class LessonQuery(BaseModel):
    run_id: Id | None = Field(None, description="The run that `offer` is about. By default, the latest that wrote.")
