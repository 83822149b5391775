"""What the owner showed in the live view: requests, with no cookie or secret."""

from typing import Literal

from pydantic import BaseModel, Field


class SentToken(BaseModel):
    """A value that a script must get anew each time, such as a CSRF token. The value itself is not kept."""

    name: str
    sent_in: Literal["header", "query", "body"]
    source: str | None = Field(description="Where the page had it from. Null if that was not found.")


class RecordedRequest(BaseModel):
    kind: Literal["page", "script"] = Field(description="A page that was opened or a form that was sent, or a fetch.")
    method: str
    url: str
    page: str = Field(description="The address of the page that made it.")
    headers: dict[str, str] = Field(description="Only those that the page chose.")
    body: str
    tokens: list[SentToken]
    status: int | None
    answer: str = Field(description="A sample of a JSON answer, a page's title, or where a redirect led.")


class Recording(BaseModel):
    requests: list[RecordedRequest] = Field(description="The oldest first.")
    left_out: int = Field(0, description="How many more were made than a recording holds.")
