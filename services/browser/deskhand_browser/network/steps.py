"""What the gate knows of a session's steps: which is under way, what it has sent, and what pages send by themselves."""

from dataclasses import dataclass, field

from deskhand_browser.network.causes import Activity, Stack, is_a_keepalive, is_background, is_follow_up, shape_of
from deskhand_browser.network.confirmations import Fields, confirms
from deskhand_browser.network.model_code import ModelCode
from deskhand_browser.network.step_details import LatestClick
from deskhand_contracts.links import has_an_order
from deskhand_contracts.requests import WebRequest
from deskhand_contracts.writes import Cause, JournalEntry

_MOST_KNOWN = 1_000


@dataclass
class Step:
    """One click, key, script or navigation. It lasts until the next begins, since a page may send its write late."""

    tab: object = None
    kind: Activity = None
    page_words: set[str] = field(default_factory=set)
    answered: list[tuple[JournalEntry, WebRequest, str]] = field(default_factory=list)
    """Its writes that the site took, each with the answer's text."""
    fingerprints: set[str] = field(default_factory=set)
    """Of its writes that were taken or kept back."""
    has_written: bool = False


class Steps:
    def __init__(self, model_code: ModelCode) -> None:
        self.current = Step()
        self.activity: Activity = None
        """The kind of the step, while its call is under way."""
        self._worked: set[object] = set()
        self._model_code = model_code
        self._own_shapes: set[str] = set()
        self.latest_click = LatestClick()
        self.to_confirm: tuple[JournalEntry, Fields] | None = None
        """The write whose answer asked "Are you sure?", and the fields that say yes."""

    def begin(self, tab: object, kind: Activity, page_words: set[str]) -> None:
        self.current, self.activity = Step(tab, kind, page_words), kind
        self._worked |= {tab} if kind else set()

    def was_worked(self, tab: object) -> bool:
        return bool(self._worked) if tab is None else tab in self._worked

    def forget(self, tab: object) -> None:
        """What it sends as it closes is still of its step."""
        self._worked -= {tab} - {self.current.tab}

    def note_new_page(self, tab: object) -> None:
        """What a new page sends as it loads is its own doing, even if a click led to it."""
        self._worked.discard(tab)

    def cause_of(self, request: WebRequest, tab: object, stack: Stack | None, *, is_needed_to_load: bool) -> Cause:
        """A request whose tab is unknown, such as a popup's first, may come of any step."""
        step, shape = self.current, shape_of(request)
        was_worked = self.was_worked(tab)
        activity = self.activity if tab in (None, step.tab) else None
        # The same again from a timer, with no step between, is a heartbeat that began late.
        is_again = bool(stack and stack.by_timer and request.fingerprint in step.fingerprints)
        is_known = shape in self._own_shapes or (is_again and not has_an_order(request.operation))
        if not is_background(request, stack, activity, step.page_words, was_worked=was_worked, is_known=is_known):
            return "script" if step.kind == "script" or (stack and stack.by_script) else "click"
        if not was_worked and len(self._own_shapes) < _MOST_KNOWN:
            self._own_shapes.add(shape)
        return "load" if is_needed_to_load and not was_worked else "page"

    def cause_of_message(self, message: WebRequest, tab: object, *, by_script: bool) -> Cause:
        """What counts as the page's own is sent even in a rehearsal, so here a likeness is not enough."""
        if not (by_script or self._model_code.may_be_running or self.was_worked(tab)):
            self._own_shapes |= {message.fingerprint} if len(self._own_shapes) < _MOST_KNOWN else set()
            return "page"
        if message.fingerprint in self._own_shapes and not by_script:
            return "page"
        if is_a_keepalive(message, is_trusted=not (by_script or self._model_code.may_be_running)):
            return "page"
        return "script" if by_script or self.current.kind == "script" else "click"

    @property
    def may_be_forged(self) -> bool:
        return self._model_code.may_be_running

    def link_to_earlier(self, request: WebRequest, entry: JournalEntry) -> None:
        """Notes the write that this one follows up, or says yes to. There is one yes to each "Are you sure?"."""
        if leader := self._leader_of(request):
            entry.follows = leader.id
        if self.to_confirm and not self.may_be_forged:
            asked, form = self.to_confirm
            if confirms(request, form) and entry.action in (None, asked.action) and {*entry.items} <= {*asked.items}:
                entry.continues, self.to_confirm = asked.id, None

    def _leader_of(self, request: WebRequest) -> JournalEntry | None:
        """The write that this one follows up. Where the model's code has run, any request could be its own."""
        step = self.current
        if self.may_be_forged or not step.answered:
            return None
        # It must fit the step's first write, and be no second of a kind that the step has sent.
        if any(request.endpoint == earlier.endpoint for _, earlier, _ in step.answered):
            return None
        leader, sent, _ = step.answered[0]
        said = " ".join(answer for *_, answer in step.answered)
        return leader if is_follow_up(request, sent, said, step.page_words) else None
