"""A proxy on loopback, one for each session. It is Chromium's only way to the network.

So the destination rules hold for redirects, popups and workers alike, and when this process dies, nothing leaves.
"""

import asyncio
import secrets
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from deskhand_browser.network.answers import HEAD_BYTES, lines_of, read_final_head, read_head
from deskhand_browser.network.company_tls import CompanyTls
from deskhand_browser.network.piping import pipe_both_ways, pipe_one_way
from deskhand_browser.network.site_tls import describe_failure
from deskhand_browser.network.unnamed_sites import UnnamedSites
from deskhand_contracts.browser import Destinations
from deskhand_dhp.policy import origin_of
from deskhand_service.background import first_of
from deskhand_service.outbound import (
    AlwaysClosed,
    Closed,
    Outbound,
    Streams,
    check_name,
    place_of,
    proxy_authorization,
    proxy_for,
)
from deskhand_service.settings import Settings

NOT_SENT_HEADER = f"x-not-sent-{secrets.token_hex(8)}"
"""Marks an answer as the proxy's own. No site can guess it."""

MAX_OBSTACLES = 100

_HOP_BY_HOP = ("connection:", "keep-alive:", "proxy-")


class Proxy:
    def __init__(self, outbound: Outbound, tls: CompanyTls | None) -> None:
        self.outbound = outbound
        self.obstacles: dict[str, str] = {}
        """Why each origin could not be reached, since this was last cleared."""
        self.blocked: list[str] = []
        self._tls = tls
        self.rules = Destinations(only=[])
        self.sites = UnnamedSites(lambda: self.rules)
        self._open: dict[asyncio.Task[object] | None, str] = {}

    async def start(self) -> None:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=HEAD_BYTES)
        self.port: int = self._server.sockets[0].getsockname()[1]

    def close(self) -> None:
        self._server.close()
        self.apply(Destinations(only=[]))

    def apply(self, rules: Destinations) -> None:
        """Also cuts the open connections that the new rules forbid."""
        self.rules = rules
        for task, origin in self._open.items() if rules.only is not None else []:
            try:
                check_name(place_of(origin), rules)
            except Closed:
                assert task
                task.cancel()

    def obstacle_to(self, url: str) -> str | None:
        return self.obstacles.get(origin_of(url))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        with (
            ExitStack() as cleanup,
            suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError, asyncio.CancelledError),
        ):
            cleanup.callback(writer.close)
            first, *headers = await read_head(reader)
            method, target, _ = first.split(" ")
            is_tunnel = method == "CONNECT"
            origin = self._open[task] = origin_of(f"https://{target}" if is_tunnel else target)
            cleanup.callback(self._open.pop, task)
            if not (site := await self._connect(origin, is_tunnel, writer)):
                return
            cleanup.callback(site[1].close)
            if not is_tunnel:
                await self._forward(method, target, headers, (reader, writer), site)
                return
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            if self._tls:
                await self._tls.relay(place_of(origin)[0], (reader, writer), site, lambda why: self._note(origin, why))
            else:
                await pipe_both_ways((reader, writer), site)

    async def _connect(self, origin: str, is_tunnel: bool, writer: asyncio.StreamWriter) -> Streams | None:
        try:
            if self.sites.may_connect(origin):
                return await self.outbound.connect(place_of(origin), self.rules, tunnel=is_tunnel)
        except Closed as refusal:
            self._note(origin, f"is blocked: {refusal}")
            if origin not in self.blocked and len(self.blocked) < MAX_OBSTACLES and type(refusal) is not AlwaysClosed:
                self.blocked.append(origin)
        except (OSError, EOFError) as error:
            self._note(origin, describe_failure(error))
        writer.write(
            f"HTTP/1.1 502 Not Sent\r\n{NOT_SENT_HEADER}: 1\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode()
        )
        return None

    def _note(self, origin: str, why: str) -> None:
        if len(self.obstacles) < MAX_OBSTACLES:
            self.obstacles[origin] = f"{origin} {why}."

    async def _forward(self, method: str, url: str, headers: list[str], page: Streams, site: Streams) -> None:
        """Plain HTTP, one request a connection: the next on it might be meant for another host."""
        address = urlsplit(url)
        company = proxy_for(place_of(url)[0], self.outbound.settings)
        target = url if company else url.removeprefix(f"http://{address.netloc}") or "/"
        site[1].write(_head([f"{method} {target} HTTP/1.1", *headers], proxy_authorization(company) if company else ""))
        lengths = [int(line.partition(":")[2]) for line in headers if line.lower().startswith("content-length:")]
        if lengths:
            site[1].write(await page[0].readexactly(lengths[0]))

        async def answer() -> None:
            page[1].write(_head(await _read_sites_head(site[0])))
            await pipe_one_way(site[0], page[1])

        await first_of(answer(), page[0].read(1))


class Proxies:
    def __init__(self, settings: Settings) -> None:
        self._outbound = Outbound(settings)
        self._tls = CompanyTls(settings.ca_file) if settings.ca_file else None

    def new(self) -> Proxy:
        return Proxy(self._outbound, self._tls)


async def _read_sites_head(reader: asyncio.StreamReader) -> list[str]:
    try:
        return await read_final_head(reader)
    except asyncio.IncompleteReadError as error:
        if not error.partial:
            raise
        return lines_of(error.partial)  # Over plain HTTP, Chromium takes a closed connection for the headers' end.


def _head(lines: list[str], more: str = "") -> bytes:
    kept = "".join(f"{line}\r\n" for line in lines if not line.lower().startswith(_HOP_BY_HOP))
    return f"{kept}{more}Connection: close\r\n\r\n".encode("latin-1")
