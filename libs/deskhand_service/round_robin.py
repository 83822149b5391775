"""Spreads a client's calls over the replicas that a service's name resolves to."""

import asyncio
import socket
import time
from itertools import count

import httpx

LOOK_UP_EVERY_SECONDS = 5
SHUNNED_SECONDS = 15

# A machine that dies closes no connection. With these, a call to it fails after about 20 s.
KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, option), value)
    for option, value in {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 20_000}.items()
    if hasattr(socket, option)
]


class RoundRobinTransport(httpx.AsyncHTTPTransport):
    """For one name. A call goes on to the next replica only if it cannot have reached the last."""

    def __init__(self) -> None:
        super().__init__(socket_options=KEEP_ALIVE)
        self._turns = count()
        self._addresses: list[str] = []
        self._look_up_at = 0.0
        self._shunned_until: dict[str, float] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        named = request.url
        request.extensions["sni_hostname"] = named.host
        for address in await self._in_order(named.host):
            request.url = named.copy_with(host=address)
            try:
                return await super().handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                self._shunned_until[address] = time.monotonic() + SHUNNED_SECONDS
        self._look_up_at = 0
        raise httpx.ConnectError(f"No replica of {named.host} answers")

    async def _in_order(self, host: str) -> list[str]:
        if (now := time.monotonic()) >= self._look_up_at:
            try:
                found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
            except OSError:
                return self._addresses
            self._addresses, self._look_up_at = sorted({str(it[4][0]) for it in found}), now + LOOK_UP_EVERY_SECONDS
            self._shunned_until = {address: end for address, end in self._shunned_until.items() if end > now}
        first = next(self._turns) % len(self._addresses)
        return sorted(self._addresses[first:] + self._addresses[:first], key=lambda it: it in self._shunned_until)
