"""Reads a site's answer for a refusal or an error that its status does not show. No I/O."""

import json
import re
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag

from deskhand_browser.network.answers import Answer
from deskhand_contracts.common import compact_json
from deskhand_contracts.requests import WebRequest
from deskhand_contracts.writes import Rejection

_LARGEST_READ = 1_000_000
_SIGN_IN = re.compile(r".*[/_-](log[_-]?[io]n|sign[_-]?in)(\.\w+)?/?", re.IGNORECASE)
_SINGLE_SIGN_ON = re.compile(r"(^|&)(SAMLRequest|response_type)=")
_ASKS_TO_SIGN_IN = re.compile(r"\b(log|sign) ?[io]n\b|登\s?[录錄入]", re.IGNORECASE)
_SIGN_OUT = re.compile(r"(log|sign)[_-]?(out|off)", re.IGNORECASE)
_FLAGS = {"success", "issuccess", "succeeded", "ok", "result", "status", "state"}
_ERRORS = {"error", "errors", "usererrors", "err", "exception", "errcode", "errno", "errorcode", "retcode", "ret"}
_CODES = {"code", "status", "statuscode", "resultcode", "returncode"}
_MESSAGES = {"message", "msg", "errmsg", "errormessage", "errormsg", "detail", "reason"}
_GOOD = re.compile(r"(ok|success(ful(ly)?)?|succeeded|done|true|none|0+|2\d\d)\W*|.*(?<![未不没])成功.*", re.IGNORECASE)
_BAD = re.compile(
    r"err(or)?|fail(ed|ure)?|false|invalid|forbidden|unauthori[sz]ed|.*(失败|错误|[未不]成功)", re.IGNORECASE
)
_TROUBLE = re.compile(
    r"\b(error|not found|forbidden|denied|unavailable|maintenance|expired|went wrong|try again|timed? ?out|loading)\b"
    r"|错误|出错|维护|过期|超时|无权|不可用|加载中",
    re.IGNORECASE,
)
_ERROR_MARK = re.compile(r"(^|[\s_-])(errors?|errornote|errorlist|danger|negative|invalid-feedback)($|[\s_-])")
_WARNING_MARK = re.compile(r"(^|[\s_-])(warning|alert)($|[\s_-])")
_SUCCESS_MARK = re.compile(r"(^|[\s_-])(success|updated|positive|alert-info)($|[\s_-])")
_HIDDEN = re.compile(r"(^|[\s-])(hidden|hide|d-none|hide-if-js)($|\s)|display:\s*none")


class Rejected(NamedTuple):
    kind: Rejection
    words: str = ""


def rejection_in(request: WebRequest, answer: Answer) -> Rejected | None:
    if 300 <= answer.status < 400:
        target = urlsplit(urljoin(request.url, answer.headers.get("location", "")))
        is_expected = _SIGN_OUT.search(request.url) or _SIGN_IN.fullmatch(urlsplit(request.url).path)
        is_to_sign_in = _SIGN_IN.fullmatch(target.path) or _SINGLE_SIGN_ON.search(target.query)
        return Rejected("sign_in") if is_to_sign_in and not is_expected else None
    if answer.status >= 400 or len(answer.body) > _LARGEST_READ:
        return None
    try:
        return rejection_in_json(json.loads(answer.body))
    except (ValueError, RecursionError):
        is_a_page = "html" in answer.headers.get("content-type", "") and b"<" in answer.body
        return _in_page(request, BeautifulSoup(answer.body, "html.parser")) if is_a_page else None


def is_a_sign_in_page(url: str, html: str) -> bool:
    address = urlsplit(url)
    if _SIGN_IN.fullmatch(address.path) or _SINGLE_SIGN_ON.search(address.query):
        return True
    found = "password" in html and _in_page(WebRequest("GET", url), BeautifulSoup(html, "html.parser"))
    return found == Rejected("sign_in")


def reads_like_an_error(html: str) -> bool:
    """For a page that came with a good status."""
    page = BeautifulSoup(html, "html.parser")
    text = page.body.get_text(" ", strip=True) if page.body else ""
    headings = " ".join(it.get_text(" ") for it in page.select("title, h1")) + (text if len(text) < 200 else "")
    return not text or bool(_TROUBLE.search(headings) or (len(text) < 1_000 and _marked(page, _ERROR_MARK)))


