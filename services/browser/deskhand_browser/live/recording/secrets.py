"""Finds the secrets in what a browser sent, got and keeps, and where each came from. No I/O.

A secret is known by its name, or by where it is kept.
"""

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import unquote

from deskhand_browser.live.recording.exchange import Exchange, leaves, structure_in
from deskhand_contracts.logins import StorageState

MOST_KNOWN = 5_000

SECRET_NAME = re.compile(
    r"[cx]srf|token|pass(word|wd|code|phrase)|pwd|secret|(api|access|private)[_-]?key|session|saml|otp|密码|credential"
    r"|cookie|nonce|viewstate|eventvalidation|signature|jwt|bearer|authori[sz]ation|(^|[^a-z])(auth|sig|sign|sid|pass)$",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.%~:|-]{16,4096}", re.ASCII)
_ASSIGNED = re.compile(r"""\b([\w$-]{1,60})["']?\s{0,5}[:=]\s{0,5}["']([^"'\s<>]{8,4096})["']""")
_PARAMETER = re.compile(r"""[?&#]([\w-]{1,60})=([^?&#\s"'<>\\]{8,4096})""")
_AN_ADDRESS = re.compile(r"https?://.*|(/[a-z\d._-]{1,30})+/?")
_SINGLE_SIGN_ON = ("ticket", "code")
_PLAIN_HEADERS = ("accept", "content-type")


class Secrets:
    def __init__(self) -> None:
        self.sources: dict[str, str] = {}
        self.values: set[str] = set()
        self._typed = ""

    def learn_typed(self, password: str) -> None:
        """It comes key by key. Its beginnings are no secrets, and hiding them would spoil the rest."""
        if password:
            if password.startswith(self._typed):
                self.values.discard(self._typed)
            self.values.add(password)
            self.sources[password] = "a password that the owner typed"
            self._typed = password

    def learn_from(self, it: Exchange) -> None:
        self._learn_from_request(it)
        for pair in it.headers.get("cookie", "").split(";"):
            self._learn_cookie(*pair.strip().partition("=")[::2])
        endpoint = f"{it.request.method} {re.split('[?;#]', it.request.url)[0]}"
        for name, value in it.answer_headers:
            if name == "set-cookie":
                self._learn_cookie(*value.partition(";")[0].partition("=")[::2])
            elif SECRET_NAME.search(name) and not name.startswith("access-control"):
                self._learn(value, f"the header {name} of the answer to {endpoint}", is_secret=len(value) >= 8)
        if (parsed := structure_in(it.answer)) is not None:
            for path, value in leaves(parsed):
                self._learn_named(path, value, f"{path or 'the whole'} of the answer to {endpoint}")
        elif _RANDOM.fullmatch(it.answer.strip()):
            self._learn(it.answer.strip(), f"the answer to {endpoint}", is_secret=True)
        else:
            self._learn_from_page(it.answer, endpoint.removeprefix("GET "))

    def learn_from_login(self, state: StorageState) -> None:
        for cookie in state.cookies:
            self._learn_cookie(cookie.name, cookie.value)
        for origin in state.origins:
            for store, items in (("localStorage", origin.local_storage), ("sessionStorage", origin.session_storage)):
                for item in items:
                    for path, value in leaves(structure_in(item.value) or item.value):
                        source = f"{store}['{item.name}']{f', as JSON, at {path}' if path else ''}"
                        is_kept_secret = not path and bool(_RANDOM.fullmatch(value)) and not _is_an_id(item.name)
                        self._learn_named(f"{item.name}.{path}".strip("."), value, source, is_kept_secret, is_best=True)
            for path, value in leaves(origin.indexed_db):
                self._learn_named(path, value, "IndexedDB")

    def _learn_from_request(self, it: Exchange) -> None:
        body = it.request.body.decode(errors="replace")
        for place, name, value in [*it.sent(), *(("body", *found) for found in _ASSIGNED.findall(body))]:
            if SECRET_NAME.search(name):
                self._learn(value, None, is_secret=len(value) >= 8 or bool(re.search("pass|pwd|密码", name, re.I)))
            elif place == "header" and _RANDOM.fullmatch(value) and not _is_an_id(name) and name not in _PLAIN_HEADERS:
                self._learn(value, None, is_secret=True)
        # An address may stand in an answer, or in another address.
        for text in (it.request.url, it.page, dict(it.answer_headers).get("location", ""), body, it.answer):
            for name, value in _PARAMETER.findall(unquote(text)):
                if SECRET_NAME.search(name) or (name in _SINGLE_SIGN_ON and _RANDOM.fullmatch(value)):
                    self._learn(value, None, is_secret=True)

    def _learn_from_page(self, text: str, url: str) -> None:
        for tag, name, value in _Fields.of(text):
            # A page gives its own address in such tags, and hiding that would hide the item.
            is_hidden_token = bool(_RANDOM.fullmatch(value)) and not (_is_an_id(name) or _AN_ADDRESS.fullmatch(value))
            self._learn_named(name, value, f'{tag}[name="{name}"] in the page {url}', is_hidden_token)
        for name, value in _ASSIGNED.findall(text):
            if SECRET_NAME.search(name):
                self._learn(value, f"{name}, as the text of {url} sets it", is_secret=True)

    def _learn_cookie(self, name: str, value: str) -> None:
        """A short one, such as a language or a user's name, is no key, and hiding it would spoil the rest."""
        for spelling in {value, unquote(value).strip('"')}:
            is_secret = len(spelling) >= 12 or (len(spelling) >= 6 and bool(SECRET_NAME.search(name)))
            self._learn(spelling, f"the cookie {name}", is_secret=is_secret, is_best=True)

    def _learn_named(self, name: str, value: str, source: str, is_secret: bool = False, is_best: bool = False) -> None:
        is_secret = is_secret or (len(value) >= 8 and bool(SECRET_NAME.search(name.rpartition(".")[2])))
        self._learn(value, source, is_secret=is_secret, is_best=is_best)

    def _learn(self, value: str, source: str | None, *, is_secret: bool, is_best: bool = False) -> None:
        """The best source is one that a script finds at hand, without repeating a request."""
        if is_secret and len(self.values) < MOST_KNOWN:
            self.values.add(value)
        has_room = is_secret or (len(self.sources) < MOST_KNOWN and _RANDOM.fullmatch(value))
        if source and has_room and (is_best or value not in self.sources):
            self.sources[value] = source


class _Fields(HTMLParser):
    """A page's hidden inputs and meta tags."""

    found: list[tuple[str, str, str]]

    @classmethod
    def of(cls, text: str) -> list[tuple[str, str, str]]:
        (parser := cls()).found = []
        with suppress(AssertionError):  # What it raises for some broken markup.
            parser.feed(text)
        return parser.found

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        it = {name: value or "" for name, value in attrs}
        if tag == "meta" or (tag == "input" and it.get("type", "").lower() in ("hidden", "password")):
            self.found.append((tag, it.get("name") or it.get("id", ""), it.get("value") or it.get("content", "")))


def _is_an_id(name: str) -> bool:
    return bool(re.search(r"(^|[_.-]|[a-z])(id|Id|ID|uuid|guid)$", name))
