"""A request as the journal keeps it, with its secrets hidden. No I/O."""

from deskhand_browser.network.answers import Answer
from deskhand_browser.network.causes import shown_ids
from deskhand_browser.network.rejections import Rejected
from deskhand_contracts.common import compact_json, cut, well_formed
from deskhand_contracts.redaction import HIDDEN, Redactor
from deskhand_contracts.request_fields import Field, as_json
from deskhand_contracts.request_patterns import Match, Sent
from deskhand_contracts.requests import WebRequest, is_secret
from deskhand_contracts.writes import Cause, JournalEntry, PageKind
from deskhand_dhp.policy import Read
from deskhand_service.ids import new_id

SHOWN_CHARACTERS = 2_000
SHOWN_WORDS_CHARACTERS = 300
MOST_FIELDS = 600
LONGEST_FIELD = 200
LONGEST_QUERY = 20_000


def entry_for(
    request: WebRequest, call_id: str, cause: Cause, page: PageKind, page_words: set[str], hider: Redactor
) -> JournalEntry:
    """Until it is saved again, an entry says that the request may have left."""
    ids, sent = shown_ids(request, page_words), Sent(request)
    return JournalEntry(
        id=new_id("req"),
        call_id=call_id,
        method=request.method[:50],
        url=shown(hider, request.shown_url),
        body=shown(hider, request.shown_body),
        fingerprint=request.fingerprint,
        loose_fingerprint=request.loose_fingerprint(page_words),
        as_read=_draft_read(hider, request),
        background=cause in ("load", "page"),
        cause=cause,
        shown_ids={shown(hider, name): shown(hider, value) for name, value in ids.items()},
        is_query=request.is_graphql_query,
        fields=_kept_fields(sent, hider),
        override=next(iter(sent.overrides), None),
        page=page,
        fate="no_reply",
    )


def note_match(entry: JournalEntry, match: Match, hider: Redactor) -> None:
    """The ledger must be able to tell two items apart, and may hold no secret."""
    entry.action, entry.part, entry.fault = match.action, match.part, match.fault and shown(hider, match.fault)
    if all(hider.text(str(well_formed(item))) == item for item in match.items):
        entry.items = [*match.items]
    else:
        entry.fault = "its item is a secret"


def is_passed_on(earlier: JournalEntry, entry: JournalEntry) -> bool:
    """Whether a 307's target is still the same write. A model may have told the site where to redirect to."""
    if entry.action:
        return not entry.fault and (entry.action, entry.items) == (earlier.action, earlier.items)
    return not (earlier.action and entry.may_be_forged) or _place_of(earlier.url) == _place_of(entry.url)


def note_answer(entry: JournalEntry, answer: Answer, rejected: Rejected | None, hider: Redactor) -> None:
    entry.fate, entry.status = "answered", answer.status
    if rejected:
        entry.rejection, entry.reason = rejected.kind, shown(hider, rejected.words, SHOWN_WORDS_CHARACTERS)


def shown(hider: Redactor, text: str, limit: int = SHOWN_CHARACTERS) -> str:
    return cut(hider.text(str(well_formed(text))), limit)


def _place_of(url: str) -> str:
    return url.partition("://")[2].replace("/?", "?").removesuffix("/")


def _kept_fields(sent: Sent, hider: Redactor) -> dict[str, str | list[str]] | None:
    """Enough to draft a pattern from, and to hold one against. A GraphQL text tells its kind, so it is whole."""
    fields = [it for it in sent.body if not it.holds_json][:MOST_FIELDS]
    kept = [
        Field(
            (shown(hider, it.name, LONGEST_FIELD),),
            HIDDEN
            if is_secret(it.name)
            else shown(hider, it.value, LONGEST_QUERY if it.name == "query" else LONGEST_FIELD),
        )
        for it in fields
    ]
    return as_json(kept) if kept and not sent.request.is_graphql_query else None


def _draft_read(hider: Redactor, request: WebRequest) -> Read | None:
    """None if a rule could not tell this request from others to the same address."""
    read = request.as_read()
    if read.only is None and (
        request.fields is None
        or request.is_a_message
        or len(compact_json([read.url, read.body])) > 10 * SHOWN_CHARACTERS
    ):
        return None
    body = {name: value for name, value in read.body.items() if hider.value(well_formed(value)) == value}
    return read.model_copy(update={"url": hider.text(read.url, "*"), "body": body})