def rejection_in_json(value: Any) -> Rejected | None:
    if isinstance(value, list):  # A batch of JSON-RPC or GraphQL calls.
        batch = (it for it in value if isinstance(it, dict) and {"jsonrpc", "errors", "success"} & it.keys())
        return next(filter(None, map(rejection_in_json, batch)), None)
    if not isinstance(value, dict):
        return Rejected("error", "false") if value is False else None
    fields = {re.sub(r"[_-]", "", name.lower()): item for name, item in value.items()}
    said = next((str(fields[name]) for name in fields if name in _MESSAGES and fields[name]), "")
    for name, item in fields.items():
        is_an_error = name in _ERRORS and _says_something(item)
        # With an id beside it, a state or a code is the item's own.
        is_a_flag = name in _FLAGS and not ("id" in fields and name in ("state", "status", "result"))
        is_zero = name in ("success", "ok") and item in (0, "0")
        if is_an_error or is_zero or (is_a_flag and isinstance(item, bool | str) and _BAD.fullmatch(str(item))):
            return Rejected("error", said or compact_json({name: item}))
    if any(fields.get(name) is True for name in _FLAGS) or _GOOD.fullmatch(said):
        return None
    codes = [] if "id" in fields else [item for name, item in fields.items() if name in _CODES]
    for code in (int(it) for it in codes if re.fullmatch(r"-?\d{1,12}", str(it)) and not _GOOD.fullmatch(str(it))):
        if code < 0 or 400 <= code < 600 or _BAD.search(said):
            return Rejected("error", said or f"code {code}")
        is_good_news = re.search(r"\b(saved|created|updated|approved|accepted|success\w*)\b", said, re.IGNORECASE)
        # Some systems mean success by 1 or 20000, and others an error.
        if "code" in fields and not (fields.get("data") or (is_good_news and " not " not in f" {said.lower()} ")):
            return Rejected("unclear", said or f"code {code}")
    results = fields["data"].values() if isinstance(fields.get("data"), dict) else []
    mutations = (it for it in results if isinstance(it, dict) and {"userErrors", "errors", "success"} & it.keys())
    return next(filter(None, map(rejection_in_json, mutations)), None)


def _says_something(error: Any) -> bool:
    if isinstance(error, dict):
        return any(map(_says_something, error.values()))
    return bool(error) and not _GOOD.fullmatch(str(error))


def _in_page(request: WebRequest, page: BeautifulSoup) -> Rejected | None:
    sent = {name for name, _ in request.fields or []}
    typed = page.select("input:not([type=hidden], [type=submit], [type=button], [type=checkbox]), textarea, select")
    passwords = {field.get("name") for field in typed if field.get("type") == "password"}
    if len(passwords) == 1 and len(typed) <= 4 and not (passwords & sent or _SIGN_OUT.search(request.url)):
        # With no such words, it may be a page on which to choose a password.
        return Rejected("sign_in") if _ASKS_TO_SIGN_IN.search(str(page)) else None
    if _marked(page, _SUCCESS_MARK):
        return None
    is_form_back = any(field.get("name") in sent for field in typed)
    words = _marked(page, _ERROR_MARK) or (is_form_back and _marked(page, _WARNING_MARK))
    # With no form, the words may be an item of a list of errors.
    is_only_a_message = len(page.get_text(" ", strip=True)) < 1_000
    return Rejected("error", words) if words and (is_form_back or is_only_a_message) else None


def _marked(page: BeautifulSoup, mark: re.Pattern[str]) -> str:
    """The words of the first element that is shown, and whose class, id or role has this mark."""
    for element in page.select("[class], [id], [role]"):
        if mark.search(_marks_of(element)) and not any(map(_is_hidden, [element, *element.parents])):
            words = element.get_text(" ", strip=True)
            if re.search(r"\w\w", words) and len(words) < 1_000 and not element.select_one("input, textarea, select"):
                return " ".join(words.split())
    return ""


def _marks_of(element: Tag) -> str:
    is_a_control = element.name in ("a", "button", "option", "label")
    names = [] if is_a_control else [*element.get_attribute_list("class"), element.get("id"), element.get("role")]
    return " ".join(str(name) for name in names if name).lower()


def _is_hidden(element: Tag) -> bool:
    looks = f"{_marks_of(element)} {element.get('style', '')}"
    return element.name in ("template", "noscript") or element.has_attr("hidden") or bool(_HIDDEN.search(looks))
