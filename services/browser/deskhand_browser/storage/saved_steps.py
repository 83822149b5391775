"""The steps that led to a write which waits for the owner, as they are stored."""

from collections import Counter

from pydantic import BaseModel, JsonValue

from deskhand_contracts.commands import Command


class TakenStep(BaseModel):
    call_id: str
    command: Command
    targets: dict[str, JsonValue]
    """For each uid in the command, how to find its element in a page that was loaded anew."""
    by_model: bool
    is_model_code: bool
    holds_secret: bool


class SavedAnswer(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class History(BaseModel):
    """Of one tab, since it last loaded a page by an ordinary GET."""

    url: str | None = None
    steps: list[TakenStep] = []
    answers: dict[str, SavedAnswer] = {}
    """By the request's fingerprint."""
    sent_by_last_step: Counter[str] = Counter()
    asked: set[str] = set()
    """The fingerprints of the writes that the owner is asked about."""
