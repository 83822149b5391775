"""What the browser can be told to do. The names and arguments are those that packages use."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue
from pydantic.alias_generators import to_camel

MAX_FILE_BYTES = 25 * 1024 * 1024

Milliseconds = Annotated[float, AfterValidator(lambda timeout: min(max(timeout, 1_000), 120_000))]


class Arguments(BaseModel):
    """A tool's arguments. Unknown ones are passed over, since prompts were written for other runtimes."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


class File(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    name: str
    data: bytes


class Navigate(Arguments):
    """Open an address in the current tab."""

    do: Literal["navigate"] = "navigate"
    url: str
    device: Literal["pc", "h5"] | None = None
    timeout: Milliseconds = 30_000


class WaitFor(Arguments):
    """Wait until text is on the page. Without text, wait out the timeout."""

    do: Literal["wait_for"] = "wait_for"
    text: str | None = None
    timeout: Annotated[float, AfterValidator(lambda timeout: min(max(timeout, 1), 120_000))] = 10_000


class Snapshot(Arguments):
    """Read the page as an outline. [e12] is an element's uid. A long outline comes in pages."""

    do: Literal["snapshot"] = "snapshot"
    verbose: bool = False
    page: int = Field(1, ge=1)
    whole: bool = False


class Screenshot(Arguments):
    """Take a picture of the page or of one element."""

    do: Literal["screenshot"] = "screenshot"
    format: Literal["png", "jpeg", "webp"] = "png"
    uid: str | None = None
    full_page: bool = False


class Click(Arguments):
    """Click an element, or drag it to the element dragTo."""

    do: Literal["click"] = "click"
    uid: str
    dbl_click: bool = False
    drag_to: str | None = None


class Hover(Arguments):
    """Move the mouse over an element."""

    do: Literal["hover"] = "hover"
    uid: str


class Entry(Arguments):
    uid: str
    value: str | bool


class Fill(Arguments):
    """Fill in one field, or several. Also picks an option, and sets a checkbox to true or false."""

    do: Literal["fill"] = "fill"
    uid: str | None = None
    value: str | bool | None = None
    elements: list[Entry] = []


class PressKey(Arguments):
    """Press a key, such as Enter or Control+A."""

    do: Literal["press_key"] = "press_key"
    key: str


class Upload(Arguments):
    do: Literal["upload"] = "upload"
    uid: str
    file: File


class Element(Arguments):
    uid: str


class Evaluate(Arguments):
    """Call a JavaScript function in the page, with the elements in args, and return its JSON result."""

    do: Literal["evaluate"] = "evaluate"
    function: str
    args: list[Element] = []
    timeout: Milliseconds = 60_000


class RunScript(Arguments):
    do: Literal["run_script"] = "run_script"
    source: str
    params: dict[str, JsonValue] = {}
    timeout: Milliseconds = 60_000


class CheckLogin(Arguments):
    """Whether the page shows what only a signed-in user sees."""

    do: Literal["check_login"] = "check_login"
    selector: str


class Tab(Arguments):
    """List, open, select or close tabs."""

    do: Literal["tab"] = "tab"
    action: Literal["list", "new", "select", "close"]
    url: str | None = None
    page_idx: int | None = None


class Inspect(Arguments):
    """List the tab's network requests or console messages. With id, show one in full."""

    do: Literal["inspect"] = "inspect"
    target: Literal["network", "console"]
    id: int | None = None
    resource_types: list[str] = []
    limit: int = Field(50, ge=1)
    offset: int = Field(0, ge=0)


class Download(Arguments):
    """Save a file to the workspace: the one at url, or else the one that the page is downloading."""

    do: Literal["download"] = "download"
    url: str | None = None
    timeout: Milliseconds = 60_000


Command = Annotated[
    Navigate
    | WaitFor
    | Snapshot
    | Screenshot
    | Click
    | Hover
    | Fill
    | PressKey
    | Upload
    | Evaluate
    | RunScript
    | CheckLogin
    | Tab
    | Inspect
    | Download,
    Field(discriminator="do"),
]
