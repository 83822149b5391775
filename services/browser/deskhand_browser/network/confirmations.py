"""Tells a page that asks "Are you sure?" from one that says what was done. No I/O."""

from urllib.parse import urljoin

from bs4 import BeautifulSoup

from deskhand_browser.network.answers import Answer
from deskhand_contracts.changing_values import is_changing
from deskhand_contracts.request_fields import is_an_operation
from deskhand_contracts.requests import WebRequest

_LARGEST_READ = 1_000_000
_TYPED = "input:not([type=hidden], [type=submit], [type=button]), textarea, select"

Fields = frozenset[tuple[str, str]]


def confirmation_in(request: WebRequest, answer: Answer) -> Fields | None:
    """The fields of a form that only sends the request again, with one field more and nothing to fill in."""
    is_a_page = answer.status == 200 and "html" in answer.headers.get("content-type", "")
    if not (is_a_page and request.fields and b"hidden" in answer.body and len(answer.body) <= _LARGEST_READ):
        return None
    sent = _steady(request.fields)
    orders = {field for field in sent if is_an_operation(*field)}
    for form in BeautifulSoup(answer.body, "html.parser").select("form[method=post i]"):
        target = urljoin(request.url, str(form.get("action") or ""))
        fields = _steady([(str(it["name"]), it.get("value", "")) for it in form.select("input[type=hidden][name]")])
        added = {name for name, _ in fields - sent}
        is_the_same_again = orders and orders < fields & sent and len(added) == 1 and not added & dict(sent).keys()
        if is_the_same_again and target.partition("?")[0] == request.url.partition("?")[0] and not form.select(_TYPED):
            return fields
    return None


def confirms(request: WebRequest, form: Fields) -> bool:
    return form <= _steady(request.fields or [])


def _steady(fields: list[tuple[str, object]]) -> Fields:
    return frozenset((name, str(value)) for name, value in fields if not is_changing(name, value, None))
