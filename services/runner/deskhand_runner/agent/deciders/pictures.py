"""The picture that a model has just asked for, or else the word that it cannot see it."""

import asyncio
import mimetypes
import re
from itertools import takewhile

from pydantic_ai.messages import BinaryContent

from deskhand_contracts.events import Decided, Returned
from deskhand_runner.platform.models.failures import ModelFailed, Rejected, TooLong
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_runner.runs.transcript import Transcript

PICTURE_TOKENS = 2_000
MAX_PICTURE_BYTES = 3_500_000


async def latest_pictures(
    transcript: Transcript, files: WorkspaceFiles, *, can_see: bool
) -> str | list[str | BinaryContent]:
    """What follows the last turn's results: mere text, unless there is a picture to show. Older ones are not sent."""
    events = reversed(transcript.events)
    since = takewhile(lambda event: not (isinstance(event, Decided) and (event.calls or event.verbatim)), events)
    names = [event.image for event in since if isinstance(event, Returned) and event.image]
    if not names:
        return ""
    if not can_see:
        return _not_shown(names, "this model does not take pictures")
    try:
        data = await asyncio.to_thread(files.read, names[0])
    except (ToolError, OSError):
        return _not_shown(names, "the file could not be read")
    if len(data) > MAX_PICTURE_BYTES:
        return _not_shown(names, f"a picture may have at most {MAX_PICTURE_BYTES:,} bytes")
    picture = BinaryContent(data, media_type=mimetypes.guess_type(names[0])[0] or "image/webp")
    others = [_not_shown(names[1:], "only one picture is shown a turn")] if names[1:] else []
    return [*others, f"The picture {names[0]}:", picture]


def may_be_for_a_picture(failure: ModelFailed) -> bool:
    """Whether the request might go through without its picture. A rate limit or an outage has nothing to do with it."""
    if isinstance(failure, TooLong):
        return failure.status == 413
    # OpenRouter says so with 404, and llama.cpp with 500.
    names_pictures = re.search(r"image|vision|multimodal", failure.said, re.IGNORECASE) is not None
    is_refused = isinstance(failure, Rejected) or failure.status == 500
    return failure.status in (400, 415, 422) or (is_refused and names_pictures)


def _not_shown(names: list[str], why: str) -> str:
    return f"[You cannot see {', '.join(names)}: {why}. Do not guess what a picture shows.]"
