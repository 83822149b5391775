"""Where credentials may be typed and sent. No I/O."""

from dataclasses import dataclass, field
from urllib.parse import unquote_plus

from deskhand_browser.network.interceptor import Paused
from deskhand_contracts.logins import Credentials
from deskhand_contracts.redaction import Redactor
from deskhand_dhp.policy import origin_of


@dataclass
class Confinement:
    credentials: Credentials
    forms: set[str]
    """The origins, beside the credentials' own, whose forms may be filled in."""
    receivers: set[str]
    """The origins, beside those, that a form may then send to."""
    typed_at: set[str] = field(default_factory=set)
    kept_from: str | None = None
    """The first origin that something was kept from."""

    def may_type_at(self, origin: str, *, only_frames_the_form: bool = False) -> bool:
        is_a_downgrade = self.credentials.origin.startswith("https:") and not origin.startswith("https:")
        others = self.forms | self.receivers if only_frames_the_form else self.forms
        return origin in (self.credentials.origin, *others) and not is_a_downgrade

    def may_send(self, paused: Paused) -> bool:
        """Once something is typed, another origin may still serve scripts and pictures, and gets nothing else."""
        request = paused.request()
        if not (self.typed_at and request.url.startswith("http")):
            return True
        origin, password = origin_of(request.url), self.credentials.password
        sent = " ".join([request.url, request.body.decode(errors="replace"), *paused.headers.values()])
        has_it = password in unquote_plus(sent) or Redactor({password: ""}).text(sent) != sent
        began_safely = any(it.startswith("https:") for it in (self.credentials.origin, *self.typed_at))
        if origin not in (self.credentials.origin, *self.forms, *self.receivers):
            is_refused = has_it or request.method != "GET" or paused.event["resourceType"] == "Document"
        else:
            is_refused = began_safely and not origin.startswith("https:") and (has_it or not self._is_own(origin))
        # A page may well report to a statistics service, and that is not why signing in failed.
        if is_refused and (has_it or paused.is_a_tabs_page):
            self.kept_from = self.kept_from or origin
        return not is_refused

    def _is_own(self, origin: str) -> bool:
        return origin == self.credentials.origin
