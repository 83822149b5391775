"""The command that saves a file."""

import asyncio
from contextlib import suppress
from urllib.parse import urljoin

import httpx
from playwright.async_api import Error

from deskhand_browser.commands.context import CommandContext, CommandFailed, web_url
from deskhand_browser.commands.file_names import charset_in, file_name
from deskhand_browser.network import relay
from deskhand_browser.network.rejections import is_a_sign_in_page
from deskhand_contracts.commands import MAX_FILE_BYTES, Download, File
from deskhand_contracts.request_patterns import Sent
from deskhand_contracts.requests import WebRequest
from deskhand_dhp.policy import origin_of
from deskhand_sentences.catalogue import Say

MAX_REDIRECTS = 10


async def download(context: CommandContext, command: Download) -> File:
    try:
        async with asyncio.timeout(command.timeout / 1000):
            return await (_fetch(context, command.url) if command.url else _take_from_page(context))
    except TimeoutError:
        hint = "" if command.url else " Click its link first, or give a url."
        raise CommandFailed(f"Nothing was downloaded within {command.timeout / 1000:g} s.{hint}") from None


async def _take_from_page(context: CommandContext) -> File:
    started = await context.tabs.downloads.get()
    path = await started.path()
    if path.stat().st_size > MAX_FILE_BYTES:
        raise CommandFailed(f"The file is larger than {MAX_FILE_BYTES >> 20} MB.")
    name, answer = started.suggested_filename, context.tabs.loads.of(started.page).response
    if answer and answer.url == started.url:  # Chromium drops a name that is not UTF-8.
        headers = {it["name"].lower(): it["value"] for it in await answer.headers_array()}
        if not (disposition := headers.get("content-disposition", "")).isascii():
            encodings = await _declared_encodings(context, headers.get("content-type", ""))
            name = file_name(_as_sent(disposition), answer.url, encodings)
    return File(name=name, data=await asyncio.to_thread(path.read_bytes))


def _as_sent(header: str) -> bytes:
    """DevTools reads a header's bytes as Windows-1252, and keeps those that it has no letter for."""
    return b"".join(letter.encode("latin-1" if letter <= "ÿ" else "cp1252", "replace") for letter in header)


async def _fetch(context: CommandContext, url: str) -> File:
    origin = origin_of(web_url(url))
    for _ in range(MAX_REDIRECTS):
        url = _encoded(web_url(url))
        if context.gate.is_a_write(request := WebRequest("GET", url)) and not context.gate.passes_as_a_read(
            Sent(request)
        ):
            raise CommandFailed("That address looks like a write. Open it with browser_navigate, or click its link.")
        cookies = await context.tabs.context.cookies(url)
        context.proxy.sites.admit(url)
        headers = {"User-Agent": context.tabs.user_agent.encode(), "Accept": b"*/*"}
        if cookies:
            headers["Cookie"] = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies).encode()
        if basic := context.gate.http_basic.get(origin_of(url)):
            headers["Authorization"] = f"Basic {basic}".encode()
        try:
            answer = await relay.deliver(context.proxy, WebRequest("GET", url), headers)
        except (relay.NotSent, relay.NoReply) as error:
            raise CommandFailed(f"The download failed: {error}") from None
        if answer.status // 100 == 3 and "location" in answer.headers:
            url = urljoin(url, answer.headers["location"])
            continue
        is_a_page = "html" in answer.headers.get("content-type", "") and "content-disposition" not in answer.headers
        if answer.status == 401 or (is_a_page and is_a_sign_in_page(url, answer.body.decode(errors="replace"))):
            context.signed_out_at = origin
            raise CommandFailed(Say.SHOWED_ITS_SIGN_IN_PAGE())
        if answer.status // 100 != 2:
            raise CommandFailed(f"The download answered HTTP {answer.status}.")
        disposition = next((it for name, it in answer.headers.raw if name.lower() == b"content-disposition"), b"")
        encodings = await _declared_encodings(context, answer.headers.get("content-type", ""))
        return File(name=file_name(disposition, url, encodings), data=answer.body)
    raise CommandFailed(f"The download was redirected more than {MAX_REDIRECTS} times.")


async def _declared_encodings(context: CommandContext, content_type: str) -> list[str]:
    """By the answer, and by the page. Not the one that a browser assumes for a page that declares none."""
    found = [charset_in(content_type)]
    with suppress(Error):
        charset = await tab.page.evaluate("document.characterSet") if (tab := context.tabs.current) else None
        found.append(None if charset == "windows-1252" else charset)
    return [*filter(None, found)]


def _encoded(url: str) -> str:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise CommandFailed(f"The download failed: {error}") from None
    return str(address.copy_with(raw_path=address.raw_path))  # This gives an empty path its slash.
