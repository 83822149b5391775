"""What a failed model request means: how to word it, and whether to shorten it, ask another way, wait or give up."""

import re
from dataclasses import dataclass, replace

from pydantic_ai import exceptions

from deskhand_contracts.redaction import Redactor
from deskhand_runner.platform.models.http import EndlessReply, ErrorAsReply
from deskhand_sentences.catalogue import Say

_TOO_LONG = re.compile(
    r"context[ _](size|length|window)|(prompt|input|request)( is)? too (long|large)|exceeded model token limit"
    r"|range of input length|input token count|maximum prompt length|prompt exceeds max length|(prompt|输入) ?超长"
    r"|too many (input )?tokens[:.]? (max|size)|input length.{0,40} exceeds",
    re.IGNORECASE,
)
_FILTERED = re.compile(
    r"content_filter|content_policy_violation|data_?inspection_?failed|content exists risk|flagged_input|'1301'",
    re.IGNORECASE,
)
# For errors that come with HTTP 200, and so with no status to go by.
_BUSY = re.compile(r"rate.?limit|too many requests|overloaded", re.IGNORECASE)
_LASTING = re.compile(r"balance|credit|quota|api.?key|login fail|invalid.(param|request)", re.IGNORECASE)
# Gemini gives the wait only in the body, which gateways pass on.
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_STREAM_OPTIONS = re.compile(r"stream_?options|include_usage", re.IGNORECASE)
_STREAMING = re.compile(r"(?<![a-z])stream|流式", re.IGNORECASE)
_RESPONSES_API = re.compile(r"v1/responses|responses api", re.IGNORECASE)


class ModelFailed(Exception):
    def __init__(self, message: str, status: int | None = None, *, said: str = "", retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.said = said
        """The server's own words, without the key."""
        self.retry_after = retry_after


class Rejected(ModelFailed):
    """The same request would fail again."""


class TooLong(Rejected):
    """The request does not fit the model's context."""


class Truncated(ModelFailed):
    """The server dropped part of the prompt without saying so."""


class Busy(ModelFailed):
    """A rate limit or an overload, which may last for minutes."""


class Unreadable(ModelFailed):
    """The server answered, but not with a whole reply."""


def failure_of(error: Exception, name: str, url: str, redactor: Redactor) -> ModelFailed:
    """`name` and `url` are the model's."""
    if isinstance(error, ModelFailed):
        return error
    error = cause_in(error, EndlessReply, ErrorAsReply) or error
    status = getattr(error, "status_code", None)
    said = redactor.text(str(getattr(error, "body", None) or getattr(error, "message", error)))
    kind = _kind_of(error, status, said)
    if kind is Rejected and _FILTERED.search(said):
        return Rejected(Say.REQUEST_FILTERED(model=name, why=said[:400]), status)
    if status:
        what = f"The model {name} answered HTTP {status}"
    elif isinstance(error, exceptions.ModelConnectionError):
        what = f"The model {name} could not be reached at {url}"
    elif kind is Unreadable:
        what = f"The reply of the model {name} could not be read"
    else:
        what = f"The request to the model {name} failed"
    delay = _RETRY_DELAY.search(said)
    retry_after = getattr(error, "retry_after", None) or (float(delay[1]) if delay else 0)
    return kind(f"{what}: {said[:400]}", status, said=said, retry_after=retry_after)


def cause_in(error: BaseException | None, *kinds: type[Exception]) -> Exception | None:
    """The libraries wrap what our HTTP client raises."""
    if error is None or isinstance(error, kinds):
        return error
    return cause_in(error.__cause__, *kinds)


@dataclass(frozen=True)
class Dialect:
    """A way in which a server may have to be asked."""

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


def _kind_of(error: Exception, status: int | None, said: str) -> type[ModelFailed]:
    is_in_a_reply = isinstance(error, ErrorAsReply) or getattr(error, "in_stream", False)
    if isinstance(error, exceptions.ModelContextWindowExceededError) or status == 413:
        return TooLong
    if (status in (400, 422, 500) or (is_in_a_reply and not status)) and _TOO_LONG.search(said):
        return TooLong
    if isinstance(error, exceptions.ModelQuotaExceededError | exceptions.ModelRequestRejectedError):
        return Rejected
    if status == 429 and "Request too large" in said:
        return TooLong  # It is more than OpenAI allows this key in a minute, so waiting would not help.
    if status in (429, 503, 529) or isinstance(error, exceptions.ModelRateLimitError | exceptions.ModelOverloadedError):
        return Busy
    if status:
        return ModelFailed if status in (408, 409) or status >= 500 else Rejected
    if is_in_a_reply and _BUSY.search(said):
        return Busy
    if is_in_a_reply:
        return Rejected if _LASTING.search(said) or _FILTERED.search(said) else ModelFailed
    if isinstance(error, exceptions.UserError):
        return Rejected
    return ModelFailed if isinstance(error, exceptions.ModelConnectionError) else Unreadable
