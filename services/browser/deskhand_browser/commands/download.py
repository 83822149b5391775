"""The command that saves a file."""

import asyncio
from email.message import EmailMessage
from pathlib import PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit

import httpx

from deskhand_browser.commands.context import CommandContext, CommandFailed, web_url
from deskhand_browser.network import relay
from deskhand_contracts.commands import MAX_FILE_BYTES, Download, File
from deskhand_contracts.request_patterns import Sent
from deskhand_contracts.requests import WebRequest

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
    return File(name=started.suggested_filename, data=await asyncio.to_thread(path.read_bytes))


async def _fetch(context: CommandContext, url: str) -> File:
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
        try:
            answer = await relay.deliver(context.proxy, WebRequest("GET", url), headers)
        except (relay.NotSent, relay.NoReply) as error:
            raise CommandFailed(f"The download failed: {error}") from None
        if answer.status // 100 == 3 and "location" in answer.headers:
            url = urljoin(url, answer.headers["location"])
            continue
        if answer.status // 100 != 2:
            raise CommandFailed(f"The download answered HTTP {answer.status}.")
        header = EmailMessage()
        header["Content-Disposition"] = answer.headers.get("content-disposition", "")
        return File(name=header.get_filename() or PurePosixPath(unquote(urlsplit(url).path)).name, data=answer.body)
    raise CommandFailed(f"The download was redirected more than {MAX_REDIRECTS} times.")


def _encoded(url: str) -> str:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise CommandFailed(f"The download failed: {error}") from None
    return str(address.copy_with(raw_path=address.raw_path))  # This gives an empty path its slash.
