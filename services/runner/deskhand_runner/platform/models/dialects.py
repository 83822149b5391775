"""The ways in which a server may have to be asked, and which to try after it has refused one. No I/O."""

import re
from dataclasses import dataclass, replace

from deskhand_runner.platform.models.failures import Busy, ModelFailed, TooLong

_STREAM_OPTIONS = re.compile(r"stream_?options|include_usage", re.IGNORECASE)
_STREAMING = re.compile(r"(?<![a-z])stream|流式", re.IGNORECASE)
_RESPONSES_API = re.compile(r"v1/responses|responses api", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    uses_responses_api: bool
    streams: bool = True
    sends_stream_options: bool = True

    def after(self, failure: ModelFailed, *, has_both_apis: bool) -> "Dialect | None":
        """The one to try at once, if the server has refused the form of the request. A refusal costs nothing."""
        if failure.status not in (400, 404, 405, 406, 415, 422, 500, 501) or isinstance(failure, Busy | TooLong):
            return None
        if has_both_apis and self.uses_responses_api and failure.status in (404, 405, 501):
            return replace(self, uses_responses_api=False)
        # A deployment or an alias can hide that its model takes tools only there.
        if has_both_apis and not self.uses_responses_api and _RESPONSES_API.search(failure.said):
            return replace(self, uses_responses_api=True)
        if self.streams and self.sends_stream_options and _STREAM_OPTIONS.search(failure.said):
            return replace(self, sends_stream_options=False)
        if failure.status == 501 or (failure.status != 500 and _STREAMING.search(failure.said)):
            return replace(self, streams=not self.streams)
        if re.search(r"stream(ing)?\W+(is )?not (yet )?(supported|implemented)", failure.said, re.IGNORECASE):
            return replace(self, streams=False)
        return None
