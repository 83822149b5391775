"""The live view: a page of the server's browser, as pictures one way and input the other, over a WebSocket."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from deskhand_contracts.common import Id, Input
from deskhand_dhp.fields import WebAddress
from deskhand_dhp.policy import Origin

LIVE = "/live"
TICKET_REFUSED = 4401
VIEW_ENDED = 4410
"""The codes that a viewer's connection may be closed with. After any other, it can come back with a new ticket."""

FieldKind = Literal["text", "password"]
Fraction = Annotated[float, Field(ge=0, le=1, description="Of the picture's width or height.")]
Distance = Annotated[float, Field(ge=-100_000, le=100_000)]
Typed = Annotated[str, Field(max_length=20_000, repr=False)]


class NewLiveView(Input):
    url: WebAddress | None = Field(None, description="By default, its first `browser_login`.")
    demonstration: bool = Field(False, description="Learn actions and a lesson from what you do there.")


class LiveView(BaseModel):
    id: str


class Ticket(BaseModel):
    url: str = Field(repr=False, description="Open it as a WebSocket, once. It may be relative to this server.")
    expires_at: datetime


class Finish(Input):
    question_id: Id | None = Field(None, description="A question of the decider's that asked for this login.")
    remember: bool = Field(False, description="Keep the name and password that you typed, to sign in again with.")
    anyway: bool = Field(False, description="Save the login although the page looks signed out.")


class Mouse(Input):
    do: Literal["move", "down", "up"]
    x: Fraction
    y: Fraction
    clicks: int = Field(1, ge=1, le=3)


class Wheel(Input):
    do: Literal["wheel"]
    x: Fraction
    y: Fraction
    dx: Distance
    dy: Distance


class Key(Input):
    do: Literal["key"]
    key: str = Field(max_length=60, repr=False)


class Text(Input):
    do: Literal["text"]
    text: Typed


class Resize(Input):
    do: Literal["resize"]
    width: int = Field(ge=200, le=2560)
    height: int = Field(ge=200, le=1600)


class Pick(Input):
    """An option of the dropdown that is open, or a tab."""

    do: Literal["option", "tab"]
    index: int | None = Field(None, ge=0)


class Reply(Input):
    """To the page's dialog."""

    do: Literal["accept", "dismiss"]
    text: Typed = ""
    password: Typed = ""
    """If the dialog is for HTTP Basic. `text` is then the name."""


class Go(Input):
    do: Literal["go"]
    url: WebAddress = Field(repr=False)


class Allow(Input):
    do: Literal["allow"]
    origin: Origin


class Step(Input):
    do: Literal["back", "reload", "close"]


ViewerInput = Annotated[
    Mouse | Wheel | Key | Text | Resize | Pick | Reply | Go | Allow | Step, Field(discriminator="do")
]


class DropdownOption(BaseModel):
    label: str
    selected: bool
    disabled: bool


class PageDialog(BaseModel):
    kind: str
    message: str


class ViewState(BaseModel):
    """What the picture does not show. It is sent as text whenever it changes; pictures come as JPEG bytes."""

    url: str = ""
    tabs: list[str] = Field([], description="Their titles.")
    current: int = 0
    field: FieldKind | None = Field(None, description="The kind of text field that has the focus.")
    options: list[DropdownOption] | None = None
    dialog: PageDialog | None = None
    blocked: list[str] = []
    notice: str | None = None
