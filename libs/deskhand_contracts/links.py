"""Whether a GET looks like a write: it carries an anti-forgery token, or its address gives an order. No I/O."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

ANTI_FORGERY = re.compile(
    r".*([cx]srf|verificationtoken|antiforgery).*|(.*[_-]|_*wp|.*(?-i:[a-z](?=N)))?nonce.*"
    r"|_*(authenticity|form|atl|security)[_-]?token|_token|sesskey|formhash|form_key",
    re.IGNORECASE,
)
OPERATION = re.compile(
    r"_?@?(op|operation(Name)?|act(ion)?\d?|do(action)?|method|cmd|command|task|func|fn)", re.IGNORECASE
)

# These are orders wherever they stand.
_ORDERS = set(
    """accept activate approve ban cancel close deactivate decline del delete deny destroy disable enable erase
    logoff logout purge refund reject remove reopen resolve revoke signout suspend toggle trash unapprove unarchive
    unassign unban unblock unfollow unlock unpublish unspam unsubscribe untrash withdraw""".split()  # noqa: SIM905
)
# These also name pages and lists, so they count only as the value of a parameter such as `action`.
_ORDERS_AS_A_VALUE = set(
    """agree archive assign block checkin clear complete confirm follow forward insert lock mark merge move pass
    patch pay post publish put reset restore save send set spam submit subscribe
    transfer update vote""".split()  # noqa: SIM905
)
# Before an order, these make it the name of a list or a filter.
_NOT_YET = {"to", "pending", "wait", "my", "can", "is", "auto", "no", "show", "hide", "include", "exclude", "with"}
_READING = set(
    """authorize autocomplete browse callback count detail details display download edit export fetch filter find form
    get history index info list load log login logs lookup oauth oauth2 page policy preview print query read reasons
    report rules search show signin sso status suggest summary view""".split()  # noqa: SIM905
)
_SEARCHING = {"s", "q", "query", "search", "keyword", "keywords", "term", "page", "paged", "offset", "download"}
_SORTING = {"orderby", "sort", "paged"}
_SIGNED = re.compile(r"(.*[-_])?(sig|sign|signature)|client_id|redirect_uri", re.IGNORECASE)
_FILE = re.compile(r"\.(m?js|css|map|png|jpe?g|gif|svg|ico|webp|avif|woff2?|ttf|pdf|md|txt|py|zip|csv|xlsx?|docx?)$")
# Below these, a path is the name of a document or of a search.
_CONTENT = {"wiki", "docs", "help", "blog", "blob", "tree", "src", "tag", "tags", "topic", "topics", "search", "files"}
_ID = re.compile(r"\d")


def looks_like_a_write(url: str) -> bool:
    try:
        address = urlsplit(url)
    except ValueError:
        return False
    query = parse_qsl(address.query, keep_blank_values=True)
    segments = [segment.partition(";")[0] for segment in unquote(address.path).split("/") if segment]
    operations = [words_in(value) for name, value in query if OPERATION.fullmatch(name)]
    if any(map(_is_an_operation_that_writes, operations)):
        return True
    if any(_is_an_order(words_in(name)) and _ID.search(value) and value != "0" for name, value in query):
        return True
    if segments and _FILE.search(segments[-1].lower()):
        return False
    # Some systems put the whole route in a parameter.
    routes = [value.split("/") for name, value in query if name in ("r", "route", "s") and "/" in value]
    may_name_an_item = any(name not in _SORTING and value.lower() not in ("asc", "desc") for name, value in query)
    if any(_gives_an_order(route, has_query=may_name_an_item) for route in [segments, *routes]):
        return True
    return any(ANTI_FORGERY.fullmatch(name) and value for name, value in query) and not _only_reads(
        segments, query, operations
    )


def words_in(name: str) -> list[str]:
    """`doApprove`, `do_approve` and `do-approve.php` all start with "do" and "approve"."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def has_an_order(words: list[str]) -> bool:
    return bool((_ORDERS | _ORDERS_AS_A_VALUE).intersection(words))


def says_it_reads(words: list[str]) -> bool:
    return bool(_READING.intersection(words) - {"edit", "form", "log", "status", "report", "read"})


def _is_an_operation_that_writes(words: list[str]) -> bool:
    if words[:1] and words[0] in _ORDERS - {"approve"} and not {"form", "confirm", "page"}.intersection(words):
        return True  # delete_list is an order, but approveList is mostly the list of what to approve.
    return has_an_order(words) and not (says_it_reads(words) or {"edit", "form"}.intersection(words))


def _is_an_order(words: list[str]) -> bool:
    words = [word for word in words if word not in ("php", "asp", "aspx", "jsp", "action", "json", "html", "htm")]
    if words[:1] == ["do"] and has_an_order(words[1:2]):
        return True
    is_short = 0 < len(words) <= 3 and not _READING.intersection(words)
    return is_short and (words[0] in _ORDERS or (len(words) == 2 and words[1] in _ORDERS and words[0] not in _NOT_YET))


def _gives_an_order(segments: list[str], *, has_query: bool) -> bool:
    for place, segment in enumerate(segments):
        words, later = words_in(segment), words_in(" ".join(segments[place + 1 :]))
        if segment.lower() in _CONTENT and not any(it.isdigit() for it in segments[place + 1 :]):
            return False
        if place == len(segments) - 1 and words[:1] in (["pay"], ["mark"]) and _ID.search(segments[place - 1]):
            return True
        if _is_an_order(words) and not _READING.intersection(later):
            # With nothing to act on, /approve is the page where things are approved.
            needs_no_item = words[0] in ("do", "logout", "logoff", "signout") or "all" in words + later
            if needs_no_item or any(map(_ID.search, segments)) or later or (has_query and words != ["trash"]):
                return True
    return False


def _only_reads(segments: list[str], query: list[tuple[str, str]], operations: list[list[str]]) -> bool:
    """A form puts its token in every address that it makes, even in that of a search."""
    # A page that is no number is a screen's name.
    names = {name.lower() for name, value in query if name != "page" or value.isdigit()}
    # A list of bulk actions has "-1" or nothing while none is chosen.
    if chosen := [words for words in operations if any(word.isalpha() for word in words)]:
        return all(says_it_reads(words) or "edit" in words for words in chosen)
    if has_an_order([word for name in names for word in words_in(name) if word != "post"]):
        return False
    last = words_in(" ".join(segments[-2:]))
    is_signed = any(map(_SIGNED.fullmatch, names))
    return not has_an_order(last) and bool(operations or names & _SEARCHING or is_signed or says_it_reads(last))
