"""A request as the journal keeps it, with its secrets hidden. No I/O."""

from deskhand_browser.network.answers import Answer
from deskhand_browser.network.causes import shown_ids
from deskhand_browser.network.rejections import Rejected
from deskhand_contracts.common import compact_json, cut, well_formed
from deskhand_contracts.redaction import Redactor
from deskhand_contracts.requests import WebRequest
from deskhand_contracts.writes import Cause, JournalEntry, PageKind
from deskhand_dhp.policy import Read
from deskhand_service.ids import new_id

SHOWN_CHARACTERS = 2_000
SHOWN_WORDS_CHARACTERS = 300


def entry_for(
    request: WebRequest, call_id: str, cause: Cause, page: PageKind, page_words: set[str], hider: Redactor
) -> JournalEntry:
    """Until it is saved again, an entry says that the request may have left."""
    ids = shown_ids(request, page_words)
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
        page=page,
        fate="no_reply",
    )


def note_answer(entry: JournalEntry, answer: Answer, rejected: Rejected | None, hider: Redactor) -> None:
    entry.fate, entry.status = "answered", answer.status
    if rejected:
        entry.rejection, entry.reason = rejected.kind, shown(hider, rejected.words, SHOWN_WORDS_CHARACTERS)


def shown(hider: Redactor, text: str, limit: int = SHOWN_CHARACTERS) -> str:
    return cut(hider.text(str(well_formed(text))), limit)


def _draft_read(hider: Redactor, request: WebRequest) -> Read | None:
    """None if a rule could not tell this request from others to the same address."""
    read = request.as_read()
    if (
        request.fields is None
        or request.is_a_message
        or len(compact_json([read.url, read.body])) > 10 * SHOWN_CHARACTERS
    ):
        return None
    body = {name: value for name, value in read.body.items() if hider.value(well_formed(value)) == value}
    return Read(method=read.method, url=hider.text(read.url, "*"), body=body)
