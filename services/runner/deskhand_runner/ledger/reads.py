"""When there is evidence that a held request only reads. No I/O."""

from deskhand_contracts.links import OPERATION, has_an_order, says_it_reads, words_in
from deskhand_contracts.requests import WebRequest
from deskhand_contracts.writes import JournalEntry, Write


def seems_to_read(write: Write) -> bool:
    """A page needed it in order to load, or a script sent it and it calls itself a query. A click is never evidence."""
    if write.action or not write.requests or (request := write.requests[0]).as_read is None:
        return False
    words = _words_of(request)
    if request.cause == "script":
        return request.is_query or (says_it_reads(words) and not has_an_order(words))
    return request.cause == "load" and request.method != "GET" and not has_an_order(words)


def _words_of(request: JournalEntry) -> list[str]:
    values = WebRequest(request.method, request.url, request.body.encode()).values
    path = [value for name, value in values if name.startswith("/")]
    operations = [value for name, value in values if OPERATION.fullmatch(name.rpartition(".")[2])]
    return words_in(" ".join(operations or path[-2:]))
