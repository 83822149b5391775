"""`WebFetch` and `web_search`. Neither has the owner's login, and neither can write."""

import asyncio
import re
from contextlib import suppress
from typing import Annotated
from urllib.parse import urljoin, urlsplit

import webencodings
from pydantic import AfterValidator, BaseModel, Field

from deskhand_contracts.common import well_formed
from deskhand_contracts.events import Blocked, Call, Event, Returned
from deskhand_contracts.request_patterns import is_a_write
from deskhand_contracts.requests import WebRequest
from deskhand_runner.agent.tools.documents import kept_picture, suffix_of, text_in
from deskhand_runner.digital_humans.destinations import DestinationRules
from deskhand_runner.platform import web_search
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.documents import process
from deskhand_runner.platform.documents.kinds import container_of
from deskhand_runner.platform.documents.orders import Reading
from deskhand_runner.platform.tools import Tool, ToolError, refused, returned
from deskhand_runner.runs.context import RunContext
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.web import Fetched, FetchFailed, fetch

BYTES_AT_ONCE = 25_000
MAX_MARKUP_CHARACTERS = 2_000_000

_UNREAD = ["script", "style", "noscript", "template", "svg", "iframe", "nav", "select"]


class WebFetch(BaseModel):
    """Read a public page or office file as text. It runs no script, and is not signed in."""

    url: str
    prompt: str = Field("", description="What you look for")
    offset: int = Field(0, ge=0)
    page: int | None = Field(None, ge=1)
    encoding: str | None = None


class WebSearch(BaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    """Search the web."""

    query: str = Field(min_length=1, max_length=400)
    max_results: Annotated[int, AfterValidator(lambda wanted: min(max(wanted, 1), 20))] = 8


class WebTools:
    def __init__(self, context: Context, run: RunContext) -> None:
        self._context = context
        self._run = run

    def tools(self) -> list[Tool]:
        return [Tool("WebFetch", WebFetch, self._fetch), Tool("web_search", WebSearch, self._search)]

    async def _fetch(self, call: Call, args: WebFetch) -> list[Event]:
        run = self._run
        row, _ = await run.as_it_is_now()
        actions = run.package.spec.deskhand.under(row.policy).actions or []
        if is_a_write(WebRequest("GET", args.url), actions):
            raise ToolError("That address looks like a write, and WebFetch only reads. Use browser_navigate.")
        where = DestinationRules(row, run.package.spec, run.setup.config).destinations()
        try:
            fetched = await fetch(self._context.settings, args.url, where)
        except FetchFailed as failure:
            is_new = failure.blocked and failure.blocked not in run.transcript.blocked
            return [*([Blocked(origins=[failure.blocked or ""])] if is_new else []), *refused(call, str(failure))]
        suffix, picture = suffix_of(urlsplit(fetched.url).path), None
        # A page about a file may have the file's name as its address.
        if fetched.response.is_success and container_of(fetched.data):
            contents = await process.read("The file", fetched.data, Reading(suffix, page=args.page))
            text, picture = "\n".join(contents.lines), await kept_picture(run.files, contents)
        else:
            text = await asyncio.to_thread(_readable, fetched, args.encoding)
        if not fetched.response.is_success:
            raise ToolError(joined(Say.PAGE_ANSWERED(status=fetched.response.status_code), text[:1000].strip()))
        shown = text[args.offset :].encode(errors="replace")[:BYTES_AT_ONCE].decode(errors="ignore")
        end = args.offset + len(shown)
        more = f"\n\n[It goes on. Call again with offset={end}.]" if end < len(text) else ""
        shown = shown or "The page has no text without its scripts. Use the browser."
        return [Returned(call_id=call.id, value=well_formed(f"{fetched.url}\n\n{shown}{more}"), image=picture)]

    async def _search(self, call: Call, args: WebSearch) -> list[Event]:
        context = self._context
        choice = await context.db.read(web_search.chosen, context.vault)
        return returned(call, await web_search.search(context.settings, choice, args.query, args.max_results))


def _readable(fetched: Fetched, encoding: str | None) -> str:
    from bs4 import BeautifulSoup  # Most runs fetch nothing.
    from bs4.dammit import EncodingDetector
    from markdownify import MarkdownConverter

    kind, charset = fetched.response.headers.get("Content-Type", "text/html").lower(), fetched.response.charset_encoding
    said = f"{kind} {urlsplit(fetched.url).path} {fetched.response.headers.get('Content-Disposition')}"
    is_a_table = re.search(r"csv|\.tsv|ms-excel", said, re.IGNORECASE) and "html" not in kind
    if not (is_a_table or re.search(r"^text/|json|xml|javascript", kind)):
        raise ToolError(f"It is {kind[:100]}, and not text. browser_download can save it.")
    declared = charset or EncodingDetector.find_declared_encoding(fetched.data, is_html="html" in kind)
    if "html" not in kind and fetched.response.is_success:
        return text_in("The file", fetched.data, encoding or declared)
    text: str = webencodings.decode(fetched.data, webencodings.lookup(encoding or declared or "") or "utf-8")[0]
    page = BeautifulSoup(text[:MAX_MARKUP_CHARACTERS], "html.parser")
    for element in page(_UNREAD):
        element.extract()
    for link in page("a", href=True):
        with suppress(ValueError):
            link["href"] = urljoin(fetched.url, str(link["href"]))
    try:
        plain = MarkdownConverter(heading_style="ATX", strip=["img"], escape_underscores=False).convert_soup(page)
    except RecursionError:
        plain = page.get_text("\n")
    return re.sub(r"\n\s*\n", "\n\n", plain).strip()
